// The viewer of a draw's geometry: its inputs or outputs in 3D, over a table that shares their selection.
import { useMemo, useRef, useState } from "preact/hooks";
import type { Geometry, GeometryFault, GeometryScope, GeometrySide, Node } from "../../generated/methods";
import { useHost } from "../client/host";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, Icon, Link, Notice, Spinner, Tool } from "../controls/controls";
import { Restricted } from "../controls/restricted";
import { SaveBar } from "../controls/save_bar";
import { LabelledSelect } from "../controls/select";
import { counted, grouped } from "../controls/wording";
import type { ViewerProps } from "../resource/viewer";
import { DebugVertexLink } from "./debug_link";
import "./geometry.css";
import { MeshView, type Chosen, type Look } from "./mesh_view";
import { VertexTable } from "./vertex_table";

const stages: Record<string, string> = {
  vertex: "vertex",
  tessellationEvaluation: "tessellation evaluation",
  geometry: "geometry",
  mesh: "mesh",
};
const singular = { points: "point", lines: "line", triangles: "triangle", patches: "patch" };
/** A browser cannot scroll through a table of many more rows. */
const mostVertices = 750_000;

interface ContentsProps {
  subject: Params<"geometry/describe">;
  version: string;
  geometry: Geometry;
  look: Look;
  /** Reads more of a draw that is cut short. */
  onMore?: () => void;
}

function Contents({ subject, version, geometry, look, onMore }: ContentsProps) {
  const session = useSession();
  // The selection is of one draw, while the 3D view lasts from draw to draw.
  const [state, setState] = useState<{
    version: string;
    chosen?: Chosen;
    reveal?: { index?: number };
    fault?: GeometryFault;
    nth?: number;
  }>();
  const { chosen, reveal, fault, nth = 0 } = state?.version === version ? state : {};
  const jump = (only: GeometryFault) => {
    const offset = fault === only ? (nth + 1) % geometry[only] : 0;
    session
      .call("geometry/vertices", { ...subject, only, offset, limit: 1 })
      .then(
        ({ vertices: [vertex] }) =>
          setState({ version, chosen: vertex, reveal: { index: vertex?.row }, fault: only, nth: offset }),
        session.report,
      );
  };
  const faults = (only: GeometryFault, icon: string, words: string) =>
    geometry[only] > 0 && (
      <span class="line">
        <Icon name={`${icon} tone-${icon}`} />
        <Link onClick={() => jump(only)}>{counted(geometry[only], words)}</Link>
        {fault === only && (
          <span class="faint">
            {grouped(nth + 1)} of {grouped(geometry[only])}
          </span>
        )}
      </span>
    );
  const notes = [...geometry.warnings, ...geometry.notes];
  return (
    <>
      <div class="toolbar" role="status" aria-label="Counts">
        <span>
          {counted(geometry.vertices, "vertex", "vertices")},{" "}
          {counted(geometry.primitives, singular[geometry.assembly], geometry.assembly)}
          {geometry.stage && `, from the ${stages[geometry.stage]} shader`}
        </span>
        {faults("nonFinite", "error", "NaN or infinite position")}
        {faults("degenerate", "warning", "degenerate triangle")}
        {chosen && <DebugVertexLink {...{ subject, geometry }} row={chosen.row} />}
      </div>
      {notes.length > 0 && (
        <Notice tone={geometry.cutShort || geometry.warnings.length ? "warning" : "info"}>
          {notes.join(" ")} {geometry.cutShort && onMore && <Link onClick={onMore}>Show more</Link>}
        </Notice>
      )}
      <MeshView
        {...{ subject, version, geometry, look, chosen }}
        onPick={(picked) => setState({ version, chosen: picked, reveal: { index: picked?.row } })}
      />
      <VertexTable
        key={version}
        {...{ subject, geometry, reveal }}
        onSelect={(vertex) => setState({ version, chosen: vertex, reveal })}
      />
    </>
  );
}

