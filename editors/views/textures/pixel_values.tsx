// The exact values of a pixel: in a line for the one under the pointer, and in a table beside one to compare it with.
import type { TexelValue } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Failure, NodeLink } from "../controls/controls";
import type { Pixel } from "../controls/image_viewer";
import type { Pinned, Source } from "./choices";

type Value = number | string;

/** A 32-bit float gets the fewest digits that tell it from its neighbours. */
export function valueText(value: Value | undefined): string {
  if (Object.is(value, -0)) return "-0";
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value ?? "");
  for (let digits = 7; digits < 9; ++digits) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === Math.fround(value)) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/** A large integer comes as its digits. */
function difference(from: Value, to: Value): string {
  const whole = [from, to].every((each) => /^-?\d+$/.test(String(each)));
  return whole ? String(BigInt(to) - BigInt(from)) : valueText(Number(to) - Number(from));
}

export function PixelReadout({ source, pixel }: { source: Source; pixel: Pixel }) {
  const { value, error, busy } = useQuery("textures/texel", { ...source, pixel }, { delay: 40 });
  return (
    <output class="pixel" aria-label="Pixel" aria-busy={busy}>
      <span>{pixel.join(", ")}</span>
      {value?.source.undefined && <span class="value tone-warning">undefined</span>}
      {value?.channels.map((channel, index) => (
        <span key={channel} class="value">
          <span class="faint">{channel}</span> {valueText(value.values[index])}
        </span>
      ))}
      <span class="value faint">{error ?? value?.hex}</span>
    </output>
  );
}

function Samples({ of: { channels, samples } }: { of: TexelValue }) {
  return (
    <table class="texture-values" aria-label="Every Sample">
      <tr>
        <th>Sample</th>
        {channels.map((channel) => (
          <th key={channel}>{channel}</th>
        ))}
      </tr>
      {samples?.map((values, sample) => (
        <tr key={sample}>
          <th>{sample}</th>
          {values.map((value, index) => (
            <td key={index}>{valueText(value)}</td>
          ))}
        </tr>
      ))}
    </table>
  );
}

/** Says how the pinned pixel's source is another than the one shown. */
function PinnedSource({ pinned, shown }: { pinned: Pinned; shown: Source }) {
  const { source } = pinned;
  const parts = (["mip", "layer", "aspect", "slice", "sample"] as const).filter((key) => source[key] !== shown[key]);
  if (parts.length === 0 && source.resource === shown.resource && source.at === shown.at) return null;
  return (
    <p class="faint">
      Pinned in {[pinned.name, ...parts.map((key) => `${key} ${source[key]}`)].join(", ")}
      {source.at && source.at !== shown.at && (
        <>
          , after <NodeLink path={source.at} />
        </>
      )}
    </p>
  );
}

export function PixelValues({ source, pixel, pinned }: { source: Source; pixel: Pixel; pinned?: Pinned }) {
  const query = useQuery("textures/texel", { ...source, pixel });
  const other = useQuery("textures/texel", pinned && { ...pinned.source, pixel: pinned.pixel });
  const texel = query.value;
  if (!texel) return <Failure of={query} />;
  const valueOf = (of: TexelValue | undefined, channel: string) =>
    of?.source.undefined ? "undefined" : of?.values[of.channels.indexOf(channel)];
  const comparable = !texel.source.undefined && !other.value?.source.undefined;
  return (
    <div aria-busy={query.busy || other.busy}>
      <table class="texture-values value" aria-label="Values">
        <tr>
          <th />
          {pinned && <th>Pinned {pinned.pixel.join(", ")}</th>}
          <th>{pixel.join(", ")}</th>
          {pinned && <th>Difference</th>}
        </tr>
        {texel.channels.map((channel) => {
          const [from, to] = [valueOf(other.value, channel), valueOf(texel, channel)];
          return (
            <tr key={channel}>
              <th>{channel}</th>
              {pinned && <td>{valueText(from)}</td>}
              <td>{valueText(to)}</td>
              {pinned && <td>{comparable && from !== undefined && to !== undefined && difference(from, to)}</td>}
            </tr>
          );
        })}
      </table>
      <Failure of={other} />
      {pinned && <PinnedSource pinned={pinned} shown={source} />}
      {!texel.source.undefined && <p class="hex faint">{texel.hex}</p>}
      {texel.samples && !texel.source.undefined && <Samples of={texel} />}
    </div>
  );
}
