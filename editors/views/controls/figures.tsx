// Says how a figure is known, and gives a time with its interval.
import "./figures.css";
import { humanTime } from "./wording";

export type Basis = "measured" | "counted" | "estimated";

const meanings: Record<Basis, string> = {
  measured: "Measured on the device. It varies from run to run.",
  counted: "Counted exactly.",
  estimated: "Estimated from other figures.",
};

/** `short` is its initial alone, for a column's heading. */
export function Mark({ basis, short }: { basis: Basis; short?: boolean }) {
  return (
    <span class={`mark ${basis}`} role="img" aria-label={basis} title={meanings[basis]}>
      {short ? basis.charAt(0).toUpperCase() : basis}
    </span>
  );
}

export interface Timed {
  timeNs: number;
  lowNs?: number;
  highNs?: number;
}

export const intervalOf = ({ lowNs, highNs }: Timed): string | undefined =>
  lowNs === undefined || highNs === undefined ? undefined : `${humanTime(lowNs)} to ${humanTime(highNs)}`;

/** The median, then the farther end of its interval as a share of it; or with `whole`, both ends. */
export function Time({ of, whole }: { of: Timed; whole?: boolean }) {
  const { timeNs, lowNs = timeNs, highNs = timeNs } = of;
  const interval = intervalOf(of);
  const spread = timeNs && Math.max(highNs - timeNs, timeNs - lowNs) / timeNs;
  return (
    <span class="time" title={interval && `The median. Its interval is ${interval}.`}>
      {humanTime(timeNs)}{" "}
      {interval && (
        <span class="spread">{whole ? interval : `${spread > 1 ? "+" : "±"}${Math.ceil(100 * spread)}%`}</span>
      )}
    </span>
  );
}
