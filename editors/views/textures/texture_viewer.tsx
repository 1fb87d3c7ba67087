// The one viewer of images: of an attachment at the selected command, and of any image that is opened.
import { useMemo, useState } from "preact/hooks";
import type { Node, Texture } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { Failure, Link, Notice, Notices, Tool } from "../controls/controls";
import { ImageViewer, type Pixel, type Viewport } from "../controls/image_viewer";
import { Restricted } from "../controls/restricted";
import { SaveBar } from "../controls/save_bar";
import { describeImage, pictureUrl, sentence } from "../controls/wording";
import { useChoices, type Look, type Part } from "./choices";
import { GoToPixel, NonFinite } from "./finding";
import { channelsIn, LookControls } from "./look_controls";
import { OverlayChoice, OverlayLegend } from "./overlays";
import { PartControls, partOf, sizeAt } from "./part_controls";
import { PixelReadout } from "./pixel_values";
import { histogram, PanelToggles, SidePanel } from "./side_panel";
import { stepFor, Tiles } from "./tiles";
import "./textures.css";

/** The side of the largest picture that the backend gives. */
const largest = 1024;
const formats = { png: "PNG, as shown", exr: "OpenEXR", npy: "NumPy", csv: "CSV", bin: "Raw bytes" };

interface Props {
  kind: "Attachment" | "Texture";
  /** Without it, the last contents. */
  at?: string;
  /** An id, or a slot at that node. */
  resource: string;
  /** The part to show first. Each new object drops the user's choice. */
  start?: Partial<Part>;
  /** That of the view which led here, when it is not the image's. */
  viewFormat?: string;
  /** The draw at that node, when `resource` is one of its slots. */
  draw?: Node;
  caption?: string;
}

export function TextureViewer(props: Props) {
  const { replayAllowed } = useHost();
  const query = useQuery("textures/describe", { at: props.at, resource: props.resource });
  const described = useHeld(query.value && !query.busy ? { ...props, texture: query.value } : undefined);
  if (!replayAllowed) return <Restricted />;
  if (query.error !== undefined || !described)
    return (
      <div class="texture-viewer" aria-busy={query.busy}>
        <Failure of={query} />
      </div>
    );
  return <DescribedTexture {...described} stale={query.busy} />;
}

