// A virtual table with sorting, groups and bars. Its owner has the rows, and sorts and groups them.
import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Chevron, Icon } from "./controls";
import "./table.css";
import { useVirtualList } from "./virtual_list";

export interface Column<Row, Key extends string = string> {
  key: Key;
  title: string;
  /** The least, in pixels. */
  width: number;
  /** Its share of the width that is left over. */
  grow?: number;
  /** Set to the right, and sorted largest first. */
  numeric?: boolean;
  unsorted?: boolean;
  cell: (row: Row) => ComponentChildren;
  /** From 0 to 1: the length of a bar along the cell. */
  bar?: (row: Row) => number;
  /** Takes the title's place. */
  heading?: ComponentChildren;
  /** Follows the title. */
  badge?: ComponentChildren;
  /** Shown when the pointer rests on the heading. */
  hint?: string;
}

export interface Sort<Key extends string = string> {
  by: Key;
  descending: boolean;
}

/** The next `count` rows. */
export interface Group {
  count: number;
}

/** Rows that are fetched or made as they come into view, as `usePages` gives them. */
interface LazyRows<Row> {
  count: number;
  /** Undefined for a row that has yet to arrive. */
  rowAt: (index: number) => Row | undefined;
  /** Is told the first row in view. */
  onScrolledTo?: (index: number) => void;
  busy?: boolean;
}

interface Props<Row, Key extends string, G extends Group> {
  label: string;
  element?: RefObject<HTMLDivElement | null>;
  columns: Column<Row, Key>[];
  rows: readonly Row[] | LazyRows<Row>;
  busy?: boolean;
  /** When this changes the rows are others, and the table starts again from its top. */
  version?: string;
  rowHeight?: number;
  groups?: readonly G[];
  groupHeading?: (group: G) => ComponentChildren;
  /** For rows that are a tree's, which `onOpen` opens and closes. A leaf is neither open nor closed. */
  tree?: { levelOf: (row: Row) => number; isOpen: (row: Row) => boolean | undefined; parentOf: (row: Row) => number };
  sort?: Sort<Key>;
  onSort?: (sort: Sort<Key>) => void;
  isFaint?: (row: Row) => boolean;
  /** By a click or a key. */
  onSelect?: (row: Row) => void;
  /** Each new object selects its row, or none, and brings it into view. */
  reveal?: { index?: number };
  /** By Enter or a double click. */
  onOpen?: (row: Row) => void;
  /** Shown below the table, for the selected row. */
  details?: (row: Row) => ComponentChildren;
}

/** Each is a row's index, or for a group's heading the complement of the group's. */
function linesOf(count: number, groups: readonly Group[], closed: ReadonlySet<number>): number[] {
  if (groups.length === 0) return Array.from({ length: count }, (_, index) => index);
  const lines = [];
  let start = 0;
  for (const [index, group] of groups.entries()) {
    lines.push(~index);
    if (!closed.has(index)) for (let row = start; row < start + group.count; ++row) lines.push(row);
    start += group.count;
  }
  return lines;
}

function Heading<Row, Key extends string>(props: {
  column: Column<Row, Key>;
  sort?: Sort<Key>;
  onSort?: (sort: Sort<Key>) => void;
}) {
  const { column, sort, onSort } = props;
  const order = sort?.by === column.key ? (sort.descending ? "descending" : "ascending") : undefined;
  const descending = order ? order === "ascending" : !!column.numeric;
  return (
    <div
      role="columnheader"
      title={column.hint}
      aria-label={column.title}
      aria-sort={order}
      class={column.numeric ? "numeric" : undefined}
    >
      {onSort && !column.unsorted ? (
        <button onClick={() => onSort({ by: column.key, descending })}>
          <span class="label">{column.title}</span>
          {order && <Icon name={order === "descending" ? "arrow-down" : "arrow-up"} />}
        </button>
      ) : (
        (column.heading ?? column.title)
      )}
      {column.badge}
    </div>
  );
}

const noGroups: never[] = [];

