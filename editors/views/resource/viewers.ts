// Names the viewer of each kind of thing that the Resource tab opens.
import type { Viewer, ViewerKind } from "./viewer";
// Images.

// Buffers.

// Geometry.

// Ray tracing and other objects.

export const viewers: Partial<Record<ViewerKind, Viewer>> = {
  // Images.

  // Buffers.

  // Geometry.

  // Ray tracing and other objects.
};
