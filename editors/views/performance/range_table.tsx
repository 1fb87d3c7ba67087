// What runs in a measured range of the timeline.
import { useMemo } from "preact/hooks";
import type { RangeRow } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Tool } from "../controls/controls";
import { Mark } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { grouped, humanTime, percentage } from "../controls/wording";
import { endOf, type Stretch } from "./lanes";
import { RowName } from "./row_name";

const columns: Column<RangeRow>[] = [
  { key: "name", title: "Name", width: 180, grow: 2, cell: (row) => <RowName of={row} /> },
  { key: "time", title: "Time in Range", width: 120, numeric: true, cell: (row) => humanTime(row.timeNs) },
  {
    key: "share",
    title: "Share",
    width: 100,
    grow: 1,
    numeric: true,
    cell: (row) => percentage(row.share),
    bar: (row) => Math.min(1, row.share),
  },
  { key: "basis", title: "Basis", width: 90, cell: (row) => <Mark basis={row.basis} /> },
];

export function RangeTable({ range, onZoom, onClose }: { range: Stretch; onZoom: () => void; onClose: () => void }) {
  const session = useSession();
  const params = { startNs: Math.round(range.startNs), endNs: Math.round(endOf(range)) };
  const query = useQuery("profiling/range", params, { delay: 80, version: session.profileRevision.value });
  const { rows, groups } = useMemo(() => {
    const { passes = [], pipelines = [] } = query.value ?? {};
    const both = [
      { title: "Passes", count: passes.length },
      { title: "Pipelines", count: pipelines.length },
    ];
    return { rows: [...passes, ...pipelines], groups: both.filter(({ count }) => count > 0) };
  }, [query.value]);

  return (
    <section class="below" aria-label="Range">
      <div class="toolbar">
        <strong>{humanTime(range.timeNs)}</strong>
        <span class="faint">from {humanTime(range.startNs)}</span>
        <div class="zoom">
          <Tool icon="search" label="Zoom to Range" onClick={onZoom} />
          <Tool icon="close" label="Clear Range" onClick={onClose} />
        </div>
      </div>
      <Failure of={query} />
      <Table
        label="In the Range"
        columns={columns}
        rows={rows}
        busy={query.busy}
        version={JSON.stringify(params)}
        groups={groups}
        groupHeading={({ title, count }) => (
          <>
            <strong>{title}</strong> <span class="faint">{grouped(count)}</span>
          </>
        )}
        onOpen={({ path }) => session.goTo(path)}
      />
    </section>
  );
}
