// A pipeline's time by stage, and each stage's instructions by kind.
import { useMemo } from "preact/hooks";
import type { KindStatistics, PipelineStatistics } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useTabs } from "../client/tabs";
import { Failure, Spinner } from "../controls/controls";
import { Mark } from "../controls/figures";
import { Table, type Column } from "../controls/table";
import { grouped, humanTime, percentage } from "../controls/wording";
import { Notes } from "./header";

const count = (value?: number) => (value === undefined ? <span class="faint">–</span> : grouped(value));

const columns: Column<KindStatistics>[] = [
  { key: "name", title: "Instructions", width: 120, grow: 1, cell: (row) => <span class="kind">{row.name}</span> },
  {
    key: "code",
    title: "In the Code",
    hint: "SPIR-V instructions that the entry point can reach.",
    badge: <Mark basis="counted" short />,
    width: 124,
    numeric: true,
    cell: (row) => count(row.instructions),
  },
  {
    key: "executed",
    title: "Executed",
    badge: <Mark basis="counted" short />,
    width: 130,
    numeric: true,
    cell: (row) => count(row.executed),
  },
  {
    key: "share",
    title: "Cost",
    hint: "Its part of the stage’s cost.",
    badge: <Mark basis="estimated" short />,
    width: 90,
    grow: 1,
    numeric: true,
    cell: (row) => (row.share === undefined ? count() : percentage(row.share)),
    bar: (row) => row.share ?? 0,
  },
];

export function PipelineStages({ pipeline }: { pipeline: PipelineStatistics }) {
  const tabs = useTabs();
  const query = useQuery("profiling/pipeline", { node: pipeline.path }, { delay: 150, progress: "Counting" });
  const { stages, notes } = query.value ?? pipeline;
  const rows = useMemo(() => stages.flatMap(({ kinds }) => kinds), [stages]);
  const groups = useMemo(() => stages.map((stage) => ({ ...stage, count: stage.kinds.length })), [stages]);
  const timed = stages.flatMap(({ share, ...stage }, place) => (share === undefined ? [] : { ...stage, share, place }));

  return (
    <>
      <Failure of={query} />
      <figure class="stage-times" aria-label="Time by Stage" aria-busy={query.busy}>
        {timed.length > 0 && (
          <div class="stack">
            {timed.map(({ path, share, place }) => (
              <span key={path} class={`stage${place % 4}`} style={{ flexGrow: share }} />
            ))}
          </div>
        )}
        <figcaption class="line">
          {timed.map(({ path, title, share, timeNs, place }) => (
            <span key={path} class="line">
              <span class={`swatch stage${place % 4}`} />
              {title} {timeNs !== undefined && <strong>{humanTime(timeNs)}</strong>}
              <span class="faint">{percentage(share)}</span>
            </span>
          ))}
          {timed.length > 0 && <Mark basis="estimated" />}
          {query.busy && (
            <span class="line faint">
              <Spinner /> Counting what ran…
            </span>
          )}
        </figcaption>
      </figure>
      <Notes notes={notes} />
      <Table
        label="Instructions"
        columns={columns}
        rows={rows}
        busy={query.busy}
        groups={groups}
        groupHeading={({ label, stage, instructions, invocations }) => (
          <>
            <button
              class="link label"
              onClick={() => tabs.open("Performance", { section: "Shaders", pipeline: pipeline.path, stage })}
            >
              {label}
            </button>
            <span class="faint">
              {instructions === undefined ? "no SPIR-V" : `${grouped(instructions)} instructions`}
              {invocations !== undefined && ` · ${grouped(invocations)} invocations`}
            </span>
          </>
        )}
      />
    </>
  );
}