export function GeometryViewer({ at }: ViewerProps) {
  const session = useSession();
  const { replayAllowed } = useHost();
  // Behind another tab `at` stays behind the position, so that stepping costs no replay here.
  const kept = useRef<Node | undefined>(undefined);
  const current = session.position.value?.node;
  if (current?.path === at) kept.current = current;
  const selected = kept.current;
  const node = selected?.kind === "draw" ? selected.path : undefined;
  const [side, setSide] = useState<GeometrySide>("outputs");
  const [look, setLook] = useState<Look>({ style: "solid", frustum: true });
  const [saving, setSaving] = useState(false);
  const [scoped, setScoped] = useState<{ key: string; scope: GeometryScope }>();
  const key = `${node} ${side}`;
  const scope = scoped?.key === key ? scoped.scope : {};
  const narrow = (change: GeometryScope) => setScoped({ key, scope: { ...scope, ...change } });
  const wanted = node === undefined ? undefined : { node, side, scope };
  const replay = session.replay.value;
  const query = useQuery("geometry/describe", wanted, { progress: "Reading the geometry" });
  // While the next draw's is on its way, all parts stay with the last one's.
  const shown = useMemo(
    () =>
      query.value && wanted && { geometry: query.value, subject: wanted, version: JSON.stringify([wanted, replay]) },
    [query.value],
  );

  if (!replayAllowed) return <Restricted />;
  if (node === undefined)
    return (
      <Empty icon="paintcan">
        <p>Select a draw to see its geometry.</p>
      </Empty>
    );

  const geometry = shown?.geometry;
  const columns = geometry?.columns.map(({ name }) => name) ?? [];
  const color = columns.find((name) => name === look.color);
  const number = (label: string, field: "instance" | "drawIndex" | "view", placeholder: string) => (
    <label class="line">
      <span class="faint">{label}</span>
      <input
        type="number"
        min={0}
        placeholder={placeholder}
        value={scope[field] ?? ""}
        onChange={({ currentTarget: { valueAsNumber } }) =>
          narrow({ [field]: Number.isNaN(valueAsNumber) ? undefined : valueAsNumber })
        }
      />
    </label>
  );
  const isIndexed = side === "inputs" || (geometry?.stage ?? "vertex") === "vertex";
  return (
    <div class="geometry" data-node={shown?.subject.node} data-side={shown?.subject.side} aria-busy={query.busy}>
      <div class="toolbar">
        <div class="line sides" role="group" aria-label="Side">
          <button class="tool" aria-pressed={side === "inputs"} onClick={() => setSide("inputs")}>
            Inputs
          </button>
          <button class="tool" aria-pressed={side === "outputs"} onClick={() => setSide("outputs")}>
            Outputs
          </button>
        </div>
        <LabelledSelect
          label="Style"
          value={look.style}
          options={[
            ["solid", "Solid"],
            ["outlined", "Solid with edges"],
            ["wireframe", "Wireframe"],
          ]}
          onChange={(style) => setLook({ ...look, style })}
        />
        <LabelledSelect
          label="Colour"
          value={color ?? ""}
          options={[["", "Plain"], ...columns]}
          onChange={(name) => setLook({ ...look, color: name || undefined })}
        />
        {side === "outputs" ? (
          <label class="line">
            <input
              type="checkbox"
              checked={look.frustum}
              onChange={() => setLook({ ...look, frustum: !look.frustum })}
            />
            Frustum
          </label>
        ) : (
          columns.length > 0 && (
            <LabelledSelect
              label="Position"
              value={geometry?.position ?? ""}
              options={geometry?.position === undefined ? [["", "None"], ...columns] : columns}
              onChange={(position) => narrow({ position })}
            />
          )
        )}
        {isIndexed && number("Instance", "instance", "All")}
        {isIndexed && /Indirect|Multi/.test(selected?.label ?? "") && number("Draw", "drawIndex", "All")}
        {side === "outputs" && (geometry?.multiview || scope.view !== undefined) && number("View", "view", "First")}
        <Tool icon="save" label="Save As" pressed={saving} onClick={() => setSaving(!saving)} />
        {query.busy && <Spinner />}
      </div>
      {saving && (
        <SaveBar
          name={side}
          formats={{ obj: "OBJ, of the whole draw" }}
          paramsFor={() => ({ resource: side, at: node })}
          onClose={() => setSaving(false)}
        />
      )}
      <Failure of={query} />
      {geometry?.unavailable !== undefined ? (
        <Empty icon="circle-slash">
          <p>{geometry.unavailable}</p>
        </Empty>
      ) : (
        shown && (
          <Contents
            {...shown}
            look={{ ...look, color }}
            onMore={scope.maxVertices ? undefined : () => narrow({ maxVertices: mostVertices })}
          />
        )
      )}
    </div>
  );
}
