// The two command trees side by side, with a walk through the changes and what has changed at the selected pair.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { ComparedChange, ComparedRow } from "../../generated/methods";
import { usePages } from "../client/pages";
import { useSession } from "../client/session";
import { Chevron, Failure, Icon, Link, Tool } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { counted, grouped } from "../controls/wording";
import { AlignedTree } from "./aligned";
import { KindIcon, SideLink, SideMark, Status, type Pair, type Side } from "./sides";

export interface Place {
  side: Side;
  node: string;
}

interface Shown {
  row: ComparedRow;
  depth: number;
  parent?: number;
}

interface Props {
  pair: Pair;
  names: Record<Side, string>;
  /** The first of `total`. */
  changes: readonly ComparedChange[];
  total: number;
  /** Each new object selects the row of that node. */
  place?: Place;
  onShader: (change: ComparedChange) => void;
}

const kindNames: Record<ComparedChange["kind"], string> = {
  structure: "Structure",
  argument: "Argument",
  state: "State",
  binding: "Binding",
  constant: "Constant",
  shader: "Shader",
  contents: "Contents",
};

function Value({ of, side }: { of: ComparedChange; side: Side }) {
  const text = of[side];
  if (text === undefined)
    return <span class="faint">{of.status === (side === "a" ? "added" : "removed") && "absent"}</span>;
  return (
    <span class="label value" title={text}>
      {text}
    </span>
  );
}

function Changes({ pair, row, onShader }: Pick<Props, "pair" | "onShader"> & { row?: ComparedRow }) {
  const query = usePages("compare/changes", { other: pair.other, row: row?.id }, ({ changes }) => changes);
  const columns: Column<ComparedChange>[] = [
    {
      key: "name",
      title: "Change",
      width: 200,
      grow: 1.3,
      cell: (change) => (
        <>
          <Status of={change.status} />
          <span class="label" title={change.text}>
            {change.name}
          </span>
          {change.shaderA && change.shaderB && <Link onClick={() => onShader(change)}>Show Diff</Link>}
        </>
      ),
    },
    { key: "kind", title: "Kind", width: 84, cell: ({ kind }) => <span class="faint">{kindNames[kind]}</span> },
    { key: "a", title: "A", width: 100, grow: 1, cell: (change) => <Value of={change} side="a" /> },
    { key: "b", title: "B", width: 100, grow: 1, cell: (change) => <Value of={change} side="b" /> },
    {
      key: "where",
      title: "First At",
      width: 140,
      grow: 1,
      cell: (change) => (
        <>
          <span class="label">
            <Link onClick={() => pair.showRow(change)}>{(change.nodeA ?? change.nodeB)?.label}</Link>
          </span>
          {change.commands > 1 && (
            <span class="faint" title={change.varies ? "Some of them have other values" : undefined}>
              +{grouped(change.commands - 1)}
              {change.varies && ", varying"}
            </span>
          )}
        </>
      ),
    },
  ];
  const total = query.value?.total ?? 0;
  return (
    <section class="changes" aria-label="Changes" aria-busy={query.busy}>
      <header class="line">
        <b>{row ? "Changes at the selection" : "All changes"}</b>
        <SideLink side="a" node={row?.a} />
        <SideLink side="b" node={row?.b} />
      </header>
      <Failure of={query} />
      {total > 0 ? (
        <Table
          label="Changes"
          rows={query}
          version={String(row?.id)}
          onOpen={pair.showRow}
          details={({ text }) => text}
          columns={columns}
        />
      ) : (
        query.value && <p class="faint">No argument, state, binding or shader differs here.</p>
      )}
    </section>
  );
}

