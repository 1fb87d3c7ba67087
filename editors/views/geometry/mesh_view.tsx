// One side of a draw in 3D, with its frustum and the selected vertex.
import { useMemo } from "preact/hooks";
import type { Geometry, Vertex } from "../../generated/methods";
import type { Params } from "../client/methods";
import { Empty, Notice } from "../controls/controls";
import { SceneView } from "../controls/scene_view";
import { boxes, type Shape } from "../controls/shapes";
import { sentence, shortNumber } from "../controls/wording";
import { useArray } from "./arrays";

export interface Look {
  style: "solid" | "outlined" | "wireframe";
  frustum: boolean;
  /** A column's name. */
  color?: string;
}

export type Chosen = Pick<Vertex, "row" | "primitive">;

interface Props {
  subject: Params<"geometry/describe">;
  version: string;
  geometry: Geometry;
  look: Look;
  chosen?: Chosen;
  onPick: (chosen: Chosen | undefined) => void;
}

const spaces = {
  model: undefined,
  eye: "Clip space as (x, y, w), with a field of view of 60° assumed",
  device: "Normalised device coordinates",
};
const highlight = "var(--vscode-charts-orange)";

export function MeshView({ subject, version, geometry, look, chosen, onPick }: Props) {
  const { corners, position } = geometry;
  const positions = useArray({ ...subject, array: "positions" }, version);
  const primitives = useArray({ ...subject, array: "primitives" }, version);
  const colors = useArray(
    look.color === undefined ? undefined : { ...subject, array: "colors", column: look.color },
    version,
  );
  // A patch of another size has no agreed surface, so it is its control points.
  const kind = corners === 3 ? "triangles" : corners === 2 ? "lines" : "points";

  const mesh = useMemo(
    () =>
      positions?.buffer &&
      primitives?.buffer && {
        positions: new Float32Array(positions.buffer),
        indices: new Uint32Array(primitives.buffer),
      },
    [positions, primitives],
  );
  const tints = useMemo(() => colors?.buffer && new Float32Array(colors.buffer), [colors]);
  const [shapes, selection] = useMemo((): [Shape[], Shape[]] => {
    if (!mesh) return [[], []];
    const whole: Shape = { ...mesh, kind, colors: tints, style: look.style, color: "var(--vscode-charts-blue)" };
    const mark = (of: Shape["kind"], indices: Uint32Array, opacity = 1): Shape => ({
      kind: of,
      positions: mesh.positions,
      indices,
      color: highlight,
      style: "unlit",
      guide: true,
      onTop: true,
      opacity,
    });
    const marks = chosen ? [mark("points", Uint32Array.of(chosen.row))] : [];
    if (chosen?.primitive !== undefined) {
      const own = mesh.indices.slice(chosen.primitive * corners, (chosen.primitive + 1) * corners);
      // A degenerate triangle shows only by its edges.
      marks.push(
        mark("lines", Uint32Array.from([...own].flatMap((row, i) => [row, own[(i + 1) % corners] as number]))),
      );
      if (kind === "triangles") marks.push(mark(kind, own, 0.45));
    }
    const frustum: Shape[] =
      look.frustum && geometry.frustum.length
        ? [
            {
              ...boxes([{ min: [], max: [] }], "lines"),
              positions: new Float32Array(geometry.frustum),
              guide: true,
              framed: true,
            },
          ]
        : [];
    return [[whole, ...frustum, ...marks], chosen ? marks : [whole]];
  }, [mesh, tints, look.style, look.frustum, chosen]);

  const error = positions?.error ?? primitives?.error ?? colors?.error;
  if (error !== undefined) return <Notice tone="error">{sentence(error)}</Notice>;
  if (position === undefined)
    return (
      <Empty icon="symbol-namespace">
        <p>
          {geometry.stage
            ? "The shader writes no position."
            : "No vertex attribute is a position. The outputs show what the shader makes."}
        </p>
      </Empty>
    );
  return (
    <div class="mesh-view" aria-busy={!mesh || (look.color !== undefined && !tints)}>
      <SceneView
        label="Geometry in 3D"
        shapes={shapes}
        selection={selection}
        version={`${version} ${look.frustum}`}
        upright={geometry.space !== "model"}
        from={geometry.space === "model" ? undefined : [0.25, 0.2, 1]}
        onPick={(pick) =>
          onPick(
            pick && {
              row: pick.vertex,
              primitive: kind === "points" ? Math.floor(pick.primitive / corners) : pick.primitive,
            },
          )
        }
      >
        {colors?.range && (
          <div>
            Colour: {look.color}, from {colors.range.map(shortNumber).join(" to ")}
          </div>
        )}
        <div>{spaces[geometry.space]}</div>
      </SceneView>
    </div>
  );
}
