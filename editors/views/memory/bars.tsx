// The totals as three bars, whose segments are the largest resources. A click filters.
import type { MemoryShare, MemoryTotals } from "../../generated/methods";
import { counted, humanBytes } from "../controls/wording";
import { type Narrowing } from "./parts";

interface Props {
  totals: MemoryTotals;
  narrowing: Narrowing;
  /** Adds a filter, or takes it off if it is on. */
  toggle: (narrowing: Narrowing, label: string) => void;
}

const bars = [
  ["Type", "byType", "type"],
  ["Memory", "byMemoryKind", "memoryKind"],
  ["Use", "byUse", "used"],
] as const;

const colourOf = (share: MemoryShare) => share.type ?? share.memoryKind ?? (share.used ? "used" : "unused");

export function Bars({ totals, narrowing, toggle }: Props) {
  return (
    <div class="bars">
      {bars.map(([title, list, field]) => {
        const choose = (share: MemoryShare) => toggle({ [field]: share[field] }, share.label);
        const isChosen = (share: MemoryShare) => narrowing[field] === share[field];
        const segmentsOf = (share: MemoryShare) => {
          const named = share.segments.filter(({ bytes }) => bytes >= totals.resources.bytes / 200);
          const rest = named.reduce((left, { bytes }) => left - bytes, share.bytes);
          const dimmed = narrowing[field] !== undefined && !isChosen(share);
          return (
            <div key={share.label} class={colourOf(share)} data-dimmed={dimmed} style={{ flexGrow: share.bytes }}>
              {named.map(({ id, name, bytes }) => (
                <button
                  key={id}
                  class="block"
                  tabIndex={-1}
                  title={`${name}: ${humanBytes(bytes)}`}
                  aria-pressed={narrowing.resource === id}
                  style={{ flexGrow: bytes }}
                  onClick={() => toggle({ resource: id }, name)}
                >
                  <span class="label">{name}</span>
                </button>
              ))}
              {rest > 0 && (
                <button
                  class="block rest"
                  tabIndex={-1}
                  title={`${share.label}, ${counted(share.count - named.length, "smaller resource")}: ${humanBytes(rest)}`}
                  style={{ flexGrow: rest }}
                  onClick={() => choose(share)}
                />
              )}
            </div>
          );
        };
        return (
          <section key={title} aria-label={`By ${title.toLowerCase()}`}>
            <h2>{title}</h2>
            <div class="shares">{totals[list].filter((share) => share.bytes > 0).map(segmentsOf)}</div>
            <div class="legend">
              {totals[list].map((share) => (
                <button
                  key={share.label}
                  class="tool"
                  title={counted(share.count, "resource")}
                  disabled={share.count === 0}
                  aria-pressed={isChosen(share)}
                  onClick={() => choose(share)}
                >
                  <span class={`dot ${colourOf(share)}`} />
                  {share.label} <span class="faint">{humanBytes(share.bytes)}</span>
                </button>
              ))}
            </div>
          </section>
        );
      })}
    </div>
  );
}
