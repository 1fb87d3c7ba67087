// Shows a tree's rows, and moves the selection through them by pointer and keyboard.
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useHost } from "../client/host";
import { useSession } from "../client/session";
import { Thumbnails } from "../client/thumbnails";
import { useTimes } from "../client/times";
import { Chevron, NodeIcon } from "../controls/controls";
import { useVirtualList } from "../controls/virtual_list";
import { InsightButton } from "../insights/button";
import { NodeTime } from "./node_time";
import { HoverPreview, PassThumbnail, type Hover } from "./previews";
import type { Row, Tree } from "./tree";

const isRenderPass = (row: Row) => row.node.passKind === "render";
const heightOf = (row: Row) => (isRenderPass(row) ? 34 : 22);

export function TreeList({ tree, element }: { tree: Tree; element: RefObject<HTMLDivElement | null> }) {
  const session = useSession();
  const { replayAllowed } = useHost();
  const rows = tree.rows.value;
  const selected = session.position.value?.node?.path;
  const selectedIndex = useMemo(() => rows.findIndex((row) => row.node.path === selected), [rows, selected]);
  const list = useVirtualList(element, rows, heightOf);
  const thumbnails = useMemo(() => new Thumbnails(session), [session, session.replay.value]);
  const [hover, setHover] = useState<Hover>();
  // Where the keys move from. It runs ahead of the selection, which waits for the backend.
  const cursor = useRef(selected);

  const byPipeline = tree.query.groupBy === "pipeline";
  const times = useTimes(byPipeline ? "profiling/pipelines" : "profiling/passes");
  // Pipelines come the costliest first once there is a profile.
  useEffect(() => {
    if (byPipeline) void tree.reorder();
  }, [session.profileRevision.value]);

  useEffect(() => {
    if (!session.moving.peek()) cursor.current = selected;
    if (selected) void tree.reveal(selected);
  }, [tree, selected]);
  useLayoutEffect(() => {
    if (selectedIndex >= 0) list.scrollToIndex(selectedIndex);
  }, [tree, selected, selectedIndex >= 0, list.scrollRect?.height]);
  useLayoutEffect(() => setHover(undefined), [tree, selected]);

  const select = (row: Row | undefined, replace = false) => {
    if (!row) return;
    cursor.current = row.node.path;
    session.goTo(row.node.path, replace);
  };
  const toggle = (row: Row) => row.node.hasChildren && void tree.setExpanded(row.node.path, !row.expanded);

  const showInsights = (event: KeyboardEvent) => {
    const node = rows[selectedIndex]?.node;
    if (!node) return;
    event.preventDefault();
    const anchor = element.current?.querySelector("[aria-selected=true]")?.getBoundingClientRect();
    session.insights.details.value = { label: node.label, only: { under: node.path }, anchor };
  };
  const marks = session.insights.nodes.value;

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "." && (event.ctrlKey || event.metaKey)) return showInsights(event);
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const index = rows.findIndex((row) => row.node.path === cursor.current);
    const row = rows[index];
    const page = Math.floor((element.current?.clientHeight ?? 0) / 34);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (step !== undefined) select(rows[Math.max(0, Math.min(rows.length - 1, index + step))], event.repeat);
    else if (!row) return;
    else if (event.key === "ArrowRight" && row.expanded) select(rows[index + 1]);
    else if (event.key === "ArrowLeft" && !row.expanded)
      select(rows.slice(0, index).findLast((above) => above.depth < row.depth));
    else if (["ArrowRight", "ArrowLeft", "Enter", " "].includes(event.key)) toggle(row);
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={element}
      class="tree"
      role="tree"
      aria-label="Commands"
      aria-activedescendant={selectedIndex >= 0 ? `row-${selectedIndex}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onPointerLeave={() => setHover(undefined)}
    >
      <div style={{ height: `${list.getTotalSize()}px` }}>
        {list.getVirtualItems().map(({ index, start, size }) => {
          const row = rows[index] as Row;
          const { node } = row;
          const mark = marks.get(node.path);
          const previewed = replayAllowed && (node.kind === "draw" || isRenderPass(row));
          return (
            <div
              key={node.path}
              id={`row-${index}`}
              class="row"
              role="treeitem"
              data-path={node.path}
              title={previewed ? undefined : node.label}
              aria-level={row.depth + 1}
              aria-expanded={node.hasChildren ? row.expanded : undefined}
              aria-selected={index === selectedIndex}
              style={{ top: `${start}px`, height: `${size}px`, paddingLeft: `${4 + row.depth * 10}px` }}
              onClick={() => select(row)}
              onDblClick={() => toggle(row)}
              onPointerEnter={(event) =>
                setHover(previewed ? { node, row: event.currentTarget.getBoundingClientRect() } : undefined)
              }
            >
              <span
                class="twistie"
                onDblClick={(event) => event.stopPropagation()}
                onClick={(event) => {
                  if (node.hasChildren) event.stopPropagation();
                  toggle(row);
                }}
              >
                {node.hasChildren && <Chevron open={row.expanded} />}
              </span>
              {replayAllowed && isRenderPass(row) ? (
                <PassThumbnail thumbnails={thumbnails} at={node.path} />
              ) : (
                <NodeIcon node={node} />
              )}
              <span class={node.kind === "call" ? "label faint" : "label"}>{node.label}</span>
              {node.continued && <span class="faint">continued</span>}
              {/* An open row leaves what is inside it to the rows below. */}
              {mark && (!row.expanded || mark.own > 0) && (
                <InsightButton mark={mark} label={node.label} only={{ under: node.path }} inRow />
              )}
              <NodeTime of={times.get(node.path)} />
            </div>
          );
        })}
      </div>
      {hover && !session.insights.details.value && <HoverPreview {...hover} />}
    </div>
  );
}
