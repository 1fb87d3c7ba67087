// A shader's text: virtual, coloured, with a selected line and a gutter whose columns its owner fills.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import "./source_view.css";
import { linesOf, tokenizer } from "./syntax";
import { useVirtualList } from "./virtual_list";

export interface GutterColumn {
  title: string;
  /** Follows the title. */
  mark?: ComponentChildren;
  /** In pixels. */
  width: number;
  cell: (line: number) => ComponentChildren;
}

/** Lines count from 1. */
interface Props {
  label: string;
  text: string;
  /** `glsl`, `hlsl`, `slang`, `wgsl`, or `spirv` for a disassembly. */
  language: string;
  gutter?: GutterColumn[];
  /** From 0 to 1: how strongly a line is tinted. */
  heatOf?: (line: number) => number;
  selected?: number;
  onSelect: (line: number) => void;
  /** Each new object brings its line into view. */
  reveal?: { line: number };
}

const lineHeight = 19;
const tabSize = 4;

export function SourceView({ label, text, language, gutter = [], selected, onSelect, reveal, heatOf }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const id = useId();
  const lines = useMemo(() => linesOf(text), [text]);
  const tokensOf = useMemo(() => tokenizer(lines, language), [lines, language]);
  const columns = useMemo(
    () => lines.reduce((most, line) => Math.max(most, line.replaceAll("\t", " ".repeat(tabSize)).length), 0),
    [lines],
  );
  const list = useVirtualList(element, lines, () => lineHeight);
  const heightOf = (scroller: HTMLElement) => scroller.clientHeight - (scroller.firstElementChild?.clientHeight ?? 0);

  useLayoutEffect(() => {
    const scroller = element.current;
    if (!scroller || !reveal) return;
    const top = (reveal.line - 1) * lineHeight;
    const height = heightOf(scroller);
    if (top < scroller.scrollTop || top + lineHeight > scroller.scrollTop + height)
      scroller.scrollTop = top - height / 2;
  }, [reveal, lines]);

  const onKeyDown = (event: KeyboardEvent) => {
    const scroller = element.current;
    if (!scroller || event.target !== scroller || event.altKey) return;
    const height = heightOf(scroller);
    const page = Math.floor(height / lineHeight);
    const at = selected ?? 0;
    const places: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + page,
      PageUp: at - page,
      Home: 1,
      End: lines.length,
    };
    const wanted = places[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const line = Math.max(1, Math.min(lines.length, wanted));
    onSelect(line);
    scroller.scrollTop = Math.min((line - 1) * lineHeight, Math.max(scroller.scrollTop, line * lineHeight - height));
  };

  const numberWidth = 24 + 8 * Math.max(2, String(lines.length).length);
  const gutterWidth = gutter.reduce((sum, { width }) => sum + width, numberWidth);
  const grid = { gridTemplateColumns: [...gutter.map(({ width }) => `${width}px`), `${numberWidth}px`].join(" ") };
  const size = { minWidth: `calc(${gutterWidth}px + ${columns + 2}ch)` };
  return (
    <div
      ref={element}
      class="source-view"
      role="grid"
      aria-label={label}
      aria-rowcount={lines.length + 1}
      aria-activedescendant={selected === undefined ? undefined : `${id}${selected}`}
      tabIndex={0}
      style={{ tabSize, lineHeight: `${lineHeight}px` }}
      onKeyDown={onKeyDown}
    >
      <div role="row" class="headings" style={size}>
        <div class="gutter" style={grid}>
          {gutter.map(({ title, mark }) => (
            <div key={title} role="columnheader">
              {title} {mark}
            </div>
          ))}
          <div role="columnheader" aria-label="Line" />
        </div>
        <div role="columnheader" aria-label="Text" />
      </div>
      <div role="rowgroup" style={{ ...size, height: `${list.getTotalSize()}px` }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const line = index + 1;
          return (
            <div
              key={line}
              id={`${id}${line}`}
              role="row"
              data-line={line}
              aria-rowindex={line + 1}
              aria-selected={line === selected}
              style={{ top: `${start}px`, "--heat": String(heatOf?.(line) ?? 0) }}
              onClick={() => onSelect(line)}
            >
              <div class="gutter" style={grid}>
                {gutter.map(({ title, cell }) => (
                  <div key={title} role="gridcell">
                    {cell(line)}
                  </div>
                ))}
                <div role="rowheader">{line}</div>
              </div>
              <code role="gridcell">
                {tokensOf(index).map(({ text, kind }) => (kind ? <span data-token={kind}>{text}</span> : text))}
              </code>
            </div>
          );
        })}
      </div>
    </div>
  );
}
