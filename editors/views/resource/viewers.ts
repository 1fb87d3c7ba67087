// Names the viewer of each kind of thing that the Resource tab opens.
import { BufferViewer } from "../buffers/buffer_viewer";
import { DebuggerViewer } from "../debugger/debugger";
import { DifferenceViewer } from "../editing/difference";
import { GeometryViewer } from "../geometry/geometry";
import { PropertiesViewer } from "../objects/properties";
import { SamplerViewer } from "../objects/sampler_viewer";
import { ShaderViewer } from "../objects/shader_viewer";
import { ShaderTableViewer } from "../rays/shader_table";
import { StructureViewer } from "../rays/structure_viewer";
import { OpenedImage } from "../textures/opened_image";
import type { Viewer, ViewerKind } from "./viewer";

export const viewers: Record<ViewerKind, Viewer> = {
  image: OpenedImage,
  buffer: BufferViewer,
  geometry: GeometryViewer,
  structure: StructureViewer,
  shaderTable: ShaderTableViewer,
  pipeline: PropertiesViewer,
  sampler: SamplerViewer,
  shader: ShaderViewer,
  debugger: DebuggerViewer,
  difference: DifferenceViewer,
};
