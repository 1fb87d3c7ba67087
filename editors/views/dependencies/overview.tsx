// The side panel while nothing is selected: what deserves a look, and the legend.
import type { DependencyView } from "../../generated/methods";
import { Icon, Link } from "../controls/controls";
import { counted, grouped, sentence } from "../controls/wording";
import type { Graph } from "./graph";
import { edgeNames, KindIcon, marks } from "./marks";

const strokes = {
  data: edgeNames.data,
  "data history": "Data from an earlier frame",
  "data may": "May access",
  order: `${edgeNames.order}, with no data`,
  hazard: `${edgeNames.hazard}: not synchronised`,
};
const passKinds = { render: "Render pass", compute: "Compute pass", transfer: "Transfer pass" } as const;
const mostListed = 8;

/** A sample of an edge with these classes. */
export const Stroke = ({ kind, label }: { kind: string; label?: string }) => (
  <svg class={`sample edge ${kind}`} width="16" height="16" role="img" aria-label={label} aria-hidden={!label}>
    <path class="stroke" d="M0,8H16" />
  </svg>
);

export const countOf = ({ passes, totalPasses }: DependencyView): string =>
  `${passes < totalPasses ? `${grouped(passes)} of ` : ""}${counted(totalPasses, "pass", "passes")}`;

export function Overview({ graph, view }: { graph: Graph; view: DependencyView }) {
  const marked = (title: string, key: "hazards" | "dead") => {
    const cards = view.cards.filter((card) => card[key]);
    if (cards.length === 0) return null;
    return (
      <section aria-label={title}>
        <h3>{title}</h3>
        <ul>
          {cards.slice(0, mostListed).map((card) => (
            <li key={card.id} class="line">
              <Icon name={marks.find((mark) => mark.key === key)?.icon ?? ""} />
              <Link onClick={() => graph.reveal(card.id)}>{card.label}</Link>
            </li>
          ))}
        </ul>
        {cards.length > mostListed && <p class="faint">And {grouped(cards.length - mostListed)} more.</p>}
      </section>
    );
  };
  const profiled = view.cards.some((card) => card.critical);
  return (
    <>
      <header>
        <h2>
          {countOf(view)}, {view.hazards === 0 ? "no" : grouped(view.hazards)}{" "}
          {view.hazards === 1 ? "hazard" : "hazards"}
        </h2>
        <p class="faint">Select a pass, a resource or an edge to see what feeds it, and what it feeds.</p>
      </header>
      {view.notes.map((note) => (
        <p key={note}>{sentence(note)}</p>
      ))}
      {marked("Hazards", "hazards")}
      {marked("Reach no output", "dead")}
      <section class="legend" aria-label="Legend">
        <h3>Legend</h3>
        <ul>
          {(Object.keys(passKinds) as (keyof typeof passKinds)[]).map((passKind) => (
            <li key={passKind} class="line">
              <KindIcon of={{ kind: "pass", passKind }} /> {passKinds[passKind]}
            </li>
          ))}
          <li class="line">
            <Icon name="chevron-right" /> A closed fold of passes
          </li>
        </ul>
        <ul>
          {Object.entries(strokes).map(([kind, label]) => (
            <li key={kind} class="line">
              <Stroke kind={kind} /> {label}
            </li>
          ))}
        </ul>
        <ul>
          {marks.map(
            ({ key, icon, label }) =>
              (key !== "critical" || profiled) && (
                <li key={key} class="line">
                  <Icon name={icon} /> {label}
                </li>
              ),
          )}
          <li class="line">
            <Icon name="lightbulb tone-warning" /> Has insights; a click shows them
          </li>
        </ul>
      </section>
    </>
  );
}
