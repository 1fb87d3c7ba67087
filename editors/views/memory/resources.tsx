// The table of every resource.
import type { CpuAccess, MemoryGroup, MemoryGrouping, MemoryOrder, MemoryResource } from "../../generated/methods";
import { usePages } from "../client/pages";
import { Empty, Failure, Icon, Link, NodeLink, RowLink, Text } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { counted, grouped, humanBytes } from "../controls/wording";
import { Elsewhere, kindWords, Name, useOpen, type TableProps } from "./parts";

const typeWords = { buffer: "Buffer", texture: "Texture", attachment: "Attachment" };
const cpuWords: Record<CpuAccess, string> = {
  none: "None",
  unknown: "Unknown",
  mappable: "Mappable",
  mapped: "Mapped",
  written: "Written",
};

const extentOf = ({ image }: MemoryResource) =>
  image && [image.width, image.height, ...(image.depth > 1 ? [image.depth] : [])].join("×");
const sinceUse = (row: MemoryResource) => row.framesSinceUse ?? (row.lastUse === "never" ? "Never used" : "Unknown");

type Plain = Column<MemoryResource, MemoryOrder>;

/** Those that can be hidden. The table adds the links and the bars. */
export const resourceColumns: Plain[] = [
  { key: "type", title: "Type", width: 92, cell: (row) => typeWords[row.type] },
  { key: "size", title: "Size", width: 96, numeric: true, cell: (row) => humanBytes(row.bytes) },
  { key: "used", title: "Used", width: 68, cell: (row) => (row.used ? "Yes" : "No") },
  { key: "memoryKind", title: "Memory", width: 98, cell: (row) => kindWords[row.memoryKind] },
  { key: "allocation", title: "Allocation", width: 132, cell: () => undefined },
  {
    key: "offset",
    title: "Offset",
    width: 96,
    numeric: true,
    cell: (row) => <Text>{row.bindings.map(({ offset }) => grouped(offset)).join("; ")}</Text>,
  },
  {
    key: "format",
    title: "Format",
    width: 140,
    grow: 3,
    cell: (row) => <Text>{row.image?.format.replace("VK_FORMAT_", "")}</Text>,
  },
  { key: "extent", title: "Extent", width: 96, numeric: true, cell: (row) => <Text>{extentOf(row)}</Text> },
  { key: "mips", title: "Mips", width: 68, numeric: true, cell: (row) => row.mips },
  { key: "layers", title: "Layers", width: 80, numeric: true, cell: (row) => row.layers },
  { key: "samples", title: "Samples", width: 92, numeric: true, cell: (row) => row.samples },
  { key: "usage", title: "Usage", width: 200, grow: 3, cell: (row) => <Text>{row.usage.join(", ")}</Text> },
  { key: "cpuAccess", title: "CPU Access", width: 108, cell: (row) => cpuWords[row.cpuAccess] },
  { key: "framesSinceUse", title: "Frames Since Use", width: 164, numeric: true, cell: sinceUse },
];

export const hiddenAtFirst: MemoryOrder[] = [
  "used",
  "allocation",
  "offset",
  "mips",
  "layers",
  "samples",
  "usage",
  "cpuAccess",
];

interface Props extends TableProps {
  groupBy?: MemoryGrouping;
  hidden: readonly MemoryOrder[];
  /** The size whose bar fills its cell. */
  largest: number;
}

export function Resources({ element, narrowing, sort, onSort, show, groupBy, hidden, largest }: Props) {
  const params = { ...narrowing, sortBy: sort.by, descending: sort.descending, groupBy };
  const pages = usePages("memory/resources", params, (list) => list.resources);
  const open = useOpen(show);
  const showAllocation = (allocation: string, label: string) => show("Allocations", { allocation }, label);
  const list = pages.value;
  if (!list) return <Failure of={pages} />;
  if (list.total === 0) return <Empty icon="filter">No resource matches.</Empty>;

  const additions: Partial<Record<MemoryOrder, Partial<Plain>>> = {
    size: { bar: (row) => Math.min(1, row.bytes / largest) },
    allocation: {
      cell: (row) =>
        row.bindings.map(({ allocation, allocationId }, plane) => (
          <RowLink key={plane} onClick={() => showAllocation(allocationId, allocation)}>
            {allocation}
          </RowLink>
        )),
    },
  };
  const name: Plain = {
    key: "name",
    title: "Name",
    width: 160,
    grow: 3,
    cell: (row) => (
      <>
        <Name of={row} open={open} />
        {row.aliased && (
          <span class="line faint" title="Shares bytes with another resource">
            <Icon name="layers" />
          </span>
        )}
      </>
    ),
  };
  const chosen = resourceColumns.filter(({ key }) => !hidden.includes(key));
  const groupHeading = ({ label, count, bytes, node, allocationId }: MemoryGroup) => (
    <>
      <strong class="label">
        {node && <NodeLink path={node} label={label} />}
        {allocationId && <Link onClick={() => showAllocation(allocationId, label)}>{label}</Link>}
        {!node && !allocationId && label}
      </strong>
      <span class="faint">{[counted(count, "resource"), humanBytes(bytes), node].filter(Boolean).join(" · ")}</span>
    </>
  );
  const details = (row: MemoryResource) => (
    <>
      <strong class="label">{row.name}</strong>
      <span class="faint label">
        {[row.id, counted(row.bytes, "byte"), ...(row.destroyed ? ["destroyed"] : []), row.usage.join(", ")].join(
          " · ",
        )}
      </span>
      <Elsewhere of={row} modes={row.bindings.length ? ["Allocations", "Lifetimes"] : ["Lifetimes"]} show={show} />
    </>
  );

  return (
    <>
      <Table
        label="Resources"
        element={element}
        columns={[name, ...chosen.map((column) => ({ ...column, ...additions[column.key] }))]}
        rows={pages}
        version={JSON.stringify(params)}
        groups={list.groups}
        groupHeading={groupHeading}
        sort={sort}
        onSort={onSort}
        isFaint={(row) => !row.used}
        onOpen={open}
        details={details}
      />
      <p class="key faint" role="status">
        {counted(list.kept.count, "resource")}, {humanBytes(list.kept.bytes)}
      </p>
    </>
  );
}
