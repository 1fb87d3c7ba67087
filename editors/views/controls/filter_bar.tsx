// A filter's text, and whether all of its terms must be found or any.
import type { ComponentChildren } from "preact";
import type { FilterMatch } from "../../generated/methods";
import { Icon, Tool } from "./controls";

export interface Filter {
  filter: string;
  match: FilterMatch;
}

interface Props<F> {
  /** Tells it from another that is in sight. */
  label?: string;
  /** For a filter that does not take the navigator's syntax. */
  placeholder?: string;
  /** Without `match`, all terms must be found, and there is no toggle. */
  value: F;
  onChange: (value: F) => void;
  /** The user has left the text for the results. */
  onLeave: () => void;
  /** The view's own toggles. */
  children?: ComponentChildren;
}

export function FilterBar<F extends Partial<Filter>>({
  label = "Filter",
  placeholder = 'Filter (e.g. text, "a phrase", -exclude)',
  value,
  onChange,
  onLeave,
  children,
}: Props<F>) {
  return (
    <div class="filter-bar">
      <input
        aria-label={label}
        placeholder={placeholder}
        spellcheck={false}
        value={value.filter}
        onInput={(event) => onChange({ ...value, filter: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key === "Escape") onChange({ ...value, filter: "" });
          if (event.key === "ArrowDown" || event.key === "Enter") onLeave();
        }}
      />
      {value.match && (
        <Tool
          icon="combine"
          label="Match Any Term"
          pressed={value.match === "any"}
          onClick={() => onChange({ ...value, match: value.match === "any" ? "all" : "any" })}
        />
      )}
      {children}
    </div>
  );
}

/** A filter beside the typed one. */
export const FilterChip = ({ label, onRemove }: { label: string; onRemove: () => void }) => (
  <button class="tool chip" aria-label={`Remove Filter ${label}`} onClick={onRemove}>
    <span class="label">{label}</span>
    <Icon name="close" />
  </button>
);
