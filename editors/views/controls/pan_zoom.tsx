// Pan and zoom of a surface by pointer, keys and buttons. The content's own units are scaled by `view.k`.
import { select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Tool } from "./controls";

export type Point = [x: number, y: number];

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Options {
  /** The content's size. While `fitted`, all of it stays in view. */
  width: number;
  height: number;
  scales: [least: number, most: number];
  largestFit?: number;
  /** The factor of one key press or click. */
  step: number;
}

export type PanZoom = ReturnType<typeof usePanZoom>;

export const arrows: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const margin = 32;

/** The caller gives `surface` to an element that it always renders. */
export function usePanZoom({ width, height, scales, largestFit = Infinity, step }: Options) {
  const surface = useRef<HTMLDivElement>(null);
  const [view, setView] = useState(zoomIdentity);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [fitted, setFitted] = useState(true);
  const [behavior] = useState(() => zoom<HTMLDivElement, unknown>().scaleExtent(scales).clickDistance(4).duration(0));
  const target = () => select(surface.current as HTMLDivElement);

  useLayoutEffect(() => {
    behavior.on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => {
      setView(event.transform);
      if (event.sourceEvent) setFitted(false);
    });
    target().call(behavior);
    // A surface behind another tab has no size, and keeps its last one.
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.width && setSize(entry.contentRect));
    observer.observe(surface.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);

  const measured = Math.min(size.width, size.height) > margin;
  const fitScale = Math.min((size.width - margin) / width, (size.height - margin) / height, largestFit);
  const middle: Point = [size.width / 2, size.height / 2];
  const put = ([x, y]: Point, [left, top]: Point, scale: number) =>
    behavior.transform(target(), zoomIdentity.translate(left - x * scale, top - y * scale).scale(scale));
  useLayoutEffect(() => {
    if (fitted && measured) put([width / 2, height / 2], middle, fitScale);
  }, [fitted, size, width, height]);

  /** Puts a point of the content at a point of the surface. */
  const moveTo = (point: Point, scale = view.k, at = middle) => {
    setFitted(false);
    put(point, at, scale);
  };
  const zoomTo = (scale: number) => {
    setFitted(false);
    behavior.scaleTo(target(), scale);
  };
  const zoomIn = () => zoomTo(view.k * step);
  const zoomOut = () => zoomTo(view.k / step);
  const fit = () => setFitted(true);
  const keys: Record<string, (() => void) | undefined> = { "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": fit };

  return {
    surface,
    view,
    size,
    measured,
    middle,
    fitted,
    fitScale,
    keys,
    fit,
    moveTo,
    zoomTo,
    zoomIn,
    zoomOut,
    visible: { x: view.invertX(0), y: view.invertY(0), width: size.width / view.k, height: size.height / view.k },
    /** The style that puts an element over a part of the content. */
    place: (part: Rectangle) => ({
      left: `${view.applyX(part.x)}px`,
      top: `${view.applyY(part.y)}px`,
      width: `${part.width * view.k}px`,
      height: `${part.height * view.k}px`,
    }),
  };
}

export function ZoomTools({ of }: { of: PanZoom }) {
  return (
    <div class="zoom">
      <Tool icon="zoom-out" label="Zoom Out" onClick={of.zoomOut} />
      <button class="tool scale" title="Actual Size" onClick={() => of.zoomTo(1)}>
        {Math.round(of.view.k * 100)}%
      </button>
      <Tool icon="zoom-in" label="Zoom In" onClick={of.zoomIn} />
      <Tool icon="screen-full" label="Fit" pressed={of.fitted} onClick={of.fit} />
    </div>
  );
}
