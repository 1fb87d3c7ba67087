// The draws or dispatches that use a pipeline, with their times.
import { useState } from "preact/hooks";
import type { PipelineCommand, PipelineStatistics, TimeOrder } from "../../generated/methods";
import { usePages } from "../client/pages";
import { useSession } from "../client/session";
import { Empty, Failure } from "../controls/controls";
import { Mark, percentage, Time } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { Notes } from "./header";

export function PipelineCommands({ pipeline }: { pipeline: PipelineStatistics }) {
  const session = useSession();
  const [sortBy, setSortBy] = useState<TimeOrder>("time");
  const pages = usePages("profiling/pipelineCommands", { node: pipeline.path, sortBy }, (list) => list.rows);
  if (!pages.value)
    return pages.busy ? <Empty icon="loading codicon-modifier-spin">Measuring…</Empty> : <Failure of={pages} />;

  const link = (path: string, label: string) => (
    <button class="link label" tabIndex={-1} title={`${label}\n${path}`} onClick={() => session.goTo(path)}>
      {label}
    </button>
  );
  const columns: Column<PipelineCommand, TimeOrder | "pass" | "share">[] = [
    { key: "execution", title: "Command", width: 170, grow: 2, cell: (row) => link(row.path, row.label) },
    { key: "pass", title: "Pass", width: 110, grow: 1, unsorted: true, cell: (row) => link(row.pass, row.passLabel) },
    {
      key: "time",
      title: "Time",
      badge: <Mark basis="measured" short />,
      width: 130,
      numeric: true,
      cell: ({ timeNs, lowNs, highNs }) =>
        timeNs === undefined ? <span class="faint">unavailable</span> : <Time of={{ timeNs, lowNs, highNs }} />,
    },
    {
      key: "share",
      title: "Share",
      width: 72,
      numeric: true,
      unsorted: true,
      cell: ({ share }) => share !== undefined && percentage(share),
      bar: (row) => row.share ?? 0,
    },
  ];
  return (
    <>
      <Notes notes={pages.value.notes} />
      <Table
        label="Commands of the Pipeline"
        columns={columns}
        count={pages.value.total}
        rowAt={pages.rowAt}
        onScrolledTo={pages.onScrolledTo}
        busy={pages.busy}
        version={sortBy}
        sort={{ by: sortBy, descending: sortBy === "time" }}
        onSort={({ by }) => setSortBy(by === "time" ? by : "execution")}
        onOpen={({ path }) => session.goTo(path)}
      />
    </>
  );
}
