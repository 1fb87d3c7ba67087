// One line's figures, and its cost by kind of instruction and by type of data.
import type { CostPart, LineCost } from "../../../generated/methods";
import { Mark } from "../../controls/figures";
import { grouped, humanTime, percentage } from "../../controls/wording";
import { divergenceOf, inWords } from "./wording";

function Parts({ title, all }: { title: string; all: CostPart[] }) {
  // Those that cost nothing are named only when there are no others.
  const parts = all.filter(({ share }) => share > 0 || all[0]?.share === 0);
  const describe = ({ name, instructions }: CostPart) => `${inWords(name)}: ${grouped(instructions)} instructions`;
  return (
    <div class="parts" role="group" aria-label={title}>
      <span class="faint">{title}</span>
      <div class="stack" aria-hidden="true">
        {parts.map((part) => (
          <span key={part.name} title={describe(part)} style={{ flexGrow: part.share }} />
        ))}
      </div>
      <div class="legend">
        {parts.map((part) => (
          <span key={part.name} title={describe(part)}>
            {inWords(part.name)} <span class="faint">{percentage(part.share)}</span>
          </span>
        ))}
      </div>
    </div>
  );
}

export function Breakdown({ line, cost }: { line?: number; cost?: LineCost }) {
  if (!cost?.executions)
    return (
      <section class="breakdown faint" aria-label="Breakdown">
        {line === undefined
          ? "Select a line to see what its cost is made of."
          : `Line ${line} ${cost ? "never ran" : "has no instructions"}.`}
      </section>
    );
  const inclusive = percentage(cost.inclusiveShare);
  return (
    <section class="breakdown" aria-label="Breakdown">
      <div class="figures">
        <b>Line {cost.line}</b>
        <span class="line">
          {percentage(cost.share)}
          {cost.timeNs !== undefined && `, ${humanTime(cost.timeNs)}`}
          {inclusive !== percentage(cost.share) && `; ${inclusive} with its calls`} <Mark basis="estimated" />
        </span>
        <span class="line">
          {grouped(cost.executions)} executions, {grouped(cost.instructions)} instructions
          {cost.divergence !== undefined && `, ${divergenceOf(cost)} divergence`} <Mark basis="counted" />
        </span>
      </div>
      <Parts title="By kind" all={cost.kinds} />
      <Parts title="By data type" all={cost.dataTypes} />
    </section>
  );
}
