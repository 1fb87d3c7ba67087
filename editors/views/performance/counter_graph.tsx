// One counter as a bar for each row of the table, in the table's order.
import type { CounterColumn, CounterRow } from "../../generated/methods";
import { useSession } from "../client/session";
import { Mark } from "../controls/figures";
import { Select } from "../controls/select";
import { grouped } from "../controls/wording";
import { amount } from "./amounts";

interface Props {
  columns: CounterColumn[];
  /** An index into `columns`. */
  shown: number;
  onShow: (id: string) => void;
  /** The rows from `first` on, out of `total`. */
  rows: CounterRow[];
  first: number;
  total: number;
}

export function CounterGraph({ columns, shown, onShow, rows, first, total }: Props) {
  const session = useSession();
  const position = session.position.value?.node?.path;
  const counter = columns[shown];
  if (!counter) return null;
  const { unit, maximum, sum } = counter;
  return (
    <figure class="counter-graph" aria-label="Bar Graph">
      <figcaption class="line">
        <Select
          label="Counter in the Graph"
          value={counter.id}
          options={columns.map(({ id, label, maximum }) => [id, label, maximum === undefined] as const)}
          onChange={onShow}
        />
        <Mark basis={counter.basis} />
        <span class="faint label">
          at most {amount(maximum, unit)}
          {sum !== undefined && ` · ${amount(sum, unit)} in all`}
          {rows.length < total &&
            ` · rows ${grouped(first + 1)} to ${grouped(first + rows.length)} of ${grouped(total)}`}
        </span>
      </figcaption>
      <div class="bars" aria-hidden="true">
        {rows.map(({ path, label, kind, cells }) => {
          const value = cells[shown]?.value;
          return (
            <div
              key={path}
              class={`colour-${kind}`}
              title={`${label}: ${amount(value, unit)}`}
              aria-current={path === position}
              onClick={() => session.goTo(path)}
            >
              {!!value && <span style={{ height: `${(100 * value) / (maximum || 1)}%` }} />}
            </div>
          );
        })}
      </div>
    </figure>
  );
}
