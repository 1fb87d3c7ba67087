// The words for a line's figures, which the views and an editor's own gutter share.
import type { LineCost } from "../../../generated/methods";

/** `tessellationControl` as `Tessellation control`. */
export const inWords = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());

export const divergenceOf = ({ divergence }: LineCost): string =>
  divergence === undefined ? "" : divergence > 0 && divergence < 0.005 ? "<1%" : `${Math.round(100 * divergence)}%`;