export function Table<Row, Key extends string, G extends Group>(props: Props<Row, Key, G>) {
  const { columns, rows, groups = noGroups, rowHeight = 22 } = props;
  const source: LazyRows<Row> = "rowAt" in rows ? rows : { count: rows.length, rowAt: (index) => rows[index] };
  const { count, rowAt } = source;
  const own = useRef<HTMLDivElement>(null);
  const element = props.element ?? own;
  const id = useId();
  const [closed, setClosed] = useState<ReadonlySet<number>>(new Set());
  const [selected, setSelected] = useState<number>();
  const lines = useMemo(() => linesOf(count, groups, closed), [count, groups, closed]);
  const list = useVirtualList(element, lines, () => rowHeight);
  const shown = list.getVirtualItems();

  const firstRow = shown.map(({ index }) => lines[index] ?? -1).find((line) => line >= 0) ?? 0;
  useEffect(() => source.onScrolledTo?.(firstRow), [firstRow]);
  useLayoutEffect(() => {
    setClosed(new Set());
    setSelected(undefined);
    element.current?.scrollTo({ top: 0 });
  }, [props.version]);

  const roomForRows = () =>
    (element.current?.clientHeight ?? 0) - (element.current?.firstElementChild?.clientHeight ?? 0);
  const scrollTo = (place: number) => {
    const scroller = element.current;
    if (!scroller || place < 0) return;
    scroller.scrollTop = Math.min(
      place * rowHeight,
      Math.max(scroller.scrollTop, (place + 1) * rowHeight - roomForRows()),
    );
  };
  useLayoutEffect(() => {
    if (!props.reveal) return;
    const { index } = props.reveal;
    setSelected(index);
    if (index !== undefined) scrollTo(lines.indexOf(index));
  }, [props.reveal]);

  // The owner hears of the user's choice once its row has arrived.
  const untold = useRef<number | undefined>(undefined);
  const tell = () => {
    const row = untold.current === undefined || untold.current < 0 ? undefined : rowAt(untold.current);
    if (!row) return;
    untold.current = undefined;
    props.onSelect?.(row);
  };
  useEffect(tell);
  const choose = (line: number | undefined) => {
    setSelected(line);
    untold.current = line;
    tell();
  };

  const toggle = (group: number) =>
    setClosed(new Set(closed.has(group) ? [...closed].filter((each) => each !== group) : [...closed, group]));
  const open = (line: number) => {
    const row = line >= 0 ? rowAt(line) : undefined;
    if (line < 0) toggle(~line);
    else if (row) props.onOpen?.(row);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const scroller = element.current;
    if (event.target !== scroller || !scroller || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(roomForRows() / rowHeight);
    const at = selected === undefined ? -1 : lines.indexOf(selected);
    const places: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 0,
      End: Infinity,
    };
    const branch = props.tree && selected !== undefined && selected >= 0 ? rowAt(selected) : undefined;
    const isOpen = branch && props.tree?.isOpen(branch);
    const parent = branch && !isOpen && event.key === "ArrowLeft" ? (props.tree?.parentOf(branch) ?? -1) : -1;
    const wanted = parent >= 0 ? parent : places[event.key];
    if (wanted !== undefined) {
      const place = Math.max(0, Math.min(lines.length - 1, wanted));
      choose(lines[place]);
      scrollTo(place);
    } else if (selected === undefined) return;
    else if (event.key === "Enter") open(selected);
    else if (isOpen !== undefined && event.key === (isOpen ? "ArrowLeft" : "ArrowRight")) open(selected);
    else if (selected < 0 && event.key === (closed.has(~selected) ? "ArrowRight" : "ArrowLeft")) toggle(~selected);
    else return;
    event.preventDefault();
  };

  const grid = {
    gridTemplateColumns: columns
      .map(({ width, grow }) => (grow ? `minmax(${width}px, ${grow}fr)` : `${width}px`))
      .join(" "),
    minWidth: `${columns.reduce((sum, { width }) => sum + width, 16)}px`,
  };
  const cellsOf = (row: Row) =>
    columns.map((column) => (
      <div key={column.key} role="gridcell" class={column.numeric ? "numeric" : undefined}>
        {column.bar && <span class="bar" style={{ width: `${column.bar(row) * 100}%` }} />}
        {column.cell(row)}
      </div>
    ));
  const selectedRow = selected !== undefined && selected >= 0 ? rowAt(selected) : undefined;

  return (
    <>
      <div
        ref={element}
        class="table"
        role={groups.length || props.tree ? "treegrid" : "grid"}
        aria-label={props.label}
        aria-busy={props.busy ?? source.busy}
        aria-rowcount={lines.length + 1}
        aria-activedescendant={selected === undefined ? undefined : `${id}${selected}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div role="row" class="headings" style={grid}>
          {columns.map((column) => (
            <Heading key={column.key} column={column} sort={props.sort} onSort={props.onSort} />
          ))}
        </div>
        <div role="rowgroup" style={{ height: `${list.getTotalSize()}px`, minWidth: grid.minWidth }}>
          {shown.map(({ index, start }) => {
            const line = lines[index] as number;
            const group = line < 0 ? groups[~line] : undefined;
            const row = group ? undefined : rowAt(line);
            return (
              <div
                key={line}
                id={`${id}${line}`}
                role="row"
                class={row && props.isFaint?.(row) ? "faint" : undefined}
                aria-rowindex={index + 2}
                aria-level={row && props.tree?.levelOf(row)}
                aria-expanded={group ? !closed.has(~line) : row && props.tree?.isOpen(row)}
                aria-selected={line === selected}
                style={{ ...grid, top: `${start}px`, height: `${rowHeight}px` }}
                onClick={(event) => {
                  // A link in the row leads where it says.
                  if ((event.target as Element).closest("button")) return setSelected(line);
                  choose(line);
                  if (group) toggle(~line);
                }}
                onDblClick={() => row && open(line)}
              >
                {row && cellsOf(row)}
                {group && (
                  <div role="gridcell" class="group">
                    <Chevron open={!closed.has(~line)} />
                    {props.groupHeading?.(group)}
                  </div>
                )}
              </div>
            );
          })}
        </div>
      </div>
      {selectedRow && props.details && <div class="table-details line">{props.details(selectedRow)}</div>}
    </>
  );
}