export function Commands({ pair, names, changes, total, place, onShader }: Props) {
  const session = useSession();
  const [onlyChanged, setOnlyChanged] = useState(false);
  const [attempt, setAttempt] = useState(0);
  const tree = useMemo(() => new AlignedTree(session, { other: pair.other, onlyChanged }), [onlyChanged, attempt]);
  const [selected, setSelected] = useState<ComparedRow>();
  const [reveal, setReveal] = useState<{ index?: number }>();
  const [step, setStep] = useState(0);
  const lines = tree.lines.value;

  const select = (row: ComparedRow | undefined) => {
    setSelected(row);
    setReveal({ index: row && tree.placeOf(row.id) });
  };
  useEffect(() => {
    let current = true;
    if (place) tree.reveal(place.side, place.node).then((row) => current && select(row), session.report);
    else select(undefined);
    return () => void (current = false);
  }, [place, tree]);
  const goToChange = (index: number) => {
    setStep(index);
    if (changes[index]) pair.showRow(changes[index]);
  };
  useEffect(() => void (place || goToChange(0)), []);
  const move = (by: number) => goToChange((step + by + changes.length) % changes.length);

  const canOpen = (row: ComparedRow) => row.hasChildren && (!onlyChanged || row.changesInside);
  const openState = ({ row }: Shown) => (canOpen(row) ? tree.isOpen(row) : undefined);
  const toggle = ({ row, depth }: Shown) => canOpen(row) && tree.setOpen(row, depth, !tree.isOpen(row));
  const rowAt = (index: number): Shown | undefined => {
    const line = lines[index];
    const row = line && tree.rowOf(line);
    return row && { row, depth: line.branch.depth, parent: line.branch.row };
  };
  const columnOf = (side: Side): Column<Shown> => ({
    key: side,
    title: side.toUpperCase(),
    width: 200,
    grow: 1,
    heading: (
      <>
        <SideMark side={side} />
        <span class="label">{names[side]}</span>
      </>
    ),
    cell(shown) {
      const { row, depth } = shown;
      const node = row[side];
      const open = openState(shown);
      if (!node) return <span class="side absent" />;
      return (
        <span class={`side line ${row.status}`} data-path={node.path} style={{ paddingLeft: `${4 + 12 * depth}px` }}>
          <span class="twistie" onClick={() => toggle(shown)} onDblClick={(event) => event.stopPropagation()}>
            {open !== undefined && <Chevron open={open} />}
          </span>
          <KindIcon of={node} />
          <span class="label" title={`${node.label}\n${node.path}`}>
            {node.label}
          </span>
          <Status of={row.status} />
          {row.status === "same" && row.changesInside && (
            <span class="status changed inside" role="img" aria-label="changes inside" title="Changes inside">
              <Icon name="circle-small-filled" />
            </span>
          )}
        </span>
      );
    },
  });

  return (
    <div
      class="commands"
      onKeyDown={(event) => {
        if (event.key !== "F7" || changes.length === 0) return;
        event.preventDefault();
        move(event.shiftKey ? -1 : 1);
      }}
    >
      {total > 0 && (
        <div class="toolbar">
          <Tool icon="arrow-up" label="Previous Change" onClick={() => move(-1)} />
          <Tool icon="arrow-down" label="Next Change" onClick={() => move(1)} />
          <span class="step" role="status" aria-label="Change">
            {grouped(step + 1)} of {counted(changes.length, "change")}
            {total > changes.length && `, the first of ${grouped(total)}`}
          </span>
          <span class="label faint" title={changes[step]?.text}>
            {changes[step]?.text}
          </span>
          {selected && <Link onClick={() => select(undefined)}>List All Changes</Link>}
          <Tool
            icon="filter"
            label="Only Changes"
            pressed={onlyChanged}
            onClick={() => {
              if (selected) pair.showRow({ nodeA: selected.a, nodeB: selected.b });
              setOnlyChanged(!onlyChanged);
            }}
          />
        </div>
      )}
      <Failure of={{ error: tree.error.value, retry: () => setAttempt(attempt + 1) }} />
      <div class="trees">
        <Table
          label="Commands of both traces"
          columns={[columnOf("a"), columnOf("b")]}
          rows={{ count: lines.length, rowAt }}
          reveal={reveal}
          onSelect={({ row }) => setSelected(row)}
          onOpen={toggle}
          tree={{
            levelOf: ({ depth }) => depth + 1,
            isOpen: openState,
            parentOf: ({ parent }) => tree.placeOf(parent),
          }}
        />
      </div>
      {total > 0 && <Changes key={selected?.id} row={selected} {...{ pair, onShader }} />}
    </div>
  );
}
