// The icon and the word for each kind of thing that the Resource tab opens.
import type { ViewerKind } from "./viewer";

export const kinds: Record<ViewerKind, { icon: string; word: string }> = {
  image: { icon: "file-media", word: "Image" },
  buffer: { icon: "symbol-array", word: "Buffer" },
  structure: { icon: "list-tree", word: "Acceleration structure" },
  pipeline: { icon: "circuit-board", word: "Pipeline" },
  sampler: { icon: "symbol-color", word: "Sampler" },
  shader: { icon: "file-code", word: "Shader" },
  geometry: { icon: "symbol-misc", word: "Geometry" },
  shaderTable: { icon: "table", word: "Shader binding table" },
  debugger: { icon: "debug-alt", word: "Shader debugger" },
  difference: { icon: "diff", word: "What the edits change" },
};
