// The Pipelines section: every pipeline by its time, and the selected one's stages, commands and compiled code.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { PipelineStatistics, PipelineTime } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Empty, Failure, Waiting } from "../controls/controls";
import { Mark } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { counted, humanTime, percentage } from "../controls/wording";
import { Elsewhere } from "./elsewhere";
import { PipelineCommands } from "./pipeline_commands";
import { PipelineExecutables } from "./pipeline_executables";
import { PipelineStages } from "./pipeline_stages";
import "./pipelines.css";
import { RowName } from "./row_name";

const parts = { Stages: PipelineStages, Commands: PipelineCommands, "Compiled Code": PipelineExecutables };
type Part = keyof typeof parts;

const columns: Column<PipelineTime>[] = [
  { key: "name", title: "Pipeline", width: 130, grow: 1, cell: (row) => <RowName of={{ ...row, kind: "pipeline" }} /> },
  {
    key: "time",
    title: "Time",
    width: 100,
    numeric: true,
    cell: (row) => (
      <>
        {humanTime(row.timeNs)} <Mark basis={row.basis} short />
      </>
    ),
  },
  {
    key: "share",
    title: "Share",
    width: 68,
    numeric: true,
    cell: (row) => percentage(row.share),
    bar: (row) => Math.min(1, row.share),
  },
];

function Detail({ pipeline, active }: { pipeline: PipelineStatistics; active: boolean }) {
  const [part, setPart] = useState<Part>("Stages");
  const View = parts[part];
  // What is shown stays while the section is hidden, and another pipeline waits until it is not.
  const seen = useHeld(pipeline, active);
  const { path, label, commands } = seen;
  return (
    <section class="detail" aria-label="Pipeline">
      <div class="toolbar">
        <h2 class="line">
          <RowName of={{ path, label, kind: "pipeline" }} />
        </h2>
        <span class="faint">{counted(commands, "command")}</span>
        <Elsewhere sections={["Counters", "Shaders", "Cost Graph", "Heat Map"]} target={{ pipeline: path }} />
      </div>
      <div class="toolbar parts" role="group" aria-label="Parts">
        {(Object.keys(parts) as Part[]).map((name) => (
          <button key={name} class="tool" aria-pressed={name === part} onClick={() => setPart(name)}>
            {name}
          </button>
        ))}
      </div>
      <View key={path} pipeline={seen} />
    </section>
  );
}

export function PipelinesSection({ target, active }: ViewProps) {
  const session = useSession();
  const list = useQuery("profiling/pipelines", {}, { version: session.profileRevision.value });
  const rows = list.value?.rows;

  // The newest of the position and the target counts. A node that has no pipeline leaves the one that is shown.
  const [chosen, setChosen] = useState<string>();
  const node = session.position.value?.node;
  useEffect(() => {
    if (node && ["pipeline", "shader", "draw", "dispatch"].includes(node.kind)) setChosen(node.path);
  }, [node?.path]);
  useEffect(() => {
    const path = target?.pipeline ?? target?.node;
    if (path === undefined) return;
    session.call("profiling/pipeline", { node: path, measure: false }).then(
      (found) => setChosen(found.path),
      () => undefined,
    );
  }, [target]);
  useEffect(() => setChosen((known) => known ?? rows?.[0]?.path), [rows]);

  const found = useQuery("profiling/pipeline", chosen === undefined ? undefined : { node: chosen, measure: false });
  const index = rows?.findIndex(({ path }) => path === found.value?.path) ?? -1;
  const reveal = useMemo(() => ({ index: index < 0 ? undefined : index }), [index]);

  if (rows?.length === 0 && chosen === undefined)
    return (
      <Empty icon="circuit-board">No pipeline has a time. Select a draw or a dispatch to see its pipeline here.</Empty>
    );
  return (
    <div class="pipelines">
      <div class="list">
        <Failure of={list} />
        {!rows && list.busy && <Waiting>Measuring…</Waiting>}
        {rows && (
          <Table
            label="Pipelines"
            columns={columns}
            rows={rows}
            busy={list.busy}
            reveal={reveal}
            onSelect={({ path }) => setChosen(path)}
            onOpen={({ path }) => session.goTo(path)}
          />
        )}
      </div>
      <Failure of={found} />
      {found.value && <Detail pipeline={found.value} active={active} />}
    </div>
  );
}
