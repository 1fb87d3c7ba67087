// The Memory view: the bars, the filters, and one of three tables.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { MemoryGrouping, MemoryOrder } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { ColumnChooser } from "../controls/column_chooser";
import { Empty, Pending, Tool } from "../controls/controls";
import { FilterBar, FilterChip, type Filter } from "../controls/filter_bar";
import { optionsOf, Select } from "../controls/select";
import type { Sort } from "../controls/table";
import { counted, humanBytes } from "../controls/wording";
import { Allocations } from "./allocations";
import { Bars } from "./bars";
import { Lifetimes } from "./lifetimes";
import "./memory.css";
import { type Mode, type Narrowing, type TableProps } from "./parts";
import { hiddenAtFirst, resourceColumns, Resources } from "./resources";

/** A filter beside the typed one. It sets one parameter. */
interface Chip {
  narrowing: Narrowing;
  label: string;
}

const modes: Mode[] = ["Resources", "Allocations", "Lifetimes"];
const groupings: Record<MemoryGrouping, string> = {
  type: "By Type",
  size: "By Size",
  memoryKind: "By Memory",
  allocation: "By Allocation",
  pass: "By Pass",
};

export function MemoryView({ target }: ViewProps) {
  const session = useSession();
  const { saveFile } = useHost();
  const query = useQuery("memory/totals", { segments: 40 });
  const element = useRef<HTMLDivElement>(null);
  const [mode, setMode] = useState<Mode>("Resources");
  const [filter, setFilter] = useState<Filter>({ filter: "", match: "all" });
  const [chips, setChips] = useState<Chip[]>([]);
  const [sort, setSort] = useState<Sort<MemoryOrder>>({ by: "size", descending: true });
  const [groupBy, setGroupBy] = useState<MemoryGrouping>();
  const [hidden, setHidden] = useState(hiddenAtFirst);
  const narrowing = chips.reduce<Narrowing>((all, chip) => ({ ...all, ...chip.narrowing }), filter);

  const show: TableProps["show"] = (wanted, only, label) => {
    setMode(wanted);
    setFilter({ ...filter, filter: "" });
    setChips([{ narrowing: only, label }]);
  };
  const toggle = (changed: Narrowing, label: string) => {
    const [field = ""] = Object.keys(changed);
    const isOn = chips.some((chip) => JSON.stringify(chip.narrowing) === JSON.stringify(changed));
    const others = chips.filter((chip) => !(field in chip.narrowing || "resource" in chip.narrowing));
    // One resource with any other filter would mostly leave nothing.
    if (!isOn && field === "resource") show(mode, changed, label);
    else setChips(isOn ? others : [...others, { narrowing: changed, label }]);
  };
  useLayoutEffect(() => {
    const { resourceId: resource, allocation, node } = target ?? {};
    if (allocation) show("Allocations", { allocation: allocation.id }, allocation.name);
    else if (resource)
      session
        .call("memory/resources", { resource })
        .then(({ resources }) => show("Resources", { resource }, resources[0]?.name ?? resource), session.report);
    else if (node)
      session
        .call("navigator/node", { node })
        .then((details) => show("Resources", { node }, details.node.label), session.report);
  }, [target]);

  const totals = query.value;
  if (!totals)
    return (
      <div class="memory">
        <Pending of={query} />
      </div>
    );
  if (totals.resources.count + totals.allocations.count === 0)
    return (
      <div class="memory">
        <Empty icon="database">
          This trace has no buffers, images or allocations. Capture a later part of the program.
        </Empty>
      </div>
    );

  const exportCsv = () =>
    void session
      .call("memory/export", { ...narrowing, sortBy: sort.by, descending: sort.descending, groupBy })
      .then(({ text }) => saveFile?.("memory.csv", text), session.report);
  const largest = Math.max(1, ...totals.byUse.map((share) => share.segments[0]?.bytes ?? 0));
  const table = { element, narrowing, sort, onSort: setSort, show };
  return (
    <div class="memory">
      <header>
        <h1>
          {humanBytes(totals.resources.bytes)} in {counted(totals.resources.count, "resource")}
        </h1>
        <span class="faint">
          {humanBytes(totals.allocations.bytes)} in {counted(totals.allocations.count, "allocation")}
          {totals.peakAllocatedBytes < totals.allocations.bytes &&
            `, at most ${humanBytes(totals.peakAllocatedBytes)} at once`}
          {totals.gapBytes > 0 && `, with ${humanBytes(totals.gapBytes)} of gaps`}
        </span>
      </header>
      <Bars totals={totals} narrowing={narrowing} toggle={toggle} />
      <div class="tools">
        <div class="line" role="group" aria-label="Table">
          {modes.map((name) => (
            <button key={name} class="tool" aria-pressed={name === mode} onClick={() => setMode(name)}>
              {name}
            </button>
          ))}
        </div>
        <FilterBar value={filter} onChange={setFilter} onLeave={() => element.current?.focus()} />
        {chips.map((chip) => (
          <FilterChip
            key={JSON.stringify(chip.narrowing)}
            label={chip.label}
            onRemove={() => setChips(chips.filter((other) => other !== chip))}
          />
        ))}
        {mode === "Resources" && (
          <div class="line">
            <Select
              label="Group By"
              value={groupBy ?? ""}
              options={[["", "No Groups"], ...optionsOf(groupings)]}
              onChange={(chosen) => setGroupBy(chosen || undefined)}
            />
            <ColumnChooser columns={resourceColumns} hidden={hidden} onChange={setHidden} />
            {saveFile && <Tool icon="desktop-download" label="Export CSV" onClick={exportCsv} />}
          </div>
        )}
      </div>
      {mode === "Resources" && <Resources {...table} groupBy={groupBy} hidden={hidden} largest={largest} />}
      {mode === "Allocations" && <Allocations {...table} totals={totals} />}
      {mode === "Lifetimes" && <Lifetimes {...table} />}
    </div>
  );
}
