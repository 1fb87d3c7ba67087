// The resources and objects that can be opened.
import type { RefObject } from "preact";
import type { Inspected } from "../../generated/methods";
import { usePages } from "../client/pages";
import { Empty, Failure, Icon, RowLink } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { kinds } from "./kinds";

interface Props {
  filter: string;
  element: RefObject<HTMLDivElement | null>;
  onOpen: (id: string) => void;
}

export function Catalogue({ filter, element, onOpen }: Props) {
  const pages = usePages("resource/list", { filter }, (list) => list.resources);
  if (!pages.value) return <Failure of={pages} />;
  if (pages.value.total === 0) return <Empty icon="filter">No name has that in it.</Empty>;
  const name = (row: Inspected) => (
    <>
      <Icon name={kinds[row.kind].icon} />
      <RowLink title={row.name} onClick={() => onOpen(row.id)}>
        {row.name}
      </RowLink>
    </>
  );
  const columns: Column<Inspected>[] = [
    { key: "name", title: "Name", width: 180, grow: 2, cell: name },
    { key: "kind", title: "Kind", width: 160, cell: (row) => kinds[row.kind].word },
    { key: "detail", title: "Detail", width: 200, grow: 2, cell: (row) => <span class="label">{row.detail}</span> },
    { key: "id", title: "Id", width: 180, cell: (row) => <span class="faint">{row.id}</span> },
  ];
  return (
    <Table
      label="Resources and Objects"
      element={element}
      columns={columns}
      rows={pages}
      version={filter}
      onOpen={(row) => onOpen(row.id)}
    />
  );
}
