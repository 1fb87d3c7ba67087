// Each pass's time on both sides, with the interval of its change.
import { useState } from "preact/hooks";
import type { ComparedTime, ComparedTimes } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Empty, Failure, Link, Waiting } from "../controls/controls";
import { signedTime, timeChange, TimeVerdict } from "../controls/difference";
import { Table, type Column } from "../controls/table";
import { humanTime } from "../controls/wording";
import { Status, type Pair } from "./sides";

/** On an axis whose middle is no change. */
function Interval({ of: { verdict, lowNs, highNs, changeNs }, reach }: { of: ComparedTime; reach: number }) {
  const at = (nanoseconds: number) => 50 + (48 * nanoseconds) / reach;
  return (
    <span class={`interval ${verdict}`} aria-hidden="true">
      <span class="range" style={{ left: `${at(lowNs)}%`, width: `${at(highNs) - at(lowNs)}%` }} />
      <span class="median" style={{ left: `${at(changeNs)}%` }} />
    </span>
  );
}

function Passes({ pair, times: { passes } }: { pair: Pair; times: ComparedTimes }) {
  const reach = passes.reduce((most, { lowNs, highNs }) => Math.max(most, -lowNs, highNs), 1);
  const columns: Column<ComparedTime>[] = [
    {
      key: "pass",
      title: "Pass",
      width: 160,
      grow: 1,
      cell: (pass) => (
        <>
          <span class="label">
            <Link onClick={() => pair.showRow(pass)}>{pass.label}</Link>
          </span>
          <Status of={pass.status} />
        </>
      ),
    },
    { key: "a", title: "A", width: 80, numeric: true, cell: (pass) => pass.status !== "added" && humanTime(pass.aNs) },
    {
      key: "b",
      title: "B",
      width: 80,
      numeric: true,
      cell: (pass) => pass.status !== "removed" && humanTime(pass.bNs),
    },
    {
      key: "change",
      title: "Change",
      width: 190,
      numeric: true,
      cell: (pass) => (pass.verdict === "withinNoise" ? "within noise" : timeChange({ ...pass, beforeNs: pass.aNs })),
    },
    {
      key: "interval",
      title: "Interval",
      width: 170,
      numeric: true,
      hint: "Where the median of the pairs’ differences lies",
      cell: ({ lowNs, highNs }) => `${signedTime(lowNs)} to ${signedTime(highNs)}`,
    },
    { key: "plot", title: "", width: 120, grow: 0.7, cell: (pass) => <Interval of={pass} reach={reach} /> },
  ];
  return (
    <Table
      label="Times of passes"
      columns={columns}
      rows={passes}
      isFaint={({ verdict }) => verdict === "withinNoise"}
      onOpen={pair.showRow}
    />
  );
}

/** It starts only on request, since it takes many replays, which other replays would disturb. */
export function Times({ pair }: { pair: Pair }) {
  const [started, setStarted] = useState(false);
  const { other, version } = pair;
  const query = useQuery("compare/times", started ? { other } : undefined, { version, progress: "Timing both sides" });
  const times = query.value;
  if (!started)
    return (
      <Empty icon="pulse">
        <p>Both sides are replayed many times, taking turns, so that a change can be told from noise.</p>
        <button class="primary" onClick={() => setStarted(true)}>
          Measure
        </button>
      </Empty>
    );
  if (query.busy || query.refreshing) return <Waiting>Timing both sides. The status bar can cancel it.</Waiting>;
  if (!times) return <Failure of={query} />;
  return (
    <>
      <div class="toolbar">
        <p role="status" aria-label="Time">
          {times.whole.verdict !== "withinNoise" && "B is "}
          <TimeVerdict time={{ ...times.whole, beforeNs: times.whole.aNs, pairs: times.pairs }} />
        </p>
        <Link onClick={query.retry}>Measure Again</Link>
      </div>
      <Passes {...{ pair, times }} />
    </>
  );
}
