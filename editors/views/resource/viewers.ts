// Names the viewer of each kind of thing that the Resource tab opens.
import type { Viewer, ViewerKind } from "./viewer";
// Images.
import { OpenedImage } from "../textures/opened_image";

// Buffers.
import { BufferViewer } from "../buffers/buffer_viewer";

// Geometry.
import { GeometryViewer } from "../geometry/geometry";

// Ray tracing and other objects.

export const viewers: Partial<Record<ViewerKind, Viewer>> = {
  // Images.
  image: OpenedImage,

  // Buffers.
  buffer: BufferViewer,

  // Geometry.
  geometry: GeometryViewer,

  // Ray tracing and other objects.
};
