// The mark on a row or a graph node that has insights. It opens their details.
import type { InsightSeverity } from "../../generated/methods";
import type { Subject } from "../client/insights";
import { useSession } from "../client/session";
import { Icon } from "../controls/controls";
import { grouped } from "../controls/wording";
import "./insights.css";
import { countedInsights, severityTones } from "./wording";

interface Props {
  label: string;
  /** It is in a list that the keyboard walks by other means, so Tab passes it by. */
  inRow?: boolean;
}

type Mark = { count: number; severity: InsightSeverity };

export function InsightButton({ mark, label, only, inRow }: Props & Subject & { mark: Mark }) {
  const { details } = useSession().insights;
  const title = `Show ${countedInsights(mark.count)}`;
  return (
    <button
      class={`insight-button ${mark.severity}`}
      title={title}
      aria-label={title}
      aria-haspopup="dialog"
      tabIndex={inRow ? -1 : undefined}
      onDblClick={(event) => event.stopPropagation()}
      onClick={(event) => {
        event.stopPropagation();
        details.value = { label, only, anchor: event.currentTarget.getBoundingClientRect() };
      }}
    >
      <Icon name={`${mark.severity === "error" ? "error" : "lightbulb"} tone-${severityTones[mark.severity]}`} />
      {grouped(mark.count)}
    </button>
  );
}

export function NodeInsights({ path, ...props }: Props & { path: string }) {
  const mark = useSession().insights.nodes.value.get(path);
  return mark ? <InsightButton {...props} mark={mark} only={{ under: path }} /> : null;
}

export function ResourceInsights({ id, ...props }: Props & { id: string }) {
  const mark = useSession().insights.resources.value.get(id);
  return mark ? <InsightButton {...props} mark={mark} only={{ resource: id }} /> : null;
}
