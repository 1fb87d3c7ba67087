// The selected command's counters beside those of its pass, or the selected pass's beside those of the others.
import type { CounterComparison, CounterSet, Node } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Failure, NodeLink, Spinner } from "../controls/controls";
import { Mark } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { amount } from "./amounts";
import { Elsewhere } from "./elsewhere";

type Figure = Exclude<keyof CounterComparison, "counter">;

const figure = (key: Figure, title: string): Column<CounterComparison> => ({
  key,
  title,
  width: 112,
  grow: 1,
  numeric: true,
  cell: (row) => amount(row[key], row.counter.unit),
});

const name: Column<CounterComparison> = {
  key: "counter",
  title: "Counter",
  width: 240,
  grow: 1,
  cell: ({ counter }) => (
    <>
      <span class="label" title={counter.unavailable ?? counter.description}>
        {counter.label}
      </span>
      {counter.unavailable ? "unavailable" : <Mark basis={counter.basis} />}
    </>
  ),
};

export function CounterDetail({ node, set }: { node: Node; set: CounterSet }) {
  const query = useQuery("profiling/detail", { node: node.path, set }, { delay: 100 });
  const detail = query.value;
  const isPass = detail?.path === detail?.pass;
  const rows = (detail?.counters ?? [])
    .filter(({ counter, value }) => value !== undefined || counter.unavailable)
    .sort((one, other) => Number(!one.maximum) - Number(!other.maximum));
  const columns: Column<CounterComparison>[] = [
    name,
    { ...figure("value", isPass ? "This Pass" : "This Command"), bar: (row) => (row.value ?? 0) / (row.maximum || 1) },
    ...(isPass ? [] : [figure("pass", "Its Pass")]),
    figure("median", "Median"),
    figure("maximum", "Maximum"),
    figure("total", "Trace Total"),
  ];
  const shaded = node.kind !== "transfer" && node.passKind !== "transfer";
  return (
    <section class="below" aria-label="Detail">
      <div class="toolbar">
        <strong class="label">{detail?.label ?? node.label}</strong>
        {detail && (
          <span class="faint label">
            {isPass ? "among all passes" : "among the commands of "}
            {!isPass && <NodeLink path={detail.pass} label={detail.passLabel} />}
          </span>
        )}
        {query.busy && <Spinner />}
        <Elsewhere
          sections={shaded ? ["Timeline", "Shaders", "Heat Map"] : ["Timeline"]}
          target={{ node: node.path }}
        />
      </div>
      <Failure of={query} />
      <Table
        label="Counters of the Selection"
        columns={columns}
        rows={rows}
        busy={query.busy}
        isFaint={({ value }) => !value}
      />
    </section>
  );
}
