// A plugin's table, with a filter, sorting, and links to nodes and resources.
import { useMemo, useRef, useState } from "preact/hooks";
import type { PluginCell, PluginColumn, PluginView } from "../../generated/methods";
import { useQuery } from "../client/query";
import { CommandLink, Empty, Pending } from "../controls/controls";
import { FilterBar } from "../controls/filter_bar";
import { Table, type Column, type Sort } from "../controls/table";
import { OpenLink } from "../resource/open_link";

type Row = PluginCell[];

const names = new Intl.Collator("en", { numeric: true });

function Cell({ of: { text, node, resourceId } }: { of: PluginCell }) {
  return (
    <span class="label" title={node ? `${text}\n${node}` : text}>
      {node ? (
        <CommandLink path={node} label={text} />
      ) : resourceId ? (
        <OpenLink to={{ id: resourceId }}>{text}</OpenLink>
      ) : (
        text
      )}
    </span>
  );
}

function columnOf({ title, kind = "text" }: PluginColumn, index: number): Column<Row> {
  const numeric = kind !== "text" && kind !== "node" && kind !== "resource";
  return {
    key: String(index),
    title,
    numeric,
    width: numeric ? Math.min(240, Math.max(110, 40 + 8 * title.length)) : 160,
    grow: numeric ? undefined : 1,
    cell: (row) => row[index] && <Cell of={row[index]} />,
    bar: kind === "share" ? (row) => Math.max(0, Math.min(1, row[index]?.number ?? 0)) : undefined,
  };
}

function arranged(rows: Row[], filter: string, sort: Sort | undefined): Row[] {
  const wanted = filter.trim().toLowerCase();
  const kept = rows.filter((row) => !wanted || row.some(({ text }) => text.toLowerCase().includes(wanted)));
  if (!sort) return kept;
  const by = Number(sort.by);
  const order = (left?: PluginCell, right?: PluginCell) =>
    (left?.number ?? -Infinity) - (right?.number ?? -Infinity) || names.compare(left?.text ?? "", right?.text ?? "");
  return kept.sort((left, right) => (sort.descending ? -1 : 1) * order(left[by], right[by]));
}

export function TableView({ view, version }: { view: PluginView; version: number }) {
  const query = useQuery("plugins/table", { view: view.id }, { version, progress: `Asking ${view.plugin}` });
  const [filter, setFilter] = useState({ filter: "" });
  const [sort, setSort] = useState<Sort>();
  const element = useRef<HTMLDivElement>(null);
  const table = query.value;
  const rows = useMemo(() => arranged(table?.rows ?? [], filter.filter, sort), [table, filter, sort]);
  if (!table) return <Pending of={query} />;
  return (
    <>
      <div class="line caption">
        <p>{table.caption}</p>
        <FilterBar value={filter} placeholder="Filter" onChange={setFilter} onLeave={() => element.current?.focus()} />
      </div>
      {rows.length === 0 ? (
        <Empty icon="table">{table.total ? "No row has that text." : "The plugin gives no rows for this trace."}</Empty>
      ) : (
        <Table
          label={view.title}
          columns={table.columns.map(columnOf)}
          rows={rows}
          busy={query.busy}
          version={JSON.stringify([filter, sort])}
          onSort={setSort}
          {...{ element, sort }}
        />
      )}
    </>
  );
}
