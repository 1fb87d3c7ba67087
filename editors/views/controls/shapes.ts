// What the 3D view draws.

export type Point = readonly [number, number, number];

/** The axis of the shapes that points up on the screen. */
export type Up = "+Y" | "−Y" | "+Z" | "−Z";

/** Shapes with the same `positions` object share one copy on the GPU, so instances are cheap. */
export interface Shape {
  kind: "triangles" | "lines" | "points";
  /** x, y and z of each vertex. A primitive with one that is not finite is left out. */
  positions: Float32Array;
  /** Three, two or one for each primitive. Without them the vertices are taken in order. */
  indices?: Uint32Array;
  /** Any CSS colour, `var(--vscode-…)` included. */
  color?: string;
  /** Red, green and blue of each vertex, from 0 to 1, in place of `color`. */
  colors?: Float32Array;
  /** Three rows of four, as in VkTransformMatrixKHR. */
  transform?: readonly number[];
  opacity?: number;
  /** Of triangles: lit faces (the default), their edges, both, or faces in their exact colours. */
  style?: "solid" | "wireframe" | "outlined" | "unlit";
  /** It is not picked, and the camera does not fit it. */
  guide?: boolean;
  /** Of a guide: the camera does fit it. */
  framed?: boolean;
  /** Drawn over what is in front of it, as a selection is. */
  onTop?: boolean;
}

export interface Pick {
  /** Its place in the view's `shapes`. */
  shape: number;
  primitive: number;
  /** The primitive's vertex that is nearest to the pointer. */
  vertex: number;
}

export const cornersOf = { triangles: 3, lines: 2, points: 1 } as const;

const boxEdges = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];
// prettier-ignore
const boxFaces = [0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5];

/** Each box is 12 primitives of either kind. Bits 0, 1 and 2 of a corner's number say whether x, y and z are the greater. */
export function boxes(
  bounds: readonly { min: readonly number[]; max: readonly number[] }[],
  kind: "lines" | "triangles",
): Shape {
  const positions = new Float32Array(bounds.length * 24);
  const pattern = kind === "lines" ? boxEdges : boxFaces;
  const indices = new Uint32Array(bounds.length * pattern.length);
  for (const [box, { min, max }] of bounds.entries()) {
    for (let corner = 0; corner < 8; ++corner)
      for (let axis = 0; axis < 3; ++axis)
        positions[box * 24 + corner * 3 + axis] = ((corner >> axis) & 1 ? max : min)[axis] ?? 0;
    indices.set(
      pattern.map((corner) => box * 8 + corner),
      box * pattern.length,
    );
  }
  return { kind, positions, indices };
}
