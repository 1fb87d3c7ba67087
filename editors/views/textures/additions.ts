// What other parts of the inspector add to the texture viewer: panels beside the picture, and actions for a draw.
import type { FunctionComponent } from "preact";
import type { Node } from "../../generated/methods";
import { HistoryPanel } from "../history/history_panel";
import { OriginPanel, whyThisValue } from "../origin/origin_panel";
import { whyInvisible } from "../visibility/title";
import { VisibilityPanel } from "../visibility/visibility";

/** The pixel that was picked, by a click, Enter or typed coordinates. It stays while the selection moves. */
export interface PixelPanelProps {
  /** The selected command's path. Without it, the end of the trace. */
  at?: string;
  /** The image's id. */
  resource: string;
  /** From the top left of the mip level, whether or not the picture is flipped. */
  pixel: [x: number, y: number];
  mip: number;
  /** An array layer or a cube face. A 3D image has a slice instead. */
  layer?: number;
  slice?: number;
  /** Of a multisampled image. */
  sample?: number;
  /** `color`, `depth`, `stencil` or `plane0` to `plane2`. */
  aspect: string;
}

export interface DrawPanelProps {
  draw: Node;
}

/** A toggle in the toolbar, and a section of the side panel that is rendered only while the toggle is on. */
export interface Addition<Props> {
  /** The name of the toggle, and the heading and region name of the section. */
  title: string;
  icon: string;
  Panel: FunctionComponent<Props>;
}

/** Each is shown below the picked pixel's values. */
export const pixelPanels: Addition<PixelPanelProps>[] = [
  { title: "Pixel History", icon: "history", Panel: HistoryPanel },
  { title: whyThisValue, icon: "type-hierarchy", Panel: OriginPanel },
];

/** Each is offered while a draw is selected. */
export const drawPanels: Addition<DrawPanelProps>[] = [
  { title: whyInvisible, icon: "eye-closed", Panel: VisibilityPanel },
];
