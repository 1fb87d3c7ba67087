// A map of each allocation: its resources, its gaps and its overlaps.
import type { MemoryAllocation, MemoryRange, MemoryTotals } from "../../generated/methods";
import { usePages } from "../client/pages";
import { Empty, Failure, RowLink, Text } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { counted, grouped, humanBytes } from "../controls/wording";
import { kindWords, percent, type TableProps } from "./parts";

/** Of each kind of part in a map. Any that is left out is under a pixel or two wide, unless it overlaps others. */
const largest = 500;

function AllocationMap({ of, show }: { of: MemoryAllocation; show: TableProps["show"] }) {
  const lanes = of.resources.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  const across = ({ offset, bytes }: MemoryRange) => ({
    // However small it is, it takes three pixels, and those must be inside the map.
    left: `min(${percent(offset, of.bytes)}, 100% - 3px)`,
    width: percent(bytes, of.bytes),
  });
  const describe = (what: string, { offset, bytes }: MemoryRange) =>
    `${what}: ${humanBytes(bytes)} at ${grouped(offset)}`;
  const others = of.resourceCount - of.resources.length;
  return (
    <div class="map">
      {others > 0 && <span class="others" title={`${counted(others, "more resource")}, not drawn one by one`} />}
      {of.gaps.map((gap) => (
        <span key={`gap${gap.offset}`} class="gap" title={describe("Gap", gap)} style={across(gap)} />
      ))}
      {of.resources.map((resource) => (
        <button
          key={`${resource.id}@${resource.offset}`}
          class={`block ${resource.type}`}
          tabIndex={-1}
          data-dimmed={!resource.kept}
          title={describe(resource.name, resource)}
          style={{ ...across(resource), top: percent(resource.lane, lanes), height: percent(1, lanes) }}
          onClick={() => show("Resources", { resource: resource.id }, resource.name)}
        >
          {lanes <= 2 && <span class="label">{resource.name}</span>}
        </button>
      ))}
      {of.overlaps.map((overlap) => (
        <span
          key={`overlap${overlap.offset}`}
          class="overlap"
          title={describe("Overlap", overlap)}
          style={across(overlap)}
        />
      ))}
    </div>
  );
}

function notesOn(allocation: MemoryAllocation): string[] {
  const notes = (["dedicated", "imported", "exported", "mapped", "freed"] as const).filter((note) => allocation[note]);
  return [kindWords[allocation.memoryKind], ...notes];
}

export function Allocations({ element, narrowing, show, totals }: TableProps & { totals: MemoryTotals }) {
  const pages = usePages("memory/allocations", { ...narrowing, largest }, (list) => list.allocations);
  if (!pages.value) return <Failure of={pages} />;
  if (pages.value.total === 0)
    return <Empty icon="filter">No allocation matches. Swapchain images and unbound resources have none.</Empty>;

  const open = ({ id, name }: MemoryAllocation) => show("Resources", { allocation: id }, name);
  const columns: Column<MemoryAllocation>[] = [
    {
      key: "name",
      title: "Allocation",
      width: 140,
      grow: 1,
      cell: (row) => (
        <RowLink title={row.id} onClick={() => open(row)}>
          {row.name}
        </RowLink>
      ),
    },
    { key: "size", title: "Size", width: 84, numeric: true, cell: (row) => humanBytes(row.bytes) },
    {
      key: "gaps",
      title: "Gaps",
      width: 84,
      numeric: true,
      cell: (row) => row.gapBytes > 0 && humanBytes(row.gapBytes),
    },
    { key: "memory", title: "Memory", width: 120, grow: 1, cell: (row) => <Text>{notesOn(row).join(", ")}</Text> },
    { key: "map", title: "Map", width: 240, grow: 4, cell: (row) => <AllocationMap of={row} show={show} /> },
  ];
  return (
    <>
      <Table
        label="Allocations"
        element={element}
        columns={columns}
        rows={pages}
        version={JSON.stringify(narrowing)}
        rowHeight={38}
        onOpen={open}
        details={(row) => (
          <>
            <strong class="label">{row.name}</strong>
            <span class="faint">
              {counted(row.resourceCount, "resource")} · {humanBytes(row.overlapBytes)} overlap · memory type{" "}
              {row.memoryType}, heap {row.heap} · {row.properties.join(", ")}
            </span>
          </>
        )}
      />
      <p class="key faint">
        <span class="dot gap" /> Gaps, {humanBytes(totals.gapBytes)} in all
        <span class="dot overlap" /> Overlaps, at once or in turn, {humanBytes(totals.overlapBytes)} in all
      </p>
    </>
  );
}
