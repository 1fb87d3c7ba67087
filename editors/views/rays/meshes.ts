// Fetches the primitives of bottom-level structures, as shapes for the 3D view.
import { useEffect, useState } from "preact/hooks";
import type { PrimitiveRun, StructureRow } from "../../generated/methods";
import { bytesOf } from "../client/bytes";
import { messageOf } from "../client/methods";
import { useSession } from "../client/session";
import { boxes, type Shape } from "../controls/shapes";

/** Past this many, a geometry is drawn as its bounds. */
const mostPrimitives = 1_000_000;
/** A box takes as much as this many triangles. */
const boxCost = 4;

export const keyOf = (structure: string | undefined, geometry: number | undefined): string =>
  `${structure}/${geometry}`;

function shapeOf(run: PrimitiveRun): Shape {
  const numbers = new Float32Array(bytesOf(run.data).buffer);
  if (!run.boxes) return { kind: "triangles", positions: numbers };
  const pointAt = (first: number) => [...numbers.subarray(first, first + 3)];
  const all = Array.from({ length: numbers.length / 6 }, (_, box) => ({
    min: pointAt(6 * box),
    max: pointAt(6 * box + 3),
  }));
  return { ...boxes(all, "triangles"), opacity: 0.7 };
}

export interface Meshes {
  /** By `keyOf`. */
  shapes: ReadonlyMap<string, Shape[]>;
  busy: boolean;
  /** Some were too many. */
  partial?: boolean;
  error?: string;
}

const waiting: Meshes = { shapes: new Map(), busy: true };

/** The rows are as of `at`. */
export function useMeshes(rows: readonly StructureRow[] | undefined, at: string | undefined): Meshes {
  const session = useSession();
  const [loaded, setLoaded] = useState<{ rows: typeof rows; meshes: Meshes }>();

  useEffect(() => {
    if (!rows) return;
    const controller = new AbortController();
    const { signal } = controller;
    const meshes = { shapes: new Map<string, Shape[]>(), busy: false, partial: false };
    const load = async () => {
      let room = mostPrimitives;
      for (const structure of new Set(rows.flatMap((row) => (row.geometry === undefined ? [] : row.structureId)))) {
        for (let offset = 0, total = 1; structure && offset < total;) {
          const params = { structure, at, offset, limit: 100_000 };
          const page = await session.callWithProgress("Reading primitives", "structure/primitives", params, signal);
          total = page.total;
          if (offset === 0) {
            const cost = total * (page.parts[0]?.boxes ? boxCost : 1);
            meshes.partial ||= cost > room;
            if (cost > room) break;
            room -= cost;
          }
          offset += params.limit;
          for (const run of page.parts) {
            const key = keyOf(structure, run.geometry);
            meshes.shapes.set(key, [...(meshes.shapes.get(key) ?? []), shapeOf(run)]);
          }
        }
      }
    };
    load().then(
      () => signal.aborted || setLoaded({ rows, meshes }),
      (error: unknown) => signal.aborted || setLoaded({ rows, meshes: { ...meshes, error: messageOf(error) } }),
    );
    return () => controller.abort();
  }, [rows]);

  return loaded && loaded.rows === rows ? loaded.meshes : waiting;
}
