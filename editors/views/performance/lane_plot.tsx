// Draws what is in view of one lane. However many spans there are, it makes a few paths and the labels that fit.
import type { CounterTrack, TimelineSpan } from "../../generated/methods";
import { endOf, heightOf, type Lane, type Stretch } from "./lanes";
import type { TimeAxis } from "./time_axis";

/** In pixels: the narrowest span that is labelled, and the narrowest that is set apart from the next. */
const labelled = 36;
const parted = 3;

/** Bars that stand on `base`. Of those within one pixel, only one that is taller than the others is added. */
function barsOf<T extends Stretch>(stretches: T[], axis: TimeAxis, base: number, tallness: (stretch: T) => number) {
  let path = "";
  let drawnTo = -Infinity;
  let drawnHeight = 0;
  for (const stretch of stretches) {
    const left = Math.floor(Math.max(-1, axis.xOf(stretch.startNs)));
    const end = Math.min(axis.width + 1, axis.xOf(endOf(stretch)));
    if (left > axis.width) break;
    const right = Math.max(left + 1, Math.floor(end));
    const height = tallness(stretch);
    if (end < 0 || (right <= drawnTo && height <= drawnHeight)) continue;
    const width = right - left - (right - left >= parted ? 1 : 0);
    path += `M${left} ${base}v${-height}h${width}v${height}z`;
    [drawnTo, drawnHeight] = [right, height];
  }
  return path;
}

function Samples({ track, axis, height }: { track: CounterTrack; axis: TimeAxis; height: number }) {
  const maximum = track.counter.maximum || 1;
  const tallness = ({ value }: { value: number }) => Math.ceil((Math.max(0, value) / maximum) * (height - 6));
  return (
    <svg aria-hidden="true">
      <path class="samples" d={barsOf(track.samples, axis, height - 1, tallness)} />
    </svg>
  );
}

export function LanePlot({ lane, axis, selected }: { lane: Lane; axis: TimeAxis; selected?: TimelineSpan }) {
  const height = heightOf(lane);
  if (lane.counter) return <Samples track={lane.counter} axis={axis} height={height} />;
  const inView = lane.spans.filter((span) => axis.xOf(endOf(span)) >= 0 && axis.xOf(span.startNs) <= axis.width);
  const isWide = (span: TimelineSpan) => span.timeNs * axis.scale >= labelled;
  const narrow = (estimated: boolean) =>
    inView.filter((span) => !isWide(span) && (span.basis === "estimated") === estimated);
  return (
    <>
      <svg aria-hidden="true">
        <path d={barsOf(narrow(false), axis, height - 3, () => height - 5)} />
        <path class="estimated" d={barsOf(narrow(true), axis, height - 3, () => height - 5)} />
      </svg>
      {inView.filter(isWide).map((span) => (
        <div key={span.path} class={`span ${span.basis}`} data-path={span.path} style={axis.place(span)}>
          <span class="label">{span.label}</span>
        </div>
      ))}
      {selected && inView.includes(selected) && (
        <div class="chosen" data-path={selected.path} style={axis.place(selected)} />
      )}
    </>
  );
}