function DescribedTexture(props: Props & { texture: Texture; stale: boolean }) {
  const { kind, at, start, viewFormat, draw, caption, texture, stale } = props;
  const choices = useChoices(kind);
  const [hovered, setHovered] = useState<Pixel>();
  const [revealed, setRevealed] = useState<Pixel>();
  const [saving, setSaving] = useState(false);
  const [showsUndefined, setShowsUndefined] = useState(false);

  // A choice of part holds for as long as the same part of the same image is asked for.
  const asked = useMemo(
    () => ({ ...start }),
    [start, texture.resourceId, texture.mip, texture.layer, texture.aspect, texture.slice],
  );
  const [chosen, setChosen] = useState({ asked, part: asked });
  const wanted = chosen.asked === asked ? chosen.part : asked;
  const { part, aspect } = partOf(texture, wanted);
  const source = { at, resource: texture.resourceId, ...part };
  const size = sizeAt(aspect, part.mip);
  const { width, height } = size;
  const inside = (pixel?: Pixel) => (pixel && pixel[0] < width && pixel[1] < height ? pixel : undefined);
  const [pointed, picked] = [inside(hovered), inside(choices.picked.value)];
  const pinned = choices.pinned.value;
  const goTo = (pixel: Pixel) => {
    choices.picked.value = pixel;
    setRevealed(pixel);
    setHovered(pixel);
  };

  const lookKey = `${texture.resourceId} ${part.aspect}`;
  const look = choices.looks.value[lookKey] ?? {};
  const changeLook = (change: Look) => {
    const looks = choices.looks.value;
    choices.looks.value = { ...looks, [lookKey]: { ...looks[lookKey], ...change } };
  };
  // Depth crowds into a sliver of its range, and stencil into a few small numbers.
  const fits = !look.range && (part.aspect === "depth" || part.aspect === "stencil");
  const counted = fits || aspect.numbers.endsWith("float") || choices.shows(histogram.title);
  // Unless the picture waits for them, they come later than it, which so gets the device first.
  const options = fits ? { progress: "Replaying" } : { delay: 250 };
  const statistics = useQuery("textures/statistics", counted ? { ...source, bins: 128 } : undefined, options);
  const waiting = fits && statistics.busy;
  const shownLook = {
    ...look,
    channels: channelsIn(aspect, look),
    range: look.range ?? (fits ? statistics.value?.fit : undefined) ?? aspect.range,
  };
  const request = useHeld(waiting ? undefined : { ...source, ...shownLook });
  const whole = request && { ...request, whole: true, width: largest, height: largest };
  const overview = useQuery("textures/tile", whole, { progress: "Replaying" });
  const shown = overview.value;
  const busy = stale || waiting || overview.busy;
  const hidden = shown?.source.undefined && !showsUndefined;

  // The draw renders to the slot's own mip, and to the layers or slices of its view.
  const overlay = choices.overlay.value;
  const layer = part.layer - texture.layer + part.slice - texture.slice;
  const overlaid =
    draw && overlay && part.mip === texture.mip && layer >= 0 && layer < (texture.slotLayers ?? 0)
      ? { node: draw.path, overlay, layer, sample: texture.samples > 1 ? part.sample : undefined }
      : undefined;
  const mask = useQuery("overlays/tile", overlaid && { ...overlaid, width: 1, height: 1 }, {
    progress: "Drawing the overlay",
  });
  const drawn = !mask.busy && mask.value?.picture ? mask.value : undefined;

  const layers = (viewport: Viewport) => {
    const all = viewport.place({ x: 0, y: 0, width, height });
    const mark = (name: string, pixel?: Pixel) =>
      pixel && <div class={name} style={viewport.place({ x: pixel[0], y: pixel[1], width: 1, height: 1 })} />;
    return (
      <>
        {hidden && (
          <div class="undefined" style={all}>
            Undefined
          </div>
        )}
        {shown && !hidden && <img alt={kind} class="texels" src={pictureUrl(shown.picture)} style={all} />}
        {shown && request && !hidden && !busy && stepFor(viewport) < shown.step && (
          <Tiles method="textures/tile" params={request} class="texels sharp" {...{ width, height, viewport }} />
        )}
        {overlaid && drawn && (
          <Tiles
            method="overlays/tile"
            params={overlaid}
            class={`overlay ${overlaid.overlay}`}
            width={drawn.width}
            height={drawn.height}
            viewport={viewport}
          />
        )}
        {mark("pinned", pinned?.source.resource === source.resource ? inside(pinned.pixel) : undefined)}
        {mark("picked", picked)}
      </>
    );
  };

  const flip = choices.flipped.value;
  const tools = (
    <>
      {draw && <OverlayChoice value={overlay} onChange={(next) => (choices.overlay.value = next)} />}
      <GoToPixel size={size} onPixel={goTo} />
      <div class="toggles">
        <Tool icon="fold" label="Flip Vertically" pressed={flip} onClick={() => (choices.flipped.value = !flip)} />
        <PanelToggles choices={choices} draw={draw} />
        <Tool icon="save" label="Save As" pressed={saving} onClick={() => setSaving(!saving)} />
      </div>
    </>
  );

  return (
    <div
      class={`texture-viewer ${kind.toLowerCase()}-image${overlaid && mask.value?.picture ? " overlaid" : ""}`}
      aria-busy={busy}
    >
      <div class="texture-tools">
        <PartControls
          {...{ texture, aspect, part }}
          onChange={(change) => setChosen({ asked, part: { ...wanted, ...change } })}
        />
        <LookControls {...{ source, aspect, look }} range={request?.range ?? aspect.range} onChange={changeLook} />
      </div>
      {saving && (
        <SaveBar
          name={texture.resource}
          formats={formats}
          paramsFor={(format) => ({ ...source, ...(format === "png" && { ...shownLook, flip }) })}
          onClose={() => setSaving(false)}
        />
      )}
      <Failure of={overview.error === undefined ? mask : overview} />
      <Notices tone="warning" of={shown?.source.warnings.map(sentence)} />
      {viewFormat && (
        <Notice tone="info">
          The view reads these bits as {viewFormat}. They are shown in the image’s own format.
        </Notice>
      )}
      {mask.value?.unavailable && <Notice tone="info">{mask.value.unavailable}</Notice>}
      <div class="texture-body">
        <div class="texture-picture">
          <ImageViewer
            {...{ width, height, tools }}
            pixel={pointed}
            onPixel={setHovered}
            onPick={(pixel) => (choices.picked.value = pixel)}
            flipped={flip}
            reveal={revealed}
            places={choices.places}
          >
            {layers}
          </ImageViewer>
          <div class="texture-legend" aria-busy={mask.busy || statistics.busy}>
            {overlaid && mask.value?.picture && <OverlayLegend overlay={overlaid.overlay} of={mask.value} />}
            {draw && overlay && !overlaid && <span class="faint">The draw does not render to this part.</span>}
            {statistics.value && !hidden && (
              <NonFinite source={source} statistics={statistics.value} after={picked} onPixel={goTo} />
            )}
            {shown?.source.undefined && (
              <Link onClick={() => setShowsUndefined(!showsUndefined)}>
                {hidden ? "Show what the replay’s memory holds" : "Show as undefined"}
              </Link>
            )}
          </div>
          <div class="readout">
            {pointed ? (
              <PixelReadout source={source} pixel={pointed} />
            ) : (
              <span class="faint">Point at a pixel to see its value.</span>
            )}
            <span class="label faint">{[describeImage(size), caption].filter(Boolean).join(" · ")}</span>
          </div>
        </div>
        <SidePanel {...{ choices, texture, source, statistics, picked, draw }} look={shownLook} />
      </div>
    </div>
  );
}
