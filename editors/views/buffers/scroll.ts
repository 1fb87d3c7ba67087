// Scrolls through more rows than a browser lets an element be high.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const rowHeight = 22;
/** Well under every browser's limit, and where positions are still exact. */
const tallest = 1_000_000;

/** Past that height the scroll bar stands for the rows in proportion, while the wheel still moves by rows. */
export function useLongScroll(scroller: RefObject<HTMLElement | null>, count: number) {
  const [, setChanges] = useState(0);
  const [room, setRoom] = useState(0);
  const place = useRef({ top: 0, scrollTop: 0 }).current;
  const height = Math.min(count * rowHeight, tallest);
  const lastTop = Math.max(0, count - room / rowHeight);
  const travel = Math.max(1, height - room);
  const redraw = () => setChanges((changes) => changes + 1);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => setRoom(Math.max(0, element.clientHeight - (element.firstElementChild?.clientHeight ?? 0)));
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  const moveTo = (top: number) => {
    const element = scroller.current;
    if (!element) return;
    place.top = Math.max(0, Math.min(lastTop, top));
    element.scrollTop = lastTop && (place.top / lastTop) * travel;
    place.scrollTop = element.scrollTop;
    redraw();
  };
  useLayoutEffect(() => moveTo(place.top), [count, room]);

  const visible = Math.max(1, room / rowHeight);
  return {
    height,
    /** The first row in view, and how many fit. */
    first: Math.floor(place.top),
    visible: Math.floor(visible),
    positionOf: (row: number) => Math.round(place.scrollTop + (row - place.top) * rowHeight),
    reveal: (row: number) => moveTo(Math.min(row, Math.max(place.top, row + 1 - visible))),
    onScroll: () => {
      const scrollTop = scroller.current?.scrollTop ?? 0;
      if (scrollTop === place.scrollTop) return;
      place.scrollTop = scrollTop;
      place.top = scrollTop >= travel - 1 ? lastTop : (scrollTop / travel) * lastTop;
      redraw();
    },
    onWheel: (event: WheelEvent) => {
      if (height < tallest || event.ctrlKey || event.shiftKey || Math.abs(event.deltaY) <= Math.abs(event.deltaX))
        return;
      event.preventDefault();
      moveTo(place.top + event.deltaY * ([1 / rowHeight, 1, visible][event.deltaMode] ?? 1));
    },
  };
}
