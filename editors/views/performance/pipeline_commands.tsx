// The draws or dispatches that use a pipeline, with their times.
import { useState } from "preact/hooks";
import type { PipelineCommand, PipelineStatistics, TimeOrder } from "../../generated/methods";
import { usePages } from "../client/pages";
import { useSession } from "../client/session";
import { Failure, RowNodeLink, Waiting } from "../controls/controls";
import { Mark, Time } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { percentage } from "../controls/wording";
import { Notes } from "./header";

export function PipelineCommands({ pipeline }: { pipeline: PipelineStatistics }) {
  const session = useSession();
  const [sortBy, setSortBy] = useState<TimeOrder>("time");
  const pages = usePages("profiling/pipelineCommands", { node: pipeline.path, sortBy }, (list) => list.rows);
  if (!pages.value) return pages.busy ? <Waiting>Measuring…</Waiting> : <Failure of={pages} />;

  const columns: Column<PipelineCommand, TimeOrder | "pass" | "share">[] = [
    {
      key: "execution",
      title: "Command",
      width: 170,
      grow: 2,
      cell: (row) => <RowNodeLink path={row.path} label={row.label} />,
    },
    {
      key: "pass",
      title: "Pass",
      width: 110,
      grow: 1,
      unsorted: true,
      cell: (row) => <RowNodeLink path={row.pass} label={row.passLabel} />,
    },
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
        rows={pages}
        version={sortBy}
        sort={{ by: sortBy, descending: sortBy === "time" }}
        onSort={({ by }) => setSortBy(by === "time" ? by : "execution")}
        onOpen={({ path }) => session.goTo(path)}
      />
    </>
  );
}
