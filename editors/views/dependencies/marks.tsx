// The icons and words by which the graph, its side panel and its legend tell things apart.
import type { PassKind, ViewAction, ViewCard, ViewEdgeKind, ViewKind } from "../../generated/methods";
import { Icon } from "../controls/controls";
import { kindIcons } from "../controls/wording";

const passIcons: Record<PassKind, string> = {
  render: `${kindIcons.pass} kind-draw`,
  compute: `${kindIcons.dispatch} kind-dispatch`,
  transfer: `${kindIcons.transfer} kind-transfer`,
};
const icons: Record<ViewKind, string> = { ...kindIcons, repetition: "sync", range: "ellipsis" };

export const KindIcon = ({ of }: { of: { kind: ViewKind; passKind?: PassKind } }) => (
  <Icon name={of.kind === "pass" && of.passKind ? passIcons[of.passKind] : icons[of.kind]} />
);

export const marks = [
  { key: "hazards", icon: "warning tone-error", label: "Has a hazard" },
  { key: "dead", icon: "circle-slash tone-warning", label: "Reaches no output" },
  { key: "mayAccess", icon: "question", label: "May access more than it does" },
  { key: "critical", icon: "flame kind-dispatch", label: "On the critical path" },
] as const;

export const Marks = ({ of }: { of: ViewCard }) => (
  <>
    {marks.map(
      ({ key, icon, label }) =>
        Boolean(of[key]) && (
          <span key={key} class="mark" role="img" aria-label={label} title={label}>
            <Icon name={icon} />
          </span>
        ),
    )}
  </>
);

/** The node of a repetition or a range is only its first pass. */
export const standsForNode = ({ kind }: ViewCard): boolean => kind !== "repetition" && kind !== "range";

export const edgeNames: Record<ViewEdgeKind, string> = { data: "Data flow", order: "Ordering", hazard: "Hazard" };

export const Actions = ({ of }: { of: { actions: ViewAction[]; mayAccess: boolean } }) => (
  <span class="actions">
    {of.actions.map((action) => (
      <span key={action} class={`action ${action}`}>
        {of.mayAccess && (action === "read" || action === "write") && "may "}
        {action === "dontCare" ? "don’t care" : action}
      </span>
    ))}
  </span>
);

/** The names whose values are true, for `class`. */
export const classes = (always: string, flags: Record<string, unknown>): string =>
  [always, ...Object.keys(flags).filter((name) => flags[name])].join(" ");
