// A heat map's legend: its histogram in the map's colours, with two handles that set their range.
import type { HeatMap, HeatMetric } from "../../generated/methods";
import { Link } from "../controls/controls";
import { Mark } from "../controls/figures";
import { grouped, percentage } from "../controls/wording";

export const valueText = (metric: HeatMetric, value: number): string =>
  metric === "divergence" ? percentage(value) : grouped(value < 100 ? Number(value.toFixed(1)) : Math.round(value));

interface Props {
  map: HeatMap;
  /** The user's own, which may be ahead of the map's. */
  range?: number[];
  onRange: (range: number[] | undefined) => void;
}

export function HeatScale({ map, range, onRange }: Props) {
  const { metric, colors, histogram } = map;
  const { low: min, binWidth, counts } = histogram;
  const ids = metric === "drawId";
  const step = metric === "divergence" ? binWidth : 1;
  // A whole number stands at the middle of its share of a bar.
  const inset = metric === "divergence" ? 0 : 0.5;
  const span = binWidth * counts.length;
  const max = min + span - 2 * inset;
  const along = (value: number) => `${(100 * (value - min + inset)) / span}%`;
  const [low = min, high = max] = range ?? map.range;
  const text = (value: number) => valueText(metric, value);

  const tallest = Math.max(...counts);
  const bars = counts.map((count, index) => {
    const from = min + index * binWidth;
    const to = from + binWidth - 2 * inset;
    const heat = Math.min(1, Math.max(0, ((from + to) / 2 - low) / (high - low)));
    const color = colors[ids ? (from - 1 + colors.length) % colors.length : Math.round(heat * (colors.length - 1))];
    const end = index === counts.length - 1 ? Math.max(to, map.greatest) : to;
    const title = `${text(from)}${end > from ? ` to ${text(end)}` : ""}: ${grouped(count)} ${map.per}s`;
    // By the root, so that a few hot pixels show beside many cold ones.
    const height = count && `max(2px, ${100 * Math.sqrt(count / tallest)}%)`;
    return <div key={index} title={title} style={{ height, background: color }} />;
  });

  const handle = (label: string, value: number, set: (value: number) => number[]) => (
    <input
      type="range"
      aria-label={label}
      aria-valuetext={`${text(value)} ${map.unit}`}
      {...{ min, max, step, value }}
      style={{ left: `calc(${along(min)} - 5px)`, right: `calc(${along(min)} - 5px)` }}
      onInput={({ currentTarget }) => onRange(set(currentTarget.valueAsNumber))}
    />
  );
  return (
    <figure class="heat-scale" aria-label="Histogram">
      <div class="plot">
        <div class="bars">{bars}</div>
        {!ids && (
          <>
            <div
              class="ramp"
              style={{
                background: `linear-gradient(to right, ${colors
                  .map((color, index) => `${color} ${along(low + ((high - low) * index) / (colors.length - 1))}`)
                  .join()})`,
              }}
            />
            {handle("Coldest", low, (value) => [Math.min(value, high - step), high])}
            {handle("Hottest", high, (value) => [low, Math.max(value, low + step)])}
          </>
        )}
      </div>
      <figcaption>
        <span class="line">
          <span class="span">
            {ids ? `By ${map.unit}, #${map.least} to #${map.greatest}` : `${text(low)} to ${text(high)} ${map.unit}`}
          </span>
          <Mark basis={map.basis} />
          {range && <Link onClick={() => onRange(undefined)}>Reset</Link>}
        </span>
        {!ids && (
          <span class="faint">
            Least {text(map.least)} · mean {text(map.mean)} · greatest {text(map.greatest)}
          </span>
        )}
      </figcaption>
    </figure>
  );
}
