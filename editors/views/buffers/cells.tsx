// A buffer's table, with a cell that the keyboard moves. Only the rows in view exist.
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import type { BufferLink, BufferPage, BufferRow } from "../../generated/methods";
import type { Opened } from "../client/tabs";
import { Link } from "../controls/controls";
import "../controls/table.css";
import { grouped } from "../controls/wording";
import { useOpen } from "../resource/open_link";
import { rowHeight, useLongScroll } from "./scroll";

export interface Cell {
  row: number;
  column: number;
}

/** What an address opens: with the type that the shader expects there. */
export interface OpenedBuffer extends Opened {
  source?: string;
}

interface Props {
  page: BufferPage;
  busy: boolean;
  /** Each new object is brought into view. */
  selected?: Cell;
  onSelect: (cell: Cell) => void;
  onScrolledTo: (row: number) => void;
}

export const hex = (offset: number): string => `0x${offset.toString(16)}`;

const classOf = (text: string) =>
  text === "undefined" ? "numeric faint" : /^(NaN|-?Infinity)$/.test(text) ? "numeric tone-error" : "numeric";

const linkText = (link: BufferLink) => `${link.resource} + ${grouped(link.byteOffset)}`;

/** Columns only grow, so that they rest while the table scrolls. */
function useWidths(page: BufferPage, named: boolean): number[] {
  const widths = useRef<number[]>([]);
  const widest = (least: number, lengthOf: (row: BufferRow) => number) => Math.max(least, ...page.rows.map(lengthOf));
  const lengths = [
    named ? widest(6, (row) => row.name?.length ?? 0) : Math.max(4, grouped(page.totalRows).length),
    ...(named ? [widest(4, (row) => row.type?.length ?? 0)] : []),
    Math.max(6, hex(page.byteOffset + page.byteSize).length),
    ...page.columns.map(({ name, type = "" }, index) =>
      widest(Math.max(5, name.length, Math.min(type.length * 0.85, 16)), (row) => {
        const link = row.links?.find(({ column }) => column === page.column + index);
        return link ? linkText(link).length : (row.texts[index]?.length ?? 0);
      }),
    ),
  ];
  widths.current = lengths.map((length, index) =>
    Math.max(widths.current[index] ?? 0, Math.ceil(Math.min(length, 40) * 8.2 + 18)),
  );
  return widths.current;
}

export function Cells({ page, busy, selected, onSelect, onScrolledTo }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const id = useId();
  const open = useOpen();
  const scroll = useLongScroll(element, page.totalRows);
  const named = page.member === "fields";
  const widths = useWidths(page, named);

  useEffect(() => onScrolledTo(scroll.first), [scroll.first]);
  useLayoutEffect(() => selected && scroll.reveal(selected.row), [selected]);
  useLayoutEffect(() => {
    const scroller = element.current;
    const index = (selected?.column ?? -1) - page.column;
    if (!scroller || index < 0 || index >= page.columns.length) return;
    const place = widths.length - page.columns.length + index;
    const left = widths.slice(0, place).reduce((sum, width) => sum + width, 8);
    const right = left + (widths[place] ?? 0) + 8;
    scroller.scrollLeft = Math.min(
      index ? left - (widths[0] ?? 0) : 0,
      Math.max(scroller.scrollLeft, right - scroller.clientWidth),
    );
  }, [selected, page.column]);

  const linkAt = ({ row, column }: Cell) => page.rows[row - page.row]?.links?.find((link) => link.column === column);
  const follow = ({ resourceId, byteOffset, source }: BufferLink) => {
    const to: OpenedBuffer = { id: resourceId, offset: byteOffset, source };
    open(to);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.altKey || event.target !== element.current || page.totalRows === 0) return;
    const here = selected ?? { row: scroll.first, column: page.column };
    const step = selected ? 1 : 0;
    const moves: Record<string, [number, number]> = {
      ArrowDown: [step, 0],
      ArrowUp: [-step, 0],
      ArrowRight: [0, step],
      ArrowLeft: [0, -step],
      PageDown: [scroll.visible, 0],
      PageUp: [-scroll.visible, 0],
      Home: [-Infinity, 0],
      End: [Infinity, 0],
    };
    const move = moves[event.key];
    const link = event.key === "Enter" && linkAt(here);
    const within = (index: number, count: number) => Math.max(0, Math.min(count - 1, index));
    if (link) follow(link);
    else if (!move) return;
    else
      onSelect({
        row: within(here.row + move[0], page.totalRows),
        column: within(here.column + move[1], page.totalColumns),
      });
    event.preventDefault();
  };

  const grid = {
    gridTemplateColumns: widths.map((width) => `${width}px`).join(" "),
    minWidth: `${widths.reduce((sum, width) => sum + width, 16)}px`,
  };
  const count = Math.max(0, Math.min(scroll.visible + 2, page.totalRows - scroll.first));
  const rowOf = (index: number) => {
    const row = page.rows[index - page.row];
    return (
      <div
        key={index}
        role="row"
        aria-rowindex={index + 2}
        style={{ ...grid, top: `${scroll.positionOf(index)}px`, height: `${rowHeight}px` }}
      >
        <div role="rowheader" class={named ? undefined : "numeric faint"}>
          <span class="label">{named ? row?.name : grouped(index)}</span>
        </div>
        {named && <div class="faint">{row?.type}</div>}
        <div class="numeric faint">{row && hex(row.byteOffset)}</div>
        {row?.texts.map((text, place) => {
          const cell = { row: index, column: page.column + place };
          const link = linkAt(cell);
          const isSelected = selected?.row === index && selected.column === cell.column;
          return (
            <div
              key={place}
              id={isSelected ? id : undefined}
              role="gridcell"
              class={classOf(text)}
              title={link ? text : String(row.values[place])}
              aria-selected={isSelected}
              onClick={(event) => (event.target as Element).closest("button") ?? onSelect(cell)}
            >
              {link ? <Link onClick={() => follow(link)}>{linkText(link)}</Link> : text}
            </div>
          );
        })}
      </div>
    );
  };

  return (
    <div
      ref={element}
      class="table buffer-cells"
      role="grid"
      aria-label="Buffer contents"
      aria-busy={busy}
      aria-rowcount={page.totalRows + 1}
      aria-activedescendant={selected && id}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={scroll.onScroll}
      onWheel={scroll.onWheel}
    >
      <div role="row" class="headings" style={grid}>
        <div role="columnheader" class={named ? undefined : "numeric"}>
          {named ? "Field" : "Row"}
        </div>
        {named && <div role="columnheader">Type</div>}
        <div role="columnheader" class="numeric">
          Offset
        </div>
        {page.columns.map(({ name, type }, index) => (
          <div key={index} role="columnheader" class="typed" aria-label={name} title={`${type ?? ""} ${name}`}>
            <span class="label">{name}</span>
            {type && <small class="label faint">{type}</small>}
          </div>
        ))}
      </div>
      <div role="rowgroup" style={{ height: `${scroll.height}px`, minWidth: grid.minWidth }}>
        {Array.from({ length: count }, (_, index) => rowOf(scroll.first + index))}
      </div>
    </div>
  );
}
