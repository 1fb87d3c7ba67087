// One attachment as it is after a command, with the exact value of the pixel under the pointer.
import { useState } from "preact/hooks";
import type { Attachment, ImageLayout } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Failure, Notice } from "../controls/controls";
import { ImageViewer, type Pixel, type Viewport } from "../controls/image_viewer";
import { describeImage, pictureUrl, shortNumber, sentence } from "../controls/wording";
import { RangeControl } from "./range_control";

/** The side of the largest picture that the backend gives. */
const largest = 2048;
/** Tiles start on this grid, so that a small pan asks for nothing new. */
const grid = 256;

interface Source {
  at: string;
  resource: string;
}

interface TileProps {
  source: Source;
  image: ImageLayout;
  /** The whole picture's, so that the two match. */
  range: number[];
  viewport: Viewport;
}

/** Covers the part in view with one pixel a texel, once the whole image's reduced picture is being magnified. */
function SharpTile({ source, image, range, viewport }: TileProps) {
  const span = (start: number, length: number, limit: number) => {
    const from = Math.max(0, Math.floor(start / grid) * grid);
    return [from, Math.min(largest, limit - from, Math.ceil((start + length - from) / grid) * grid)] as const;
  };
  const [x, width] = span(viewport.visible.x, viewport.visible.width, image.width);
  const [y, height] = span(viewport.visible.y, viewport.visible.height, image.height);
  const needed = viewport.scale * Math.max(image.width, image.height) > largest && width > 0 && height > 0;
  const tile = useQuery("attachments/tile", needed ? { ...source, range, pixel: [x, y], width, height } : undefined, {
    delay: 150,
  });
  if (!tile.value || tile.busy) return null;
  return <img alt="" src={pictureUrl(tile.value.picture)} style={viewport.place({ x, y, width, height })} />;
}

const channelText = (value: number | string) => (typeof value === "number" ? shortNumber(value) : value);

function PixelReadout({ source, pixel }: { source: Source; pixel: Pixel }) {
  const { value, error, busy } = useQuery("attachments/pixel", { ...source, pixel }, { delay: 40 });
  return (
    <output class="pixel" aria-label="Pixel" aria-busy={busy}>
      <span>{pixel.join(", ")}</span>
      {value?.channels.map((channel, index) => (
        <span key={channel} class="value">
          <span class="faint">{channel}</span> {channelText(value.values[index] ?? "")}
        </span>
      ))}
      <span class="value faint">{error ?? value?.hex}</span>
    </output>
  );
}

export function AttachmentImage({ at, attachment }: { at: string; attachment: Attachment }) {
  const source = { at, resource: attachment.slot };
  // Each image keeps its own range while the position moves.
  const [ranges, setRanges] = useState<Record<string, number[] | undefined>>({});
  const rangeKey = `${attachment.resourceId} ${attachment.slot}`;
  const range = ranges[rangeKey];
  const params = { ...source, range, maxWidth: largest, maxHeight: largest };
  const query = useQuery("attachments/thumbnail", params, { progress: "Replaying" });
  const [pixel, setPixel] = useState<Pixel>();
  const shown = query.value;
  const { width, height } = shown?.source.image ?? attachment.image;
  const inside = pixel && pixel[0] < attachment.image.width && pixel[1] < attachment.image.height;
  const shownRange = range ?? shown?.range;
  const rangeControl = shownRange && (
    <RangeControl
      key={rangeKey}
      range={shownRange}
      chosen={range !== undefined}
      onChange={(chosen) => setRanges({ ...ranges, [rangeKey]: chosen })}
    />
  );
  return (
    <div class="attachment-image" aria-busy={query.busy}>
      <Failure of={query} />
      {shown?.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {sentence(warning)}
        </Notice>
      ))}
      <ImageViewer width={width} height={height} pixel={pixel} onPixel={setPixel} tools={rangeControl}>
        {(viewport) =>
          shown && (
            <>
              <img
                alt="Attachment"
                src={pictureUrl(shown.picture)}
                style={viewport.place({ x: 0, y: 0, width, height })}
              />
              {shown.picture.width < width || shown.picture.height < height ? (
                <SharpTile source={source} image={attachment.image} range={shown.range} viewport={viewport} />
              ) : null}
            </>
          )
        }
      </ImageViewer>
      <div class="readout">
        {inside ? (
          <PixelReadout source={source} pixel={pixel} />
        ) : (
          <span class="faint">Point at a pixel to see its value.</span>
        )}
        <span class="label faint">
          {describeImage(attachment.image)}
          {attachment.subresource && ` · ${attachment.subresource}`}
          {attachment.samples > 1 && ` · ${attachment.samples} samples, resolved`} · {attachment.loadOp} →{" "}
          {attachment.storeOp}
        </span>
      </div>
    </div>
  );
}
