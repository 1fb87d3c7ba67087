// The buffers and images that differ, and what that does to the memory in use.
import type { ComparedResource } from "../../generated/methods";
import { usePages } from "../client/pages";
import { Empty, Pending, Text } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { humanBytes } from "../controls/wording";
import { OpenLink } from "../resource/open_link";
import { SideMark, Status, type Pair } from "./sides";

const change = ({ bytesA, bytesB }: { bytesA: number; bytesB: number }) =>
  bytesA === bytesB ? "no change" : `${bytesB < bytesA ? "−" : "+"}${humanBytes(Math.abs(bytesB - bytesA))}`;

const columns: Column<ComparedResource>[] = [
  {
    key: "name",
    title: "Resource",
    width: 180,
    grow: 1,
    cell: ({ status, name, idA }) => (
      <>
        <Status of={status} />
        <span class="label">{idA ? <OpenLink to={{ id: idA }}>{name}</OpenLink> : name}</span>
      </>
    ),
  },
  { key: "a", title: "A", width: 160, grow: 1, cell: ({ a }) => <Text>{a}</Text> },
  { key: "b", title: "B", width: 160, grow: 1, cell: ({ b }) => <Text>{b}</Text> },
  { key: "bytesA", title: "Size in A", width: 96, numeric: true, cell: (row) => row.idA && humanBytes(row.bytesA) },
  { key: "bytesB", title: "Size in B", width: 96, numeric: true, cell: (row) => row.idB && humanBytes(row.bytesB) },
  { key: "change", title: "Change", width: 104, numeric: true, cell: change },
];

export function Resources({ pair }: { pair: Pair }) {
  const query = usePages("compare/resources", { other: pair.other }, ({ resources }) => resources);
  const list = query.value;
  if (!list) return <Pending of={query} />;
  return (
    <>
      <p class="toolbar" role="status" aria-label="Memory">
        Memory that the work uses: <SideMark side="a" /> {humanBytes(list.bytesA)} <SideMark side="b" />{" "}
        {humanBytes(list.bytesB)} <b>{change(list)}</b>
      </p>
      {list.total === 0 ? (
        <Empty icon="pass">No buffer or image was added, removed or made otherwise.</Empty>
      ) : (
        <Table label="Resources that differ" columns={columns} rows={query} />
      )}
    </>
  );
}
