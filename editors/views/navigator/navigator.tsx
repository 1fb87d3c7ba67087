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
  const [attempt, setAttempt] = useState(0);
  const [tree, setTree] = useState<Tree>();
  const list = useRef<HTMLDivElement>(null);

  // The old tree stays in view until the new one is ready.
  useEffect(() => {
    const next = new Tree(session, { ...filter, groupBy, onlyCommands });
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
  }, [filter, groupBy, onlyCommands, attempt]);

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
          onClick={() => setOnlyCommands(!onlyCommands)}
        />
      </FilterBar>
      <Failure of={{ error, retry: () => setAttempt(attempt + 1) }} />
      {tree?.rows.value.length === 0 && !error && (
        <Empty icon="search">
          <p>{filter.filter ? "Nothing matches the filter." : "This trace has nothing to list this way."}</p>
          {filter.filter && <Link onClick={() => setFilter({ ...filter, filter: "" })}>Clear the filter</Link>}
          {onlyCommands && <Link onClick={() => setOnlyCommands(false)}>Show all calls</Link>}
        </Empty>
      )}
      {tree ? <TreeList tree={tree} element={list} /> : <div class="tree" />}
      <CallDetails />
    </nav>
  );
}
