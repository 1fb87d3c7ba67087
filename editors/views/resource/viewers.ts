// Names the viewer of each kind of thing that the Resource tab opens.
import type { Viewer, ViewerKind } from "./viewer";
// Images.
import { OpenedImage } from "../textures/opened_image";

// Buffers.
import { BufferViewer } from "../buffers/buffer_viewer";

// Geometry.
import { GeometryViewer } from "../geometry/geometry";

// Ray tracing and other objects.
import { PropertiesViewer } from "../objects/properties";
import { SamplerViewer } from "../objects/sampler_viewer";
import { ShaderViewer } from "../objects/shader_viewer";
import { ShaderTableViewer } from "../rays/shader_table";
import { StructureViewer } from "../rays/structure_viewer";

export const viewers: Partial<Record<ViewerKind, Viewer>> = {
  // Images.
  image: OpenedImage,

  // Buffers.
  buffer: BufferViewer,

  // Geometry.
  geometry: GeometryViewer,

  // Ray tracing and other objects.
  structure: StructureViewer,
  shaderTable: ShaderTableViewer,
  pipeline: PropertiesViewer,
  sampler: SamplerViewer,
  shader: ShaderViewer,
};
