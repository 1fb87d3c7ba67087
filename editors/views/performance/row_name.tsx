// A table's link to a pass, a command or a pipeline, in the colour that its kind has on the timeline.
import type { TimelineTrackKind } from "../../generated/methods";
import { useSession } from "../client/session";

export function RowName({ of }: { of: { path: string; label: string; kind: TimelineTrackKind } }) {
  const session = useSession();
  return (
    <>
      <span class={`dot colour-${of.kind}`} />
      <button class="link label" tabIndex={-1} title={`${of.label}\n${of.path}`} onClick={() => session.goTo(of.path)}>
        {of.label}
      </button>
    </>
  );
}
