// A tree as rows of bars, each as wide as its share of the one above, with zoom and a selection.
import { partition, type HierarchyNode, type HierarchyRectangularNode } from "d3-hierarchy";
import type { ComponentChildren, RefObject } from "preact";
import { useId, useMemo } from "preact/hooks";
import "./flame_graph.css";

interface Props<T> {
  label: string;
  element?: RefObject<HTMLDivElement | null>;
  /** Every node has its value. */
  root: HierarchyNode<T>;
  /** It fills the width, and so do those above it. */
  zoomed: HierarchyNode<T>;
  onZoom: (node: HierarchyNode<T>) => void;
  selected: HierarchyNode<T>;
  onSelect: (node: HierarchyNode<T>) => void;
  /** While there is a search, all others are dimmed. */
  found?: ReadonlySet<HierarchyNode<T>>;
  titleOf: (data: T) => string;
  /** The class sets `--colour`. */
  classOf: (data: T) => string;
  children: (data: T) => ComponentChildren;
}

const rowHeight = 34;
/** Of the width. A narrower bar is left out until it is zoomed to, unless it is selected. */
const narrowest = 1 / 1000;

export function FlameGraph<T>(props: Props<T>) {
  const { root, zoomed, selected, found, onZoom, onSelect } = props;
  const id = useId();
  // It writes each bar's place into the tree.
  useMemo(() => partition<T>()(root), [root]);
  type Bar = HierarchyRectangularNode<T>;
  const { x0, x1 } = zoomed as Bar;
  const place = (x: number) => Math.max(0, Math.min(1, (x - x0) / (x1 - x0 || 1)));
  const above = zoomed.ancestors().slice(1);
  const way = new Set(selected.ancestors());
  const visible = (bar: Bar): Bar[] => [
    bar,
    ...(bar.children ?? [])
      .filter((each) => way.has(each) || place(each.x1) - place(each.x0) >= narrowest)
      .flatMap(visible),
  ];

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const beside = (step: number) => {
      const row = zoomed.descendants().filter(({ depth }) => depth === selected.depth);
      return row[row.indexOf(selected) + step];
    };
    const moves: Record<string, () => HierarchyNode<T> | null | undefined> = {
      ArrowUp: () => selected.parent,
      ArrowDown: () =>
        above.includes(selected) ? (above[above.indexOf(selected) - 1] ?? zoomed) : selected.children?.[0],
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
      Home: () => root,
    };
    const move = moves[event.key];
    if (move) onSelect(move() ?? selected);
    else if (event.key === "Enter" || event.key === "+") onZoom(selected);
    else if (event.key === "-") onZoom(zoomed.parent ?? root);
    else if (event.key === "Escape" || event.key === "0") onZoom(root);
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={props.element}
      class="flame-graph"
      role="tree"
      aria-label={props.label}
      aria-activedescendant={id}
      tabIndex={0}
      style={{ height: `${(root.height + 1) * rowHeight}px` }}
      onKeyDown={onKeyDown}
    >
      {[...(above.toReversed() as Bar[]), ...visible(zoomed as Bar)].map((bar) => (
        <div
          key={`${bar.depth} ${bar.x0} ${bar.x1}`}
          id={bar === selected ? id : undefined}
          class={props.classOf(bar.data)}
          role="treeitem"
          title={props.titleOf(bar.data)}
          aria-level={bar.depth + 1}
          aria-selected={bar === selected}
          data-dimmed={found ? !found.has(bar) : above.includes(bar)}
          style={{
            top: `${bar.depth * rowHeight}px`,
            height: `${rowHeight - 1}px`,
            left: `${100 * place(bar.x0)}%`,
            width: `${100 * (place(bar.x1) - place(bar.x0))}%`,
          }}
          onClick={() => onSelect(bar)}
          onDblClick={() => onZoom(bar)}
        >
          {props.children(bar.data)}
        </div>
      ))}
    </div>
  );
}
