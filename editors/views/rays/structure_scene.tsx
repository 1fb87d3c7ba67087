// The 3D view of an acceleration structure's rows, in the colours that the user chose.
import { useMemo } from "preact/hooks";
import type { StructureRow } from "../../generated/methods";
import { Spinner } from "../controls/controls";
import { Mark } from "../controls/figures";
import { SceneView } from "../controls/scene_view";
import { boxes, type Shape } from "../controls/shapes";
import { grouped, sentence } from "../controls/wording";
import { keyOf, useMeshes } from "./meshes";

export const colourings = {
  instance: "By Instance",
  geometry: "By Geometry",
  hitGroup: "By Hit Group",
  overlaps: "Overlapping Bounds",
} as const;
export type Colouring = keyof typeof colourings;

// The golden angle keeps neighbours apart.
const distinct = (number: number) => `hsl(${(205 + number * 137.5) % 360} 60% 58%)`;
const heat = (share: number) => `hsl(${220 * (1 - share)} 85% 52%)`;

/** `most` is the most overlaps of any row. */
export function colourOf(row: StructureRow, by: Colouring, most: number): string {
  if (by === "overlaps") return heat(Math.min(1, row.overlaps / Math.max(1, most)));
  if (by === "hitGroup") return distinct(row.hitGroup ?? row.hitRecord);
  if (by === "instance") return distinct(row.instance ?? 0);
  return distinct(Number(row.structureId?.replace(/\D/g, "") ?? 0) * 7 + (row.geometry ?? 0));
}

const boxOf = (bounds: number[], kind: "lines" | "triangles") =>
  boxes([{ min: bounds.slice(0, 3), max: bounds.slice(3) }], kind);

interface Props {
  rows?: readonly StructureRow[];
  /** As of which they are. Undefined while newer rows are on their way. */
  moment?: { at?: string };
  by: Colouring;
  most: number;
  version: string;
  selected?: StructureRow;
  /** With a place in `rows`. */
  onPick: (row: number | undefined) => void;
  caption?: string;
}

export function StructureScene({ rows, moment, by, most, version, selected, onPick, caption }: Props) {
  const meshes = useMeshes(moment && rows, moment?.at);
  const drawn = useMemo(
    () =>
      (rows ?? []).flatMap((row, place) => {
        const { bounds, geometry } = row;
        const color = colourOf(row, by, most);
        const shapes: Shape[] = [];
        if (bounds && geometry !== undefined) {
          const own = meshes.shapes.get(keyOf(row.structureId, geometry));
          const transform = row.transform?.map(Number);
          const look = by === "overlaps" ? "darkgray" : color;
          shapes.push(
            ...(own?.map((each) => ({ ...each, transform, color: look })) ?? [{ ...boxOf(bounds, "lines"), color }]),
          );
        }
        if (bounds && by === "overlaps" && (geometry === undefined || row.instance === undefined))
          shapes.push(
            { ...boxOf(bounds, "triangles"), color, style: "unlit", opacity: 0.18, guide: true },
            { ...boxOf(bounds, "lines"), color, guide: true },
          );
        return shapes.map((shape) => ({ shape, place }));
      }),
    [rows, meshes, by, most],
  );
  const selection = useMemo(
    (): Shape[] =>
      selected?.bounds
        ? [{ ...boxOf(selected.bounds, "lines"), color: "var(--vscode-foreground)", guide: true, onTop: true }]
        : [],
    [selected],
  );
  const shapes = useMemo(() => [...drawn.map(({ shape }) => shape), ...selection], [drawn, selection]);

  return (
    <div class="structure-scene" aria-busy={meshes.busy}>
      <SceneView
        label="Acceleration structure"
        shapes={shapes}
        version={version}
        selection={selection}
        onPick={(pick) => onPick(pick && drawn[pick.shape]?.place)}
      >
        {meshes.busy && <Spinner />}
        {meshes.error && <p>{sentence(meshes.error)}</p>}
        {meshes.partial && <p>Structures with too many primitives are drawn as their bounds.</p>}
        {caption && <p>{caption}</p>}
        {by === "hitGroup" && rows?.every((row) => row.hitGroup === undefined) && (
          <p>Coloured by hit record. Groups are known at a command that traces rays.</p>
        )}
        {by === "overlaps" && most === 0 && (
          <p class="line">
            None of these bounds overlap <Mark basis="estimated" />
          </p>
        )}
        {by === "overlaps" && most > 0 && (
          <p class="line">
            0{" "}
            <span
              class="overlap-scale"
              style={{ background: `linear-gradient(to right in hsl decreasing hue, ${heat(0)}, ${heat(1)})` }}
            />
            {grouped(most)} other bounds overlap <Mark basis="estimated" />
          </p>
        )}
      </SceneView>
    </div>
  );
}
