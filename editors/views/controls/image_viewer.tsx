// A picture with zoom, pan and a pixel under the pointer. Its coordinates are the image's texels.
import { pointer } from "d3-selection";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { arrows, usePanZoom, ZoomTools, type Point, type Rectangle } from "./pan_zoom";

export type Pixel = Point;

export interface Viewport {
  /** Screen pixels to a texel. */
  scale: number;
  visible: Rectangle;
  /** The style that puts an element over a part of the image. */
  place: (part: Rectangle) => Record<string, string>;
}

/** Where each size of image was left: the texel at the top left, and the scale. One that fits has no entry. */
export type Places = Map<string, { corner: Point; scale: number }>;

/** A pixel that is brought into view is shown at least this large. */
const leastRevealed = 4;

interface Props {
  width: number;
  height: number;
  pixel?: Pixel;
  onPixel: (pixel: Pixel | undefined) => void;
  /** A click on a pixel, or Enter. */
  onPick?: (pixel: Pixel) => void;
  /** Shows the first row at the bottom. Coordinates stay the image's. */
  flipped?: boolean;
  /** Each new one is brought into view. */
  reveal?: Pixel;
  /** Without it, an image of another size is fitted. */
  places?: Places;
  /** The view's own controls, beside those for the zoom. */
  tools?: ComponentChildren;
  children: (viewport: Viewport) => ComponentChildren;
}

export function ImageViewer(props: Props) {
  const { width, height, pixel, onPixel, onPick, flipped, reveal, places, tools, children } = props;
  const panZoom = usePanZoom({ width, height, scales: [1 / 64, 128], step: 2 });
  const { surface, view, fitted } = panZoom;
  const turned = (part: Rectangle) => (flipped ? { ...part, y: height - part.y - part.height } : part);
  const turnedPixel = ([x, y]: Pixel): Pixel => [x, flipped ? height - 1 - y : y];
  const place = (part: Rectangle) => panZoom.place(turned(part));
  const centre = (on: Pixel, scale?: number) => panZoom.moveTo(turnedPixel(on).map((at) => at + 0.5) as Point, scale);

  const size = `${width}×${height}`;
  useLayoutEffect(() => {
    const left = places?.get(size);
    if (left) panZoom.moveTo(left.corner, left.scale, [0, 0]);
    else panZoom.fit();
  }, [size]);
  useLayoutEffect(() => {
    if (fitted) places?.delete(size);
    else places?.set(size, { corner: view.invert([0, 0]), scale: view.k });
  }, [view, fitted]);
  useLayoutEffect(() => {
    if (reveal && !(fitted && view.k >= leastRevealed)) centre(reveal, Math.max(view.k, leastRevealed));
  }, [reveal]);

  const inImage = ([x, y]: Pixel) => x >= 0 && y >= 0 && x < width && y < height;
  const texelAt = (point: Pixel) => turnedPixel(view.invert(point).map(Math.floor) as Pixel);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) {
      const [x, y] = pixel ?? texelAt(panZoom.middle);
      const stride = event.shiftKey ? 16 : 1;
      const next: Pixel = [x + step[0] * stride, y + step[1] * (flipped ? -stride : stride)];
      if (inImage(next)) onPixel(next);
      if (inImage(next) && !fitted) centre(next);
    } else if (event.key === "1") panZoom.zoomTo(1);
    else if (event.key === "Enter" && onPick && pixel && inImage(pixel)) onPick(pixel);
    else if (event.key in panZoom.keys) panZoom.keys[event.key]?.();
    else return;
    event.preventDefault();
  };

  return (
    <div class={flipped ? "image-viewer flipped" : "image-viewer"}>
      <div class="tools">
        {tools} <ZoomTools of={panZoom} />
      </div>
      <div
        ref={surface}
        class={view.k >= 2 ? "surface magnified" : "surface"}
        tabIndex={0}
        role="application"
        aria-label="Image. Arrow keys choose a pixel; plus and minus zoom."
        onKeyDown={onKeyDown}
        onClick={(event) => {
          const texel = texelAt(pointer(event, surface.current));
          if (inImage(texel)) onPick?.(texel);
        }}
        onPointerMove={(event) => {
          const texel = texelAt(pointer(event, surface.current));
          onPixel(inImage(texel) ? texel : undefined);
        }}
      >
        {children({ scale: view.k, visible: turned(panZoom.visible), place })}
        {pixel && inImage(pixel) && (
          <div class="probe" style={place({ x: pixel[0], y: pixel[1], width: 1, height: 1 })} />
        )}
      </div>
    </div>
  );
}
