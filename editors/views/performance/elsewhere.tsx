// Links from a pass, a command or a pipeline to what the other sections say of it.
import { useTabs, type Section, type Target } from "../client/tabs";
import { Link } from "../controls/controls";

export function Elsewhere({ sections, target }: { sections: Section[]; target: Target }) {
  const tabs = useTabs();
  return (
    <span class="line elsewhere">
      <span class="faint">Reveal in</span>
      {sections.map((section) => (
        <Link key={section} onClick={() => tabs.open("Performance", { ...target, section })}>
          {section}
        </Link>
      ))}
    </span>
  );
}
