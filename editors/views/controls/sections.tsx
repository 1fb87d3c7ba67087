// A view's own tabs, and their panels. A panel is kept once seen.
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { ShownContext } from "../client/edits";
import { Icon } from "./controls";

interface Props<Name extends string> {
  /** In the order of the tabs. */
  sections: Record<Name, { icon: string }>;
  counts?: Partial<Record<Name, number>>;
  chosen: Name;
  onChoose: (name: Name) => void;
  /** Whether the view itself is shown. */
  active: boolean;
  children: (name: Name, active: boolean) => ComponentChildren;
}

export function Sections<Name extends string>({ sections, counts, chosen, onChoose, active, children }: Props<Name>) {
  const names = Object.keys(sections) as Name[];
  const visited = useRef(new Set<Name>()).current.add(chosen);
  return (
    <>
      <div class="sections" role="tablist" aria-label="Sections">
        {names.map((name) => (
          <button key={name} role="tab" aria-selected={name === chosen} onClick={() => onChoose(name)}>
            <Icon name={sections[name].icon} />
            {name}
            {!!counts?.[name] && <span class="count">{counts[name]}</span>}
          </button>
        ))}
      </div>
      {names
        .filter((name) => visited.has(name))
        .map((name) => {
          const shown = active && name === chosen;
          return (
            <div key={name} class="section" role="tabpanel" aria-label={name} hidden={name !== chosen}>
              <ShownContext.Provider value={shown}>{children(name, shown)}</ShownContext.Provider>
            </div>
          );
        })}
    </>
  );
}
