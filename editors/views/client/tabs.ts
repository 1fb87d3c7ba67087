// The workbench's tabs as a view sees them: what it is given, and how it opens another view at a target.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Params } from "./methods";

export type OwnTab =
  "Summary" | "Attachments" | "Resource" | "Dependencies" | "Memory" | "Performance" | "Compare" | "Call";

/** That of a plugin's view is the view's id. */
export type Tab = OwnTab | `${string}/${string}`;

/** The parts of the Performance tab. */
export type Section = "Timeline" | "Counters" | "Pipelines" | "Shaders" | "Cost Graph" | "Heat Map";

/** What the Resource tab opens. Its viewer ignores what means nothing to it. */
export interface Opened {
  /** An id, a debug name or a slot. Empty for what belongs to the selected command, which `kind` then names. */
  id: string;
  /** Without it, the viewer is that of the object's type. With `shader`, the id may be a pipeline's. */
  kind?: "shader" | "geometry" | "shaderTable" | "debugger" | "difference";
  /** Opens a shader for editing, at this place. An empty `file` is the disassembly. */
  edit?: { file?: string; line?: number };
  /** For the debugger: the command, and the invocation to begin with. */
  debug?: Params<"shader/debug">;
  /** Of that invocation's run, to select at first. */
  step?: number;
  /** Of a shader, such as `fragment`. */
  stage?: string;
  mip?: number;
  layer?: number;
  slice?: number;
  aspect?: string;
  /** A view's, where it is not the image's or the buffer's own. Such as `VK_FORMAT_R8G8B8A8_SRGB`. */
  format?: string;
  /** In a buffer, in bytes. */
  offset?: number;
  size?: number;
  /** How the command `node` has it bound: as a descriptor, as a vertex buffer, or as indices or arguments. */
  node?: string;
  descriptor?: { set: number; binding: number; element: number };
  vertexBinding?: number;
  role?: "index" | "indirect" | "count";
}

/** What a view is asked to bring into sight. It ignores what means nothing to it. */
export interface Target {
  node?: string;
  resourceId?: string;
  opened?: Opened;
  allocation?: { id: string; name: string };
  /** Of the Summary: its insights. */
  insights?: boolean;
  /** Without it, the Performance tab stays at the section that it shows. */
  section?: Section;
  /** A pipeline's path. */
  pipeline?: string;
  /** A place in that pipeline's shaders. Lines count from 1. */
  stage?: string;
  file?: string;
  line?: number;
}

export interface ViewProps {
  /** A new object each time that the view is opened at a target. */
  target?: Target;
  /** False while the view is kept behind another tab, where it should start no work. */
  active: boolean;
}

export interface Tabs {
  has: (tab: Tab) => boolean;
  open: (tab: Tab, target?: Target) => void;
}

export const TabsContext = createContext<Tabs>({ has: () => false, open: () => undefined });

export const useTabs = (): Tabs => useContext(TabsContext);
