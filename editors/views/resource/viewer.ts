// What a viewer is given: the thing that was opened, and the command as of which it is shown.
import type { FunctionComponent } from "preact";
import type { Opened } from "../client/tabs";

export type ViewerKind =
  | "image"
  | "buffer"
  | "structure"
  | "pipeline"
  | "sampler"
  | "shader"
  | "geometry"
  | "shaderTable"
  | "debugger"
  | "difference";

export interface ViewerProps {
  /** A new object each time that something is opened. A viewer stays mounted from one thing of its kind to the next. */
  opened: Opened;
  /** Of a resource or an object, such as `image12`; a view has been followed to its image or buffer. Else as opened. */
  id: string;
  name: string;
  /** The selected node's path. Undefined while nothing is selected. */
  at?: string;
}

/** It fills a flex column, between the tab's heading and the list of uses. */
export type Viewer = FunctionComponent<ViewerProps>;
