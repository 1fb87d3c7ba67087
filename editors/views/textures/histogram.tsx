// How each channel's values are spread, with the range that the picture shows.
import type { TextureStatistics } from "../../generated/methods";
import { valueText } from "./pixel_values";

const brief = (value?: number) => (value === undefined ? "" : valueText(Number(value.toPrecision(5))));

export function Histogram({ of, shown, range }: { of: TextureStatistics; shown: string; range: number[] }) {
  if (of.source.undefined) return <p class="faint">The contents are undefined.</p>;
  const channels = of.channels.filter(({ name }) => shown.includes(name));
  const bins = of.channels[0]?.histogram.length ?? 1;
  // A background would flatten every other bin on a linear scale.
  const most = Math.log1p(Math.max(1, ...channels.flatMap(({ histogram }) => histogram)));
  const outline = (counts: number[]) => counts.map((count) => `V${1 - Math.log1p(count) / most}h1`).join("");
  const [low = 0, high = 1] = of.range;
  const ends = range.map((value) => Math.min(bins, Math.max(0, (bins * (value - low)) / (high - low || 1))));
  return (
    <>
      <svg
        class="texture-histogram"
        role="img"
        aria-label="Texels by value, on a logarithmic scale"
        viewBox={`0 0 ${bins} 1`}
        preserveAspectRatio="none"
      >
        <rect x={Math.min(...ends)} width={Math.max(...ends) - Math.min(...ends)} height={1} />
        {channels.map(({ name, histogram }) => (
          <path key={name} class={`channel-${name}`} d={`M0 1${outline(histogram)}V1`} />
        ))}
      </svg>
      <div class="line ends faint">
        <span>{brief(low)}</span>
        <span>logarithmic counts</span>
        <span>{brief(high)}</span>
      </div>
      <table class="texture-values">
        <tr>
          <th />
          <th>Least</th>
          <th>Mean</th>
          <th>Greatest</th>
        </tr>
        {of.channels.map(({ name, minimum, mean, maximum }) => (
          <tr key={name}>
            <th class={`channel-${name}`}>{name}</th>
            <td>{valueText(minimum)}</td>
            <td>{brief(mean)}</td>
            <td>{valueText(maximum)}</td>
          </tr>
        ))}
      </table>
    </>
  );
}
