// A table's link to a pass, a command or a pipeline, in the colour that its kind has on the timeline.
import type { TimelineTrackKind } from "../../generated/methods";
import { RowNodeLink } from "../controls/controls";

export function RowName({ of }: { of: { path: string; label: string; kind: TimelineTrackKind } }) {
  return (
    <>
      <span class={`dot colour-${of.kind}`} />
      <RowNodeLink path={of.path} label={of.label} />
    </>
  );
}
