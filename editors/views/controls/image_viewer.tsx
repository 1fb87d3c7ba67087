// A picture with zoom, pan and a pixel under the pointer. Its coordinates are the image's texels.
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Tool } from "./controls";

export type Pixel = [x: number, y: number];

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Viewport {
  /** Screen pixels to a texel. */
  scale: number;
  visible: Rectangle;
  /** The style that puts an element over a part of the image. */
  place: (part: Rectangle) => Record<string, string>;
}

interface Props {
  width: number;
  height: number;
  pixel?: Pixel;
  onPixel: (pixel: Pixel | undefined) => void;
  /** The view's own controls, beside those for the zoom. */
  tools?: ComponentChildren;
  children: (viewport: Viewport) => ComponentChildren;
}

const margin = 32;
const arrows: Record<string, Pixel> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function ImageViewer({ width, height, pixel, onPixel, tools, children }: Props) {
  const surface = useRef<HTMLDivElement>(null);
  const [view, setView] = useState(zoomIdentity);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [fitted, setFitted] = useState(true);
  const [behavior] = useState(() =>
    zoom<HTMLDivElement, unknown>()
      .scaleExtent([1 / 64, 128])
      .duration(0),
  );
  const target = () => select(surface.current as HTMLDivElement);

  useLayoutEffect(() => {
    behavior.on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => {
      setView(event.transform);
      if (event.sourceEvent) setFitted(false);
    });
    target().call(behavior);
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    observer.observe(surface.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => setFitted(true), [width, height]);
  useLayoutEffect(() => {
    if (!fitted || Math.min(size.width, size.height) <= margin) return;
    const scale = Math.min((size.width - margin) / width, (size.height - margin) / height);
    const centred = zoomIdentity.translate((size.width - width * scale) / 2, (size.height - height * scale) / 2);
    behavior.transform(target(), centred.scale(scale));
  }, [fitted, size, width, height]);

  const zoomTo = (scale: number) => {
    setFitted(false);
    behavior.scaleTo(target(), scale);
  };
  const inImage = ([x, y]: Pixel) => x >= 0 && y >= 0 && x < width && y < height;
  const texelAt = (point: Pixel) => view.invert(point).map(Math.floor) as Pixel;

  const onKeyDown = (event: KeyboardEvent) => {
    const step = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) {
      const [x, y] = pixel ?? texelAt([size.width / 2, size.height / 2]);
      const stride = event.shiftKey ? 16 : 1;
      const next: Pixel = [x + step[0] * stride, y + step[1] * stride];
      if (inImage(next)) onPixel(next);
      if (inImage(next) && !fitted) behavior.translateTo(target(), next[0] + 0.5, next[1] + 0.5);
    } else if (event.key === "+" || event.key === "=") zoomTo(view.k * 2);
    else if (event.key === "-") zoomTo(view.k / 2);
    else if (event.key === "1") zoomTo(1);
    else if (event.key === "0") setFitted(true);
    else return;
    event.preventDefault();
  };

  const place = (part: Rectangle) => ({
    left: `${view.applyX(part.x)}px`,
    top: `${view.applyY(part.y)}px`,
    width: `${part.width * view.k}px`,
    height: `${part.height * view.k}px`,
  });
  const visible = { x: view.invertX(0), y: view.invertY(0), width: size.width / view.k, height: size.height / view.k };

  return (
    <div class="image-viewer">
      <div class="tools">
        {tools}{" "}
        <div class="zoom">
          <Tool icon="zoom-out" label="Zoom Out" onClick={() => zoomTo(view.k / 2)} />
          <button class="tool scale" title="Actual Size" onClick={() => zoomTo(1)}>
            {Math.round(view.k * 100)}%
          </button>
          <Tool icon="zoom-in" label="Zoom In" onClick={() => zoomTo(view.k * 2)} />
          <Tool icon="screen-full" label="Fit" pressed={fitted} onClick={() => setFitted(true)} />
        </div>
      </div>
      <div
        ref={surface}
        class={view.k >= 2 ? "surface magnified" : "surface"}
        tabIndex={0}
        role="application"
        aria-label="Image. Arrow keys choose a pixel; plus and minus zoom."
        onKeyDown={onKeyDown}
        onPointerMove={(event) => {
          const texel = texelAt(pointer(event, surface.current));
          onPixel(inImage(texel) ? texel : undefined);
        }}
      >
        {children({ scale: view.k, visible, place })}
        {pixel && inImage(pixel) && (
          <div class="probe" style={place({ x: pixel[0], y: pixel[1], width: 1, height: 1 })} />
        )}
      </div>
    </div>
  );
}
