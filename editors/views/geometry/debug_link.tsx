// Starts the shader debugger at what made the chosen vertex.
import type { Geometry, Vertex } from "../../generated/methods";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { DebugLink } from "../resource/open_link";

type Maker = [title: string, choice: Omit<Params<"shader/debug">, "node">];

/** Which of a patch's vertices or a workgroup's threads made it is not known, so those open at their first. */
function makerOf({ stage = "vertex", workgroupSize = [] }: Geometry, of: Vertex): Maker {
  const { vertex, instance, source, workgroup = [] } = of;
  if (stage === "vertex") return [`Vertex ${vertex}`, { stage, vertex, instance }];
  if (stage !== "mesh")
    return [`${stage === "geometry" ? "Primitive" : "Patch"} ${source}`, { stage, primitive: source }];
  const invocation = workgroup.map((along, axis) => along * (workgroupSize[axis] ?? 0));
  return [`Workgroup ${workgroup.join(", ")}`, { stage, invocation }];
}

interface Props {
  subject: Params<"geometry/describe">;
  geometry: Geometry;
  row: number;
}

export function DebugVertexLink({ subject, geometry, row }: Props) {
  const { value, busy } = useQuery("geometry/vertices", { ...subject, offset: row, limit: 1 });
  const vertex = busy ? undefined : value?.vertices[0];
  if (!vertex) return null;
  const [title, choice] = makerOf(geometry, vertex);
  return <DebugLink of={{ node: subject.node, ...choice }} label={`Debug ${title}`} />;
}
