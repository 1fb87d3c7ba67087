// The node whose shaders a section counts, and what the section shows while they are counted.
import { useRef, useState } from "preact/hooks";
import { useQuery, type Query } from "../../client/query";
import { useSession } from "../../client/session";
import { Empty, Failure, Link, NodeIcon, Notice, Spinner } from "../../controls/controls";
import { sentence } from "../../controls/wording";

export interface Scope {
  /** Absent for the whole trace. */
  node?: string;
  whole: boolean;
  setWhole: (whole: boolean) => void;
}

/**
 * The selection, or the whole trace. A node that another view has asked for holds until the selection moves, and so
 * does the last scope while the section is behind another.
 */
export function useScope(asked: { node?: string } | undefined, active: boolean, wholeAtFirst: boolean): Scope {
  const position = useSession().position.value;
  const [, setChanges] = useState(0);
  const state = useRef<{ whole: boolean; node?: string; asked?: object; pin?: { node: string; revision?: number } }>({
    whole: wholeAtFirst,
  }).current;
  if (asked !== state.asked) {
    state.asked = asked;
    state.pin = asked?.node === undefined ? undefined : { node: asked.node };
    if (state.pin) state.whole = false;
  }
  // The position may arrive after the target.
  if (state.pin) state.pin.revision ??= position?.revision;
  if (state.pin?.revision !== position?.revision) state.pin = undefined;
  if (active) state.node = state.whole ? undefined : (state.pin?.node ?? position?.node?.path);
  return {
    node: state.node,
    whole: state.node === undefined,
    setWhole(whole) {
      Object.assign(state, { whole, pin: undefined });
      setChanges((count) => count + 1);
    },
  };
}

export function ScopeChooser({ scope }: { scope: Scope }) {
  const session = useSession();
  const { value } = useQuery("navigator/node", scope.node === undefined ? undefined : { node: scope.node });
  return (
    <>
      <div class="line choice" role="group" aria-label="Scope">
        <button
          class="tool"
          aria-pressed={!scope.whole}
          disabled={scope.whole && !session.position.value?.node}
          onClick={() => scope.setWhole(false)}
        >
          Selection
        </button>
        <button class="tool" aria-pressed={scope.whole} onClick={() => scope.setWhole(true)}>
          Whole Trace
        </button>
      </div>
      {value && (
        <span class="line scope">
          <NodeIcon node={value.node} />
          <button class="link label" title={value.node.path} onClick={() => session.goTo(value.node.path)}>
            {value.node.label}
          </button>
        </span>
      )}
    </>
  );
}

/** Stands in for a query that is under way, with its progress under `title`, or that has failed. */
export function Counting({ query, title }: { query: Query<unknown>; title: string }) {
  const work = useSession().workTitled(title);
  if (!query.busy) return <Failure of={query} />;
  return (
    <div class="empty counting" role="status">
      <p class="line">
        <Spinner /> {title}… {work && `${work.percentage}%`}
      </p>
      {work && <Link onClick={() => work.cancel()}>Cancel</Link>}
    </div>
  );
}

export function NoShaders({ scope }: { scope: Scope }) {
  if (scope.whole)
    return <Empty icon="file-code">This trace runs no shaders. Capture a later part of the program.</Empty>;
  return (
    <Empty icon="file-code">
      <p>The selection runs no shaders. Select a pass, a draw, a dispatch or a pipeline.</p>
      <Link onClick={() => scope.setWhole(true)}>Show the Whole Trace</Link>
    </Empty>
  );
}

/** Several are folded under the first, to leave the room to the figures. */
export function Notes({ notes }: { notes: string[] }) {
  const [open, setOpen] = useState(false);
  const [first, ...rest] = notes.map(sentence);
  if (!first) return null;
  return (
    <Notice tone="info">
      {first} {rest.length > 0 && <Link onClick={() => setOpen(!open)}>{open ? "Less" : `${rest.length} More`}</Link>}
      {open && rest.map((note) => <p key={note}>{note}</p>)}
    </Notice>
  );
}
