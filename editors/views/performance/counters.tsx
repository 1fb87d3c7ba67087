// The Counters section: a table of passes or commands, its bar graph, and the selection's detail.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { CounterColumn, CounterRow, CounterRows, CounterSet, Node } from "../../generated/methods";
import { useHost } from "../client/host";
import { page, usePages } from "../client/pages";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Empty, Failure, Icon, Tool, Waiting } from "../controls/controls";
import { Mark, Time } from "../controls/figures";
import { FilterBar, FilterChip } from "../controls/filter_bar";
import { optionsOf, Select } from "../controls/select";
import { Table, type Column, type Sort } from "../controls/table";
import { amount } from "./amounts";
import { CounterDetail } from "./counter_detail";
import { CounterGraph } from "./counter_graph";
import "./counters.css";
import { Notes } from "./header";
import { RowName } from "./row_name";

const rowKinds: Record<CounterRows, string> = { passes: "Passes", commands: "Commands" };
const sets: Record<CounterSet, string> = {
  all: "All Counters",
  geometry: "Geometry",
  shaders: "Shaders",
  pixels: "Pixels",
  memory: "Memory",
  vendor: "Vendor Counters",
};

const hasCounters = ({ kind }: Node) => ["pass", "draw", "dispatch", "transfer"].includes(kind);

function columnOf(counter: CounterColumn, index: number): Column<CounterRow> {
  const { id, label, unit, maximum, unavailable } = counter;
  return {
    key: id,
    title: label,
    hint: unavailable ?? counter.description,
    badge: unavailable ? <Icon name="circle-slash faint" /> : <Mark basis={counter.basis} short />,
    width: Math.max(id === "time" ? 132 : 104, 7.5 * label.length + 62, 8.5 * amount(maximum, unit).length + 20),
    numeric: true,
    bar: (row) => (row.cells[index]?.value ?? 0) / (maximum || 1),
    cell({ cells, lowNs, highNs }) {
      const value = cells[index]?.value;
      if (id === "time" && value !== undefined) return <Time of={{ timeNs: value, lowNs, highNs }} />;
      return <span class={value ? undefined : "faint"}>{unavailable ? "unavailable" : amount(value, unit)}</span>;
    },
  };
}

/** Those with nothing to say come last, as the geometry's do in a compute trace. */
function columnsOf(counters: CounterColumn[]): Column<CounterRow>[] {
  const columns = counters.map(columnOf);
  const tells = (_: unknown, index: number) => !!counters[index]?.maximum;
  return [...columns.filter(tells), ...columns.filter((column, index) => !tells(column, index))];
}

