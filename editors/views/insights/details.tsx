// The insights of one node or resource, floating beside the mark that was pressed.
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Subject } from "../client/insights";
import { useSession } from "../client/session";
import { Spinner, Tool } from "../controls/controls";
import { Findings, useFindings } from "./findings";
import { countedInsights } from "./wording";

const width = 560;
const margin = 8;
/** More than this many start folded. */
const mostUnfolded = 2;

/** Below the anchor, or above it where that has more room. */
function placeBy(anchor: DOMRect | undefined) {
  const { innerWidth, innerHeight } = window;
  const { left = 0, top = 0, bottom = 36 } = anchor ?? {};
  const below = innerHeight - bottom > top;
  return {
    width: `${Math.min(width, innerWidth - 2 * margin)}px`,
    left: `${Math.max(margin, Math.min(left, innerWidth - width - margin))}px`,
    [below ? "top" : "bottom"]: `${(below ? bottom : innerHeight - top) + 4}px`,
    maxHeight: `${(below ? innerHeight - bottom : top) - 2 * margin}px`,
  };
}

function Popover({ subject }: { subject: Subject & { anchor?: DOMRect } }) {
  const { label, only, anchor } = subject;
  const session = useSession();
  const element = useRef<HTMLDivElement>(null);
  const findings = useFindings(only, 10);
  // The browser closes it on Escape or a click elsewhere, and gives the focus back.
  useLayoutEffect(() => {
    element.current?.showPopover();
    element.current?.focus();
  }, []);
  const close = () => element.current?.hidePopover();
  // A link that leads elsewhere would leave it in the way.
  useEffect(() => {
    let wasMoving = session.moving.peek();
    return session.moving.subscribe((moving) => {
      if (moving && !wasMoving) close();
      wasMoving = moving;
    });
  }, []);
  const { details } = session.insights;
  const total = findings.value?.total;
  return (
    <div
      ref={element}
      class="insight-details widget"
      popover="auto"
      role="dialog"
      aria-label={`Insights of ${label}`}
      tabIndex={-1}
      style={placeBy(anchor)}
      onToggle={({ newState }) => newState === "closed" && details.peek() === subject && (details.value = undefined)}
    >
      <header class="line">
        <strong class="label">{label}</strong>
        {total === undefined ? findings.busy && <Spinner /> : <span class="faint">{countedInsights(total)}</span>}
        <Tool icon="close" label="Close" onClick={close} />
      </header>
      <Findings of={findings} unfolded={(total ?? 0) <= mostUnfolded} />
    </div>
  );
}

export function InsightDetails() {
  const subject = useSession().insights.details.value;
  // Each opening has an element of its own, even for the same subject.
  const openings = useRef({ subject, count: 0 }).current;
  if (subject !== openings.subject) Object.assign(openings, { subject, count: openings.count + 1 });
  return subject ? <Popover key={openings.count} subject={subject} /> : null;
}
