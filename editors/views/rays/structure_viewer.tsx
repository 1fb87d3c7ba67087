// An acceleration structure: an outline of its instances and geometries, linked both ways to a 3D view.
import { useMemo, useState } from "preact/hooks";
import type { StructureOutline, StructureRow } from "../../generated/methods";
import { useHost } from "../client/host";
import { usePages } from "../client/pages";
import { useQuery } from "../client/query";
import { Empty, Failure, Icon, NodeLink, Notices, Tool } from "../controls/controls";
import { Mark } from "../controls/figures";
import { WhyRestricted } from "../controls/restricted";
import { optionsOf, Select } from "../controls/select";
import { Table, type Column } from "../controls/table";
import { counted, grouped, shortNumber } from "../controls/wording";
import "../objects/objects.css";
import { OpenLink } from "../resource/open_link";
import type { ViewerProps } from "../resource/viewer";
import "./rays.css";
import { colourings, colourOf, StructureScene, type Colouring } from "./structure_scene";

/** The 3D view draws so many rows at a time: those around the selection. */
const sceneRows = 3000;

const titleOf = (row: StructureRow) =>
  row.geometry === undefined ? `Instance ${row.instance}` : `Geometry ${row.geometry}`;
const listed = (numbers: readonly (number | string)[]) =>
  numbers.map((each) => (typeof each === "number" ? shortNumber(each) : each)).join(", ");

function Details({ row }: { row: StructureRow }) {
  const { bounds, transform, mask } = row;
  const facts = {
    "Custom index": row.customIndex,
    Mask: mask === undefined ? undefined : `0x${mask.toString(16)}`,
    Flags: row.flags || undefined,
    Format: row.format,
    Inactive: row.inactive || undefined,
    Bounds: bounds && `(${listed(bounds.slice(0, 3))}) to (${listed(bounds.slice(3))})`,
    Transform: transform && [0, 4, 8].map((first) => `(${listed(transform.slice(first, first + 4))})`).join(" "),
    "No ray hits it": row.problem,
  };
  return (
    <>
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== undefined && (
            <span key={name}>
              <span class="faint">{name}</span> {value}
            </span>
          ),
      )}
    </>
  );
}

function Heading({ outline }: { outline: StructureOutline }) {
  const { topLevel, instances, primitives, changes, flags } = outline;
  return (
    <span class="label" title={flags}>
      {topLevel ? `Top level, ${counted(instances, "instance")}` : "Bottom level"}, {counted(primitives, "primitive")}
      {changes.slice(0, 3).map(({ kind, node, source }, index) => (
        <span key={index} class="faint">
          {index ? ", after " : " · "}
          {node ? <NodeLink path={node} label={kind} /> : "a build before the capture"}
          {source && ` of ${source}`}
        </span>
      ))}
    </span>
  );
}

function columnsFor(topLevel: boolean, colour: (row: StructureRow) => string): Column<StructureRow>[] {
  const name = (row: StructureRow) => (
    <span class={topLevel && row.geometry !== undefined ? "line nested" : "line"}>
      <span class="structure-swatch" style={{ background: colour(row) }} />
      {titleOf(row)}
      {row.geometry === undefined && row.structureId ? (
        <OpenLink to={{ id: row.structureId }}>{row.structure}</OpenLink>
      ) : (
        row.geometry !== undefined && <span class="faint">{row.kind}</span>
      )}
      {row.problem && <Icon name="warning tone-warning" />}
    </span>
  );
  const all: Column<StructureRow>[] = [
    { key: "name", title: "Name", width: 240, grow: 1, cell: name },
    { key: "primitives", title: "Primitives", width: 100, numeric: true, cell: (row) => grouped(row.primitives) },
    { key: "record", title: "Hit Record", width: 100, numeric: true, cell: (row) => row.hitRecord },
    { key: "group", title: "Hit Group", width: 100, numeric: true, cell: (row) => row.hitGroup },
    {
      key: "overlaps",
      title: "Overlaps",
      width: 120,
      numeric: true,
      badge: <Mark basis="estimated" short />,
      hint: "How many others have bounds that overlap its own. The driver's own hierarchy is hidden.",
      cell: (row) => (topLevel && row.geometry !== undefined ? "" : grouped(row.overlaps)),
    },
  ];
  return all.filter(({ key }) => topLevel || (key !== "record" && key !== "group"));
}

function Structure({ id, at, by, onBy }: { id: string; at?: string; by: Colouring; onBy: (by: Colouring) => void }) {
  const [geometries, setGeometries] = useState(true);
  const [selected, setSelected] = useState<StructureRow>();
  const [reveal, setReveal] = useState<{ index?: number }>();
  const [first, setFirst] = useState(0);
  const whole = useQuery(
    "structure/outline",
    { structure: id, at, offset: first, limit: sceneRows },
    { progress: "Reading the acceleration structure" },
  );
  const pages = usePages("structure/outline", { structure: id, at, geometries }, ({ rows }) => rows);
  const outline = whole.value;
  const rows = outline?.rows;
  const most = useMemo(() => Math.max(0, ...(rows ?? []).map((row) => row.overlaps)), [rows]);
  if (!outline) return <Failure of={whole} />;

  const isSelected = (row: StructureRow) => row.instance === selected?.instance && row.geometry === selected?.geometry;
  const select = (row: StructureRow) => {
    setSelected(row);
    const place = pages.offset + (pages.value?.rows.indexOf(row) ?? 0);
    if (geometries) setFirst(place - (place % sceneRows));
  };
  const pick = (place: number | undefined) => {
    const row = place === undefined ? undefined : outline.rows[place];
    setSelected(row && !geometries ? { ...row, geometry: undefined } : row);
    setReveal({ index: geometries && place !== undefined ? first + place : row?.instance });
  };
  const drawn = `Rows ${grouped(first + 1)} to ${grouped(first + outline.rows.length)} of ${grouped(outline.total)}`;
  return (
    <>
      <div class="viewer-bar line">
        <Heading outline={outline} />
        <span class="spacer" />
        <Select label="Colour" value={by} options={optionsOf(colourings)} onChange={onBy} />
        {outline.topLevel && (
          <Tool
            icon="list-tree"
            label="List Geometries"
            pressed={geometries}
            onClick={() => {
              setGeometries(!geometries);
              setSelected(undefined);
            }}
          />
        )}
      </div>
      <Notices tone="warning" of={outline.warnings} />
      <StructureScene
        rows={rows}
        moment={whole.busy ? undefined : { at }}
        by={by}
        most={most}
        version={id}
        selected={selected && (rows?.find(isSelected) ?? selected)}
        onPick={pick}
        caption={outline.total > sceneRows ? `${drawn} are drawn. Select another to see those around it.` : undefined}
      />
      <div class="structure-outline">
        <Table
          label="Instances and geometries"
          columns={columnsFor(outline.topLevel, (row) => colourOf(row, by, most))}
          rows={pages}
          version={String(geometries)}
          reveal={reveal}
          isFaint={(row) => row.problem !== undefined}
          onSelect={select}
          details={(row) => <Details row={row} />}
        />
      </div>
    </>
  );
}

export function StructureViewer({ id, at }: ViewerProps) {
  const [by, setBy] = useState<Colouring>("instance");
  if (!useHost().replayAllowed)
    return (
      <Empty icon="shield">
        <WhyRestricted />
      </Empty>
    );
  return <Structure key={id} id={id} at={at} by={by} onBy={setBy} />;
}
