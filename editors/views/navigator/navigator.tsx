// The command tree with its filter and grouping, above the selected call's details.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Grouping } from "../../generated/methods";
import { useSession } from "../client/session";
import { Empty, Failure, Link, Tool } from "../controls/controls";
import { FilterBar, type Filter } from "../controls/filter_bar";
import { CallDetails } from "./call_details";
import { Tree } from "./tree";
import { TreeList } from "./tree_list";
import "./navigator.css";

const typingPause = 150;

export function Navigator() {
  const session = useSession();
  const [filter, setFilter] = useState<Filter>({ filter: "", match: "all" });
  const [groupBy, setGroupBy] = useState<Grouping>("outline");
  const [onlyCommands, setOnlyCommands] = useState(true);
  const [onlyInsights, setOnlyInsights] = useState(false);
  const insightsRevision = onlyInsights && session.insights.revision.value;
  const [attempt, setAttempt] = useState(0);
  const [tree, setTree] = useState<Tree>();
  const list = useRef<HTMLDivElement>(null);

  // The old tree stays in view until the new one is ready.
  useEffect(() => {
    const next = new Tree(session, { ...filter, groupBy, onlyCommands, onlyInsights });
    let wanted = true;
    const timer = setTimeout(
      () => void next.open().then(() => wanted && setTree(next)),
      filter.filter ? typingPause : 0,
    );
    return () => {
      wanted = false;
      clearTimeout(timer);
      next.close();
    };
  }, [filter, groupBy, onlyCommands, insightsRevision, attempt]);

  // A link can select a pipeline, which the outline does not hold.
  const selected = session.position.value?.node;
  useEffect(() => {
    if (selected?.kind === "pipeline" || selected?.kind === "shader") setGroupBy("pipeline");
  }, [selected]);

  const error = tree?.error.value;
  return (
    <nav class="navigator" aria-label="Navigator">
      <div class="title">
        <h2>Navigator</h2>
        <Tool icon="list-tree" label="Outline" pressed={groupBy === "outline"} onClick={() => setGroupBy("outline")} />
        <Tool
          icon="circuit-board"
          label="Group by Pipeline"
          pressed={groupBy === "pipeline"}
          onClick={() => setGroupBy("pipeline")}
        />
      </div>
      <FilterBar value={filter} onChange={setFilter} onLeave={() => list.current?.focus()}>
        <Tool
          icon="symbol-method"
          label="Show All Calls"
          pressed={!onlyCommands}
          disabled={onlyInsights}
          onClick={() => setOnlyCommands(!onlyCommands)}
        />
        <Tool
          icon="lightbulb"
          label="Only Calls with Insights"
          pressed={onlyInsights}
          onClick={() => setOnlyInsights(!onlyInsights)}
        />
      </FilterBar>
      <Failure of={{ error, retry: () => setAttempt(attempt + 1) }} />
      {tree?.rows.value.length === 0 && !error && (
        <Empty icon="search">
          <p>{filter.filter ? "Nothing matches the filter." : "This trace has nothing to list this way."}</p>
          {filter.filter && <Link onClick={() => setFilter({ ...filter, filter: "" })}>Clear the filter</Link>}
          {onlyInsights && <Link onClick={() => setOnlyInsights(false)}>Show calls with no insight too</Link>}
          {onlyCommands && !onlyInsights && <Link onClick={() => setOnlyCommands(false)}>Show all calls</Link>}
        </Empty>
      )}
      {tree ? <TreeList tree={tree} element={list} /> : <div class="tree" />}
      <CallDetails />
    </nav>
  );
}
