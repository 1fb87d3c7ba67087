// The Performance tab: the profile's state, and one section at a time.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Section, Target, ViewProps } from "../client/tabs";
import { Icon } from "../controls/controls";
import "./performance.css";
import { sections } from "./sections";

const names = Object.keys(sections) as Section[];

export function PerformanceView({ target, active }: ViewProps) {
  const [section, setSection] = useState<Section>(target?.section ?? names[0] ?? "Timeline");
  const [targets, setTargets] = useState<Partial<Record<Section, Target>>>({ [section]: target });
  const visited = useRef(new Set<Section>()).current.add(section);
  useLayoutEffect(() => {
    const wanted = target?.section ?? section;
    if (!target || !names.includes(wanted)) return;
    setSection(wanted);
    setTargets((known) => ({ ...known, [wanted]: target }));
  }, [target]);

  return (
    <div class="performance">
      <div class="sections" role="tablist" aria-label="Sections">
        {names.map((name) => (
          <button key={name} role="tab" aria-selected={name === section} onClick={() => setSection(name)}>
            <Icon name={sections[name]?.icon ?? ""} />
            {name}
          </button>
        ))}
      </div>
      {names.map((name) => {
        const entry = sections[name];
        if (!entry || !visited.has(name)) return null;
        return (
          <div key={name} class="section" role="tabpanel" aria-label={name} hidden={name !== section}>
            <entry.View target={targets[name]} active={active && name === section} />
          </div>
        );
      })}
    </div>
  );
}
