// Moves the selection through every draw, dispatch and transfer of the trace, with a mark where each frame begins.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Node } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Tool } from "../controls/controls";
import { grouped } from "../controls/wording";

/** With more frames than this there is no room for their marks. */
const mostMarks = 12;

function FrameMark({ frame }: { frame: Node }) {
  const session = useSession();
  const location = useQuery("navigator/locate", { node: frame.path }).value;
  if (!location?.count) return null;
  const share = (count: number) => `${(100 * count) / location.total}%`;
  return (
    <button
      class="frame-mark label faint"
      style={{ left: share(location.index), width: share(location.count) }}
      onClick={() => session.goTo(location.next?.path ?? frame.path)}
    >
      {frame.label}
    </button>
  );
}

export function Scrubber() {
  const session = useSession();
  const node = session.position.value?.node;
  const location = useQuery("navigator/locate", node && { node: node.path });
  const first = useQuery("navigator/actions", { limit: 1 });
  const frames = useQuery("navigator/find", { kind: "frame", limit: mostMarks }).value;
  const total = first.value?.total ?? 0;
  // The action that the user has asked for, until the selection has caught up.
  const [wanted, setWanted] = useState<{ index: number; replace: boolean }>();
  const action = useQuery("navigator/actions", wanted && { offset: wanted.index, limit: 1 });
  const [sent, setSent] = useState<Node>();
  // A drag makes one step of history: its later moves replace its first.
  const dragging = useRef(false);
  const found = action.busy ? undefined : action.value?.nodes[0];

  useEffect(() => {
    if (!found || !wanted) return;
    session.goTo(found.path, wanted.replace && dragging.current);
    dragging.current = wanted.replace;
    setSent(found);
  }, [found]);
  const arrived = found !== undefined && found === sent && !session.moving.value && !location.busy;
  useLayoutEffect(() => {
    if (arrived) setWanted(undefined);
  }, [arrived]);

  if (total === 0) return <Failure of={first} />;
  const { index = 0, count = 0 } = location.value ?? {};
  const onAction = node?.kind === "draw" || node?.kind === "dispatch" || node?.kind === "transfer";
  const previous = (wanted?.index ?? index) - 1;
  const next = wanted ? wanted.index + 1 : onAction ? index + 1 : index;
  // What is shown is the state after the node, so one that holds others stands at its last action.
  const shown = wanted?.index ?? Math.max(0, index + count - 1);
  const step = (to: number) => setWanted({ index: to, replace: false });

  return (
    <div class="scrubber" aria-busy={wanted !== undefined || location.busy}>
      <Tool icon="debug-step-back" label="Step Back" disabled={previous < 0} onClick={() => step(previous)} />
      <Tool icon="debug-step-over" label="Step Forward" disabled={next >= total} onClick={() => step(next)} />
      <div class="track">
        <input
          type="range"
          aria-label="Command"
          min={0}
          max={total - 1}
          value={shown}
          onPointerDown={() => (dragging.current = false)}
          onInput={(event) => setWanted({ index: event.currentTarget.valueAsNumber, replace: true })}
        />
        {frames &&
          frames.total <= mostMarks &&
          frames.nodes.map((frame) => <FrameMark key={frame.path} frame={frame} />)}
      </div>
      <span class="count faint">
        {grouped(shown + 1)} of {grouped(total)}
      </span>
      <Failure of={action} />
    </div>
  );
}