export function CountersSection({ target, active }: ViewProps) {
  const session = useSession();
  const { saveFile } = useHost();
  const element = useRef<HTMLDivElement>(null);
  const [rows, setRows] = useState<CounterRows>("passes");
  const [scope, setScope] = useState<{ path: string; label: string }>();
  const [set, setSet] = useState<CounterSet>("all");
  const [filter, setFilter] = useState({ filter: "" });
  const [sort, setSort] = useState<Sort>();
  const [graphed, setGraphed] = useState("time");
  const [withDetail, setWithDetail] = useState(true);
  const [first, setFirst] = useState(0);
  const params = { rows, node: scope?.path, set, ...filter, sortBy: sort?.by, descending: sort?.descending };
  const pages = usePages("profiling/counters", params, (table) => table.rows);
  const table = pages.value;

  const show = (kind: CounterRows, of?: typeof scope) => {
    setRows(kind);
    setScope(of);
    setFilter({ filter: "" });
  };
  useLayoutEffect(() => {
    const path = target?.node ?? target?.pipeline;
    if (path === undefined) return;
    session.goTo(path);
    const arrive = async () => {
      const { node } = await session.call("navigator/node", { node: path });
      if (node.kind === "pass") return show("passes");
      if (!hasCounters(node)) return show("commands", node);
      const { pass, passLabel } = await session.call("profiling/detail", { node: path });
      show("commands", { path: pass, label: passLabel });
    };
    arrive().catch(session.report);
  }, [target]);

  // The table follows the position, as far as its rows have arrived.
  const node = session.position.value?.node;
  const [reveal, setReveal] = useState<{ index?: number }>();
  const version = JSON.stringify(params);
  const followed = useRef("");
  useEffect(() => {
    const question = `${node?.path} ${version}`;
    if (!active || pages.busy || session.moving.value || followed.current === question) return;
    followed.current = question;
    const index = table?.rows.findIndex(({ path }) => path === node?.path) ?? -1;
    setReveal({ index: index < 0 ? undefined : pages.offset + index });
  });

  const exportCsv = () =>
    void session
      .call("profiling/exportCounters", params)
      .then(({ text }) => saveFile?.(`counters-${rows}.csv`, text), session.report);
  const onSort = (next: Sort) => {
    // A third click on a heading goes back to execution order.
    const third = sort?.by === next.by && next.descending === (next.by !== "label");
    setSort(third ? undefined : next);
    if (next.by !== "label") setGraphed(next.by);
  };

  const counters = table?.columns ?? [];
  const names: Column<CounterRow>[] = [
    { key: "label", title: "Name", width: rows === "passes" ? 200 : 240, grow: 2, cell: (row) => <RowName of={row} /> },
  ];
  if (rows === "commands")
    names.push({
      key: "pipeline",
      title: "Pipeline",
      width: 150,
      grow: 1,
      unsorted: true,
      cell: ({ pipeline: path, pipelineLabel: label = "" }) =>
        path && <RowName of={{ path, label, kind: "pipeline" }} />,
    });
  const shown = counters.findIndex(({ id, maximum }) => id === graphed && maximum !== undefined);
  const block = Math.floor(first / page) * page;
  return (
    <div class="counters">
      <div class="toolbar">
        <div class="line" role="group" aria-label="Rows">
          {Object.entries(rowKinds).map(([kind, title]) => (
            <button key={kind} class="tool" aria-pressed={kind === rows} onClick={() => setRows(kind as CounterRows)}>
              {title}
            </button>
          ))}
        </div>
        <FilterBar value={filter} onChange={setFilter} onLeave={() => element.current?.focus()} />
        {scope && <FilterChip label={scope.label} onRemove={() => setScope(undefined)} />}
        <div class="line">
          <Select
            label="Counter Set"
            value={set}
            options={optionsOf(sets)}
            onChange={(chosen) => {
              setSet(chosen);
              if (sort?.by !== "label" && sort?.by !== "time") setSort(undefined);
            }}
          />
          <Tool icon="layout-panel" label="Detail" pressed={withDetail} onClick={() => setWithDetail(!withDetail)} />
          {saveFile && <Tool icon="desktop-download" label="Export CSV" onClick={exportCsv} />}
        </div>
      </div>
      <Failure of={pages} />
      {!table && pages.busy && <Waiting>Counting…</Waiting>}
      {table && <Notes notes={table.notes} />}
      {table?.total === 0 && (
        <Empty icon="filter">{filter.filter || scope ? "Nothing matches." : `This trace has no ${rows}.`}</Empty>
      )}
      {table && table.total > 0 && (
        <>
          <CounterGraph
            columns={counters}
            shown={shown >= 0 ? shown : counters.findIndex(({ maximum }) => maximum !== undefined)}
            onShow={setGraphed}
            rows={Array.from({ length: page }, (_, index) => pages.rowAt(block + index)).filter((row) => !!row)}
            first={block}
            total={table.total}
          />
          <Table
            label={rowKinds[rows]}
            element={element}
            columns={[...names, ...columnsOf(counters)]}
            rows={{
              ...pages,
              onScrolledTo(index) {
                setFirst(index);
                pages.onScrolledTo(index);
              },
            }}
            version={version}
            reveal={reveal}
            sort={sort}
            onSort={onSort}
            onSelect={({ path }) => session.goTo(path)}
            onOpen={(row) => rows === "passes" && show("commands", row)}
          />
        </>
      )}
      {active && withDetail && node && hasCounters(node) && <CounterDetail node={node} set={set} />}
    </div>
  );
}
