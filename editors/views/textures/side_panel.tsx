// What stands beside the picture: the histogram, the picked pixel, and the panels that other views add.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Node, Texture, TextureStatistics } from "../../generated/methods";
import type { Query } from "../client/query";
import { Failure, Link, Spinner, Tool } from "../controls/controls";
import type { Pixel } from "../controls/image_viewer";
import { DebugWriterLink } from "../origin/debug_writer";
import { whyThisValue } from "../origin/origin_panel";
import { DebugLink } from "../resource/open_link";
import { drawPanels, pixelPanels } from "./additions";
import type { Choices, Look, Source } from "./choices";
import { Histogram } from "./histogram";
import { PixelValues } from "./pixel_values";

export const histogram = { title: "Histogram", icon: "graph" };

export function PanelToggles({ choices, draw }: { choices: Choices; draw?: Node }) {
  return (
    <>
      {[histogram, ...pixelPanels, ...(draw ? drawPanels : [])].map(({ title, icon }) => (
        <Tool
          key={title}
          icon={icon}
          label={title}
          pressed={choices.shows(title)}
          onClick={() => choices.toggle(title)}
        />
      ))}
    </>
  );
}

interface SectionProps {
  title: string;
  onClose: () => void;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

function Section({ title, onClose, tools, children }: SectionProps) {
  return (
    <section aria-label={title}>
      <header class="line">
        <h2 class="label">{title}</h2>
        {tools}
        <Tool icon="close" label={`Close ${title}`} onClick={onClose} />
      </header>
      {children}
    </section>
  );
}

interface Props {
  choices: Choices;
  texture: Texture;
  source: Source;
  look: Look & { channels: string; range: number[] };
  statistics: Query<TextureStatistics>;
  /** It is inside the image. */
  picked?: Pixel;
  draw?: Node;
}

export function SidePanel({ choices, texture, source, look, statistics, picked, draw }: Props) {
  const { at, resource, mip, aspect } = source;
  const pinned = choices.pinned.value;
  // The panel that was turned on last comes first, where it is seen.
  const titles = [...choices.panels.value].reverse();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current?.scrollTo({ top: 0 }), [titles[0]]);
  const pin = (pixel: Pixel) => (choices.pinned.value = pinned ? undefined : { source, name: texture.resource, pixel });
  const plane = texture.dimensions === 3 ? { slice: source.slice } : { layer: source.layer };
  const sample = texture.samples > 1 ? source.sample : undefined;
  const place = { at, resource, mip, ...plane, sample, aspect };
  const contentsOf = (title: string): ComponentChildren => {
    const OfPixel = pixelPanels.find((each) => each.title === title)?.Panel;
    if (OfPixel && !picked) return <p class="faint">Click a pixel, or type its coordinates.</p>;
    if (OfPixel && picked) return <OfPixel {...place} pixel={picked} />;
    const OfDraw = drawPanels.find((each) => each.title === title)?.Panel;
    if (OfDraw) return draw && <OfDraw draw={draw} />;
    if (statistics.value) return <Histogram of={statistics.value} shown={look.channels} range={look.range} />;
    return statistics.error ? <Failure of={statistics} /> : <Spinner />;
  };
  const sections = [
    picked && (
      <Section
        key="picked"
        title="Picked Pixel"
        onClose={() => (choices.picked.value = choices.pinned.value = undefined)}
        tools={<Tool icon="pin" label="Pin to Compare" pressed={pinned !== undefined} onClick={() => pin(picked)} />}
      >
        <PixelValues source={source} pixel={picked} pinned={pinned} />
        <div class="line pixel-actions">
          {pixelPanels.map(({ title }) => (
            <Link key={title} onClick={() => choices.show(title)}>
              {title}
            </Link>
          ))}
          {draw ? (
            <DebugLink of={{ node: draw.path, pixel: picked, sample }} label="Debug Pixel" />
          ) : (
            <DebugWriterLink
              key={JSON.stringify([source, picked])}
              place={{ ...source, sample, pixel: picked }}
              onNone={() => choices.show(whyThisValue)}
            />
          )}
        </div>
      </Section>
    ),
    ...titles.map((title) => {
      const contents = contentsOf(title);
      return (
        contents && (
          <Section key={title} title={title} onClose={() => choices.toggle(title)}>
            {contents}
          </Section>
        )
      );
    }),
  ].filter(Boolean);
  return sections.length > 0 ? (
    <div class="texture-side" ref={element}>
      {sections}
    </div>
  ) : null;
}
