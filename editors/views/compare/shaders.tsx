// The lines that differ between a shader of each trace.
import { useMemo } from "preact/hooks";
import type { ComparedChange, ComparedLine, ComparedShader } from "../../generated/methods";
import { useQuery } from "../client/query";
import { Empty, Failure, Link, Spinner } from "../controls/controls";
import { numbered, Select } from "../controls/select";
import "../controls/source_view.css";
import { tokenizer, type Token } from "../controls/syntax";
import { Table, type Column } from "../controls/table";
import { fileName, grouped } from "../controls/wording";
import type { Pair } from "./sides";

/** A hunk ends with its file, and where lines were left out. */
function hunksOf(lines: readonly ComparedLine[]) {
  const hunks: { count: number; first: ComparedLine }[] = [];
  let last: { a?: number; b?: number } = {};
  for (const line of lines) {
    const hunk = hunks.at(-1);
    const follows = (side: "a" | "b") => !line[side] || !last[side] || line[side] === last[side] + 1;
    if (hunk?.first.file === line.file && follows("a") && follows("b")) ++hunk.count;
    else {
      hunks.push({ count: 1, first: line });
      last = {};
    }
    last = { a: line.a ?? last.a, b: line.b ?? last.b };
  }
  return hunks;
}

function tokensOf({ file, text }: ComparedLine): Token[] {
  const language = file ? (/\.(hlsl|slang|wgsl)i?$/.exec(file)?.[1] ?? "glsl") : "spirv";
  return tokenizer([text], language)(0);
}

const signs = { same: " ", changed: " ", added: "+", removed: "−" };

function Diff({ of: { lines } }: { of: ComparedShader }) {
  const hunks = useMemo(() => hunksOf(lines), [lines]);
  const longest = useMemo(() => lines.reduce((most, { text }) => Math.max(most, text.length), 0), [lines]);
  const columns: Column<ComparedLine>[] = [
    { key: "a", title: "A", width: 56, numeric: true, cell: (line) => <span class="faint">{line.a}</span> },
    { key: "b", title: "B", width: 56, numeric: true, cell: (line) => <span class="faint">{line.b}</span> },
    {
      key: "text",
      title: "Line",
      width: 48 + 7.5 * longest,
      grow: 1,
      cell: (line) => (
        <code class={line.status}>
          {signs[line.status]}{" "}
          {tokensOf(line).map(({ text, kind }) => (kind ? <span data-token={kind}>{text}</span> : text))}
        </code>
      ),
    },
  ];
  return (
    <div class="source-diff">
      <Table
        label="Diff"
        columns={columns}
        rows={lines}
        rowHeight={20}
        groups={hunks}
        groupHeading={({ first }) => (
          <span class="label faint" title={first.file}>
            {fileName(first.file) || "Disassembly"}, line {first.b ?? first.a}
          </span>
        )}
      />
    </div>
  );
}

interface Props {
  pair: Pair;
  /** Those that have a shader on both sides. */
  changes: readonly ComparedChange[];
  chosen?: ComparedChange;
  onChoose: (change?: ComparedChange) => void;
}

export function Shaders({ pair, changes, chosen = changes[0], onChoose }: Props) {
  const { shaderA: a, shaderB: b } = chosen ?? {};
  const query = useQuery("compare/shader", a && b ? { other: pair.other, a, b, context: 5 } : undefined);
  if (!chosen) return <Empty icon="pass">The commands that have a partner run the same shaders.</Empty>;
  const diff = query.busy ? undefined : query.value;
  const node = chosen.nodeA ?? chosen.nodeB;
  return (
    <>
      <div class="toolbar">
        <Select
          label="Shader"
          value={changes.findIndex(({ shaderA, shaderB }) => shaderA === a && shaderB === b)}
          options={numbered(changes.map(({ name, b, nodeB }) => `${name}: ${b ?? nodeB?.label ?? ""}`))}
          onChange={(index) => onChoose(changes[index])}
        />
        {query.busy && <Spinner />}
        {diff && (
          <>
            <span class="status added">+{grouped(diff.added)}</span>
            <span class="status removed">−{grouped(diff.removed)}</span>
            {diff.form !== "source" && <span class="faint">Disassembly: the sources are absent or the same</span>}
          </>
        )}
        <span class="label">
          First at <Link onClick={() => pair.showRow(chosen)}>{node?.label}</Link>
          {node?.within && <span class="faint"> in {node.within}</span>}
        </span>
      </div>
      <Failure of={query} />
      {diff && <Diff key={`${a} ${b}`} of={diff} />}
    </>
  );
}
