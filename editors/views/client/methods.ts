// The backend's methods as the views and an editor both see them: their types, and which need a device.
import type { Requests } from "../../generated/methods";

export type Method = keyof Requests;
export type Params<M extends Method> = Requests[M]["params"];
export type Result<M extends Method> = Requests[M]["result"];
export type Trace = Result<"trace/list">["traces"][number];

/**
 * Whether each long method needs a device. They alone take a progress token, so one that is missing does not compile.
 * Those that need one only when asked to `probe` or `prove` count as not.
 */
type LongMethod = { [M in Method]: "workDoneToken" extends keyof Params<M> ? M : never }[Method];
const deviceMethods: Record<Exclude<LongMethod, "rpc.discover" | "insights/rules">, boolean> = {
  "attachments/pixel": true,
  "attachments/thumbnail": true,
  "attachments/tile": true,
  "bindings/list": false,
  "browse/find": false,
  "browse/info": false,
  "browse/item": false,
  "browse/list": false,
  "browse/step": false,
  "buffers/find": true,
  "buffers/page": true,
  "cache/setBudgets": false,
  "check/run": true,
  "compare/changes": false,
  "compare/locate": false,
  "compare/output": true,
  "compare/picture": true,
  "compare/resources": false,
  "compare/rows": false,
  "compare/shader": false,
  "compare/times": true,
  "dependencies/explain": false,
  "dependencies/export": false,
  "dependencies/find": false,
  "dependencies/graph": false,
  "dependencies/outline": false,
  "dependencies/view": false,
  "devices/list": true,
  "geometry/array": true,
  "geometry/describe": true,
  "geometry/vertices": true,
  "draw/visibility": true,
  "insights/list": false,
  "insights/marks": false,
  "insights/prove": true,
  "pixel/history": true,
  "overlays/tile": true,
  "plugins/check": false,
  "plugins/list": false,
  "plugins/page": false,
  "plugins/table": false,
  "plugins/views": false,
  "profiling/commands": true,
  "profiling/costGraph": true,
  "profiling/counters": true,
  "profiling/detail": true,
  "profiling/executables": true,
  "profiling/exportCounters": true,
  "profiling/exportTimeline": true,
  "profiling/heatCauses": true,
  "profiling/heatMap": true,
  "profiling/heatValue": true,
  "profiling/lines": true,
  "profiling/passes": true,
  "profiling/pipeline": true,
  "profiling/pipelineCommands": true,
  "profiling/pipelines": true,
  "profiling/range": true,
  "profiling/saveHeatMap": true,
  "profiling/timeline": true,
  "profiling/vendorCounters": true,
  "rays/table": true,
  "replay/verify": true,
  "resource/save": true,
  "shader/checkProbe": true,
  "shader/debug": true,
  "shader/edit": true,
  "shader/editDifference": true,
  "shader/editPicture": true,
  "shader/editTime": true,
  "shader/revert": false,
  "shader/firstNaN": true,
  "shader/outOfBounds": true,
  "shader/run": true,
  "shader/sameStep": true,
  "shader/threads": true,
  "shader/variables": true,
  "resource/uses": false,
  "sampler/pattern": true,
  "shader/code": false,
  "structure/outline": true,
  "structure/primitives": true,
  "summary/get": false,
  "textures/find": true,
  "textures/statistics": true,
  "textures/texel": true,
  "textures/tile": true,
  "value/origin": true,
};

export const needsDevice = (method: Method): boolean =>
  (deviceMethods as Partial<Record<Method, boolean>>)[method] === true;

/** Of the methods that the views call, only this is about no trace. Any other must name its own, since B may be open. */
export const takesTrace = (method: Method): boolean => method !== "plugins/list";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
