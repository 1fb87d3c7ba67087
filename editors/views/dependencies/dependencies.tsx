// How a trace's passes feed one another: the graph, its controls and its side panel, in step with the navigator.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Thumbnails } from "../client/thumbnails";
import { Empty, Failure, Link, Notice, Tool, Waiting } from "../controls/controls";
import { WhyRestricted } from "../controls/restricted";
import { sentence } from "../controls/wording";
import { Canvas } from "./canvas";
import { Explanation } from "./explanation";
import { Graph } from "./graph";
import { countOf, Overview } from "./overview";
import { Probe } from "./probe";
import { Toolbar } from "./toolbar";
import "./dependencies.css";
import "./items.css";

/** Explains the selection, and keeps it and the position in step, whichever of them moves. */
function useSelection(graph: Graph, { target, active }: ViewProps) {
  const session = useSession();
  const path = session.position.value?.node?.path;
  const moving = session.moving.value;
  const followed = useRef({ path: undefined as string | undefined, target: undefined as ViewProps["target"] });
  useEffect(() => {
    if (!active || moving) return;
    const asked = target === followed.current.target ? undefined : (target?.resourceId ?? target?.node);
    const what = asked ?? (path === followed.current.path ? undefined : path);
    followed.current = { path, target };
    if (what !== undefined) graph.reveal(what, false);
    else if (!graph.shown.value && !graph.busy.value) graph.narrow({});
  }, [active, moving, path, target]);

  const selection = graph.selection.value;
  const query = useQuery("dependencies/explain", selection && { view: graph.shown.value?.view, item: selection.id });
  const led = useRef(selection);
  useEffect(() => {
    if (query.busy || !query.value || !selection?.leads || led.current === selection) return;
    led.current = selection;
    followed.current.path = query.value.node;
    session.goTo(query.value.node);
  }, [query.busy, selection]);
  return query;
}

/** Says when the graph is not the whole trace's. */
function Narrowing({ graph }: { graph: Graph }) {
  const view = graph.shown.value;
  const leftOut = graph.leftOut.value;
  if (!view?.cards.length || !graph.narrowed) return null;
  const { filter, leadingTo, followingFrom } = view.view;
  const focus = [leadingTo && "lead to", followingFrom && "follow from"].filter(Boolean).join(" or ");
  const reasons = [filter?.trim() && "match the filter", focus && `${focus} the chosen item`].filter(Boolean);
  if (reasons.length === 0) return null;
  return (
    <Notice tone="info">
      Showing {countOf(view)}: those that {reasons.join(" and ")}.{" "}
      {leftOut !== undefined && "What you chose is not among them. "}
      <Link onClick={() => graph.showAll(leftOut ?? graph.selection.value?.id)}>Show all</Link>
    </Notice>
  );
}

export function DependenciesView(props: ViewProps) {
  const session = useSession();
  const { replayAllowed } = useHost();
  const [graph] = useState(() => new Graph(session));
  const [withPanel, setWithPanel] = useState(true);
  const explanation = useSelection(graph, props);
  const thumbnails = useMemo(() => new Thumbnails(session), [session.replay.value]);
  const root = useRef<HTMLDivElement>(null);
  const findInput = useRef<HTMLInputElement>(null);

  // The critical path comes from the passes' times.
  const measurement = session.measurement.value;
  const marked = useRef(measurement);
  const busy = graph.busy.value;
  useEffect(() => {
    if (!props.active || graph.busy.peek() || marked.current === measurement) return;
    marked.current = measurement;
    if (graph.shown.peek()) graph.adjust({});
  }, [props.active, busy, measurement]);

  const view = graph.shown.value;
  const selected = graph.selection.value?.id;
  const failure = graph.failure.value;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "f" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    findInput.current?.focus();
    findInput.current?.select();
  };

  return (
    <div ref={root} class="dependencies" aria-busy={graph.busy.value} onKeyDown={onKeyDown}>
      <Toolbar
        graph={graph}
        findInput={findInput}
        onLeave={() => root.current?.querySelector<HTMLElement>(".surface")?.focus()}
      >
        <Tool
          icon="layout-sidebar-right"
          label="Side Panel"
          pressed={withPanel}
          onClick={() => setWithPanel(!withPanel)}
        />
      </Toolbar>
      {failure && <Failure of={failure} />}
      <Narrowing graph={graph} />
      <Probe graph={graph} />
      {!view && !failure && <Waiting>Laying out the passes…</Waiting>}
      {view?.cards.length === 0 && (
        <Empty icon={view.totalPasses ? "search" : "type-hierarchy"}>
          <p>{sentence(view.empty ?? "")}</p>
          {graph.narrowed && <Link onClick={() => graph.showAll()}>Show all passes</Link>}
        </Empty>
      )}
      {view && view.cards.length > 0 && (
        <div class="panes">
          <Canvas
            graph={graph}
            view={view}
            explanation={explanation.value}
            thumbnails={replayAllowed && props.active ? thumbnails : undefined}
          />
          {withPanel && (
            <aside aria-label="Details" aria-busy={explanation.busy}>
              <Failure of={explanation} />
              {selected !== undefined && explanation.value ? (
                <Explanation key={selected} graph={graph} id={selected} of={explanation.value} />
              ) : (
                <Overview graph={graph} view={view} />
              )}
              {!replayAllowed && (
                <Notice tone="info">
                  Thumbnails{view.canProbe && ", and narrowing “may access”,"} need a replay. <WhyRestricted />
                </Notice>
              )}
              {thumbnails.problem.value && (
                <Notice tone="warning">A thumbnail is missing. {sentence(thumbnails.problem.value)}</Notice>
              )}
            </aside>
          )}
        </div>
      )}
    </div>
  );
}
