// Every use of a resource or an object through the trace, each a link that moves the position.
import { useMemo, useState } from "preact/hooks";
import type { CommandUse } from "../../generated/methods";
import { accessWords } from "../bound/wording";
import { usePages } from "../client/pages";
import { useSession } from "../client/session";
import { Chevron, Failure, RowNodeLink, Text, Tool } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { grouped } from "../controls/wording";

export function Uses({ id, at, hasContents }: { id: string; at?: string; hasContents: boolean }) {
  const session = useSession();
  const [open, setOpen] = useState(true);
  const [onlyWrites, setOnlyWrites] = useState(false);
  const writes = onlyWrites && hasContents;
  const pages = usePages("resource/uses", { resource: id, at, writes }, (list) => list.uses);
  const list = pages.value;
  // The last use up to the position is kept in sight.
  const reveal = useMemo(
    () => ({ index: at !== undefined && list?.before ? list.before - 1 : undefined }),
    [list?.before, list?.total, at === undefined, open],
  );
  const command = ({ node, label }: CommandUse) => <RowNodeLink path={node} label={label} />;
  const access = ({ access, possible, use }: CommandUse) =>
    (use === "run" || use === "layout") && access === "none" ? "" : accessWords[access] + (possible ? " (may)" : "");
  const columns: Column<CommandUse>[] = [
    { key: "command", title: "Command", width: 180, grow: 3, cell: command },
    { key: "pass", title: "Pass", width: 110, grow: 1, cell: (row) => <Text>{row.pass}</Text> },
    { key: "use", title: "Use", width: 120, cell: (row) => <Text>{row.use}</Text> },
    { key: "access", title: "Access", width: 110, cell: (row) => <Text>{access(row)}</Text> },
    { key: "detail", title: "Detail", width: 140, grow: 2, cell: (row) => <Text>{row.detail}</Text> },
    {
      key: "node",
      title: "Path",
      width: 160,
      grow: 2,
      cell: (row) => (
        <span class="label faint path" title={row.node}>
          {row.node}
        </span>
      ),
    },
  ];
  return (
    <section class="uses" aria-label="Uses">
      <header class="line">
        <button class="line" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron open={open} />
          <strong>Uses</strong> <span class="faint">{list && grouped(list.total)}</span>
        </button>
        {hasContents && (
          <Tool icon="edit" label="Only Writes" pressed={writes} onClick={() => setOnlyWrites(!writes)} />
        )}
      </header>
      {open && <Failure of={pages} />}
      {open && list?.total === 0 && <p class="faint">Nothing in the trace {writes ? "writes" : "uses"} it.</p>}
      {open && !!list?.total && (
        <Table label="Uses" columns={columns} rows={pages} reveal={reveal} onOpen={(row) => session.goTo(row.node)} />
      )}
    </section>
  );
}
