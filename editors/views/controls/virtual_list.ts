// Says which rows of a long list are in view, so that only those need elements.
import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useCallback, useLayoutEffect, useState } from "preact/hooks";

export function useVirtualList<Row>(
  scroller: RefObject<HTMLElement | null>,
  rows: readonly Row[],
  heightOf: (row: Row) => number,
) {
  const [, setChanges] = useState(0);
  const options = {
    count: rows.length,
    overscan: 4,
    getScrollElement: () => scroller.current,
    estimateSize: (index: number) => heightOf(rows[index] as Row),
    // The library measures afresh when this function is a new one.
    getItemKey: useCallback((index: number) => index, [rows]),
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => setChanges((count) => count + 1),
  };
  const [list] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  return list;
}
