// Zoom and pan along time alone, and the ruler that says which times are in view.
import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { endOf, type Stretch } from "./lanes";

export type TimeAxis = ReturnType<typeof useTimeAxis>;

/** The least time that can fill the view. */
const shortestNs = 100;

/** The caller gives `surface` to an element that it always renders. Dragging it with Shift is left to the caller. */
export function useTimeAxis(durationNs: number) {
  const surface = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [visible, setVisible] = useState<Stretch>({ startNs: 0, timeNs: durationNs });
  const [behavior] = useState(() =>
    zoom<HTMLDivElement, unknown>()
      .clickDistance(4)
      .filter((event: MouseEvent) => !event.button && !event.shiftKey),
  );
  const target = () => select(surface.current as HTMLDivElement);

  const show = ({ startNs, timeNs }: Stretch) => {
    if (width === 0) return setVisible({ startNs, timeNs });
    const length = Math.min(durationNs, Math.max(shortestNs, timeNs));
    const start = Math.max(0, Math.min(durationNs - length, startNs + (timeNs - length) / 2));
    behavior.transform(target(), zoomIdentity.translate((-start / length) * width, 0).scale(durationNs / length));
  };

  useLayoutEffect(() => {
    target().call(behavior).on("dblclick.zoom", null);
    // A surface behind another tab has no size, and keeps its last one.
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.width && setWidth(entry.contentRect.width));
    observer.observe(surface.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const line: [[number, number], [number, number]] = [
      [0, 0],
      [width, 0],
    ];
    behavior.extent(line).translateExtent(line);
    behavior.scaleExtent([1, Math.max(1, durationNs / shortestNs)]);
    behavior.on("zoom", ({ transform }: D3ZoomEvent<HTMLDivElement, unknown>) => {
      const timeNs = durationNs / transform.k;
      if (width > 0) setVisible({ startNs: Math.max(0, (-transform.x / width) * timeNs), timeNs });
    });
    show(visible);
  }, [width, durationNs]);

  const scale = width / visible.timeNs;
  const xOf = (timeNs: number) => (timeNs - visible.startNs) * scale;
  return {
    surface,
    width,
    visible,
    /** Pixels to the nanosecond. */
    scale,
    whole: visible.timeNs >= durationNs,
    xOf,
    show,
    timeAt(clientX: number) {
      const x = clientX - (surface.current as HTMLDivElement).getBoundingClientRect().left;
      return visible.startNs + Math.max(0, Math.min(width, x)) / scale;
    },
    /** The style that puts an element over the visible part of a stretch. */
    place(stretch: Stretch) {
      const left = Math.max(-2, xOf(stretch.startNs));
      const right = Math.min(width + 2, xOf(endOf(stretch)));
      return { left: `${left}px`, width: `${Math.max(1, right - left)}px` };
    },
    fit: () => show({ startNs: 0, timeNs: durationNs }),
    focusOn: ({ startNs, timeNs }: Stretch) => show({ startNs: startNs - timeNs / 10, timeNs: timeNs * 1.2 }),
    panBy: (pixels: number) => show({ ...visible, startNs: visible.startNs + pixels / scale }),
    /** About the middle of the stretch if that is in view, and otherwise about the view's. */
    zoomBy(factor: number, about?: Stretch) {
      const x = about ? xOf(about.startNs + about.timeNs / 2) : -1;
      behavior.scaleBy(target(), factor, [x >= 0 && x <= width ? x : width / 2, 0]);
    },
  };
}

/** Round times, at least 90 pixels apart, with as many digits as tell them apart. */
export function ticksOf({ visible, scale, width }: TimeAxis): { timeNs: number; label: string }[] {
  if (width === 0) return [];
  const least = 90 / scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, endOf(visible))) / 3));
  const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
  const ticks = [];
  for (let timeNs = Math.ceil(visible.startNs / step) * step; timeNs < endOf(visible); timeNs += step)
    ticks.push({ timeNs, label: `${(timeNs / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}` });
  return ticks;
}
