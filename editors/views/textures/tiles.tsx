// Covers the part of an image that is in view with tiles, about one pixel of theirs to one of the screen's.
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import type { Viewport } from "../controls/image_viewer";
import type { Rectangle } from "../controls/pan_zoom";
import { pictureUrl } from "../controls/wording";

/** In pixels of a tile's picture. Tiles lie on a grid, so that a small pan asks for nothing new. */
const side = 512;

/** Texels to a pixel of a tile. */
export const stepFor = ({ scale }: Viewport): number => 2 ** Math.max(0, Math.round(-Math.log2(scale)));

/** These have tiles only at full size. */
export type FullSizeRequest =
  | { method: "shader/editPicture"; params: Params<"shader/editPicture"> }
  | { method: "compare/picture"; params: Params<"compare/picture"> };

type Request =
  | { method: "textures/tile"; params: Params<"textures/tile"> }
  | { method: "overlays/tile"; params: Params<"overlays/tile"> }
  | FullSizeRequest;

type Props = Request & { width: number; height: number; viewport: Viewport; class: string };

function Tile({ of, part, step }: { of: Props; part: Rectangle; step: number }) {
  const params = { ...of.params, pixel: [part.x, part.y], width: side, height: side };
  const { value, busy, refreshing } = useQuery(
    of.method,
    of.method === "shader/editPicture" || of.method === "compare/picture" ? params : { ...params, step },
    { delay: 100 },
  );
  if (!value?.picture || busy || refreshing) return null;
  return <img alt="" class={of.class} src={pictureUrl(value.picture)} style={of.viewport.place(part)} />;
}

export function Tiles(props: Props) {
  const { width, height, viewport } = props;
  const step = stepFor(viewport);
  const span = side * step;
  const starts = (from: number, length: number, limit: number) => {
    const first = Math.max(0, Math.floor(from / span));
    const end = Math.ceil(Math.min(limit, from + length) / span);
    return Array.from({ length: Math.max(0, end - first) }, (_, index) => (first + index) * span);
  };
  const { visible } = viewport;
  return (
    <>
      {starts(visible.y, visible.height, height).flatMap((y) =>
        starts(visible.x, visible.width, width).map((x) => {
          const part = { x, y, width: Math.min(span, width - x), height: Math.min(span, height - y) };
          return <Tile key={`${step} ${x} ${y}`} of={props} part={part} step={step} />;
        }),
      )}
    </>
  );
}
