// The section Cost Graph: a flame graph from frames down to lines, over a list of what the selected bar holds.
import { hierarchy, type HierarchyNode } from "d3-hierarchy";
import { useMemo, useRef, useState } from "preact/hooks";
import type { CostNode, CostNodeKind } from "../../../generated/methods";
import { useQuery } from "../../client/query";
import { useSession } from "../../client/session";
import { useTabs, type ViewProps } from "../../client/tabs";
import { Icon, Link, RowLink, Tool } from "../../controls/controls";
import { Mark } from "../../controls/figures";
import { FlameGraph } from "../../controls/flame_graph";
import { Table, type Column } from "../../controls/table";
import { grouped, humanTime, percentage } from "../../controls/wording";
import { Counting, NoShaders, Notes, ScopeChooser, useScope } from "./scope";
import "./shaders.css";

type Bar = HierarchyNode<CostNode>;

const title = "Building the cost graph";

const icons: Record<CostNodeKind, string> = {
  root: "flame",
  frame: "window",
  pass: "layers",
  pipeline: "circuit-board",
  stage: "file-code",
  function: "symbol-method",
  line: "code",
};

function treeOf(nodes: CostNode[]): Bar {
  const children = new Map<CostNode | undefined, CostNode[]>(nodes.map((node) => [node, []]));
  for (const node of nodes) if (node.parent !== undefined) children.get(nodes[node.parent])?.push(node);
  // A share includes those of its children, so nothing is summed.
  return hierarchy(nodes[0] as CostNode, (node) => children.get(node)).each((bar) =>
    Object.assign(bar, { value: bar.data.share }),
  );
}

const figuresOf = ({ share, timeNs }: CostNode) =>
  timeNs === undefined ? percentage(share) : `${percentage(share)}, ${humanTime(timeNs)}`;

const MarkOf = ({ node, short }: { node: CostNode; short?: boolean }) => (
  <Mark basis={node.basis === "measured" ? "measured" : "estimated"} short={short} />
);

function Details({ bar, onSelect }: { bar: Bar; onSelect: (bar: Bar) => void }) {
  const session = useSession();
  const tabs = useTabs();
  const { kind, label, node, fileId, line, executions } = bar.data;
  const above = (wanted: CostNodeKind) => bar.ancestors().find(({ data }) => data.kind === wanted)?.data;
  const showSource = () =>
    tabs.open("Performance", {
      section: "Shaders",
      node: above("pass")?.node ?? node,
      pipeline: above("pipeline")?.node,
      file: fileId ?? bar.find(({ data }) => data.fileId !== undefined)?.data.fileId,
      line,
    });
  const rows = useMemo(() => bar.children?.toSorted((a, b) => b.data.share - a.data.share) ?? [], [bar]);
  const columns: Column<Bar>[] = [
    {
      key: "label",
      title: "Made of",
      width: 160,
      grow: 1,
      cell: (row) => (
        <>
          <Icon name={`${icons[row.data.kind]} cost-${row.data.kind}`} />
          <RowLink title={row.data.label} onClick={() => onSelect(row)}>
            {row.data.label}
          </RowLink>
        </>
      ),
    },
    {
      key: "time",
      title: "Time",
      width: 110,
      numeric: true,
      cell: ({ data }) =>
        data.timeNs !== undefined && (
          <>
            {humanTime(data.timeNs)} <MarkOf node={data} short />
          </>
        ),
    },
    {
      key: "share",
      title: "Share",
      width: 110,
      numeric: true,
      cell: ({ data }) => percentage(data.share),
      bar: ({ data }) => data.share / (bar.data.share || 1),
    },
  ];
  return (
    <>
      <section class="figures chosen" aria-label="Selected Bar">
        <span class="line">
          <Icon name={`${icons[kind]} cost-${kind}`} />
          <b class="label">{label}</b>
        </span>
        <span class="line">
          {figuresOf(bar.data)} <MarkOf node={bar.data} />
        </span>
        {executions !== undefined && (
          <span class="line">
            {grouped(executions)} {kind === "line" ? "executions" : "invocations"} <Mark basis="counted" />
          </span>
        )}
        {node !== undefined && <Link onClick={() => session.goTo(node)}>Select in Navigator</Link>}
        {node !== undefined && <Link onClick={showSource}>Show Source</Link>}
      </section>
      {rows.length > 0 && (
        <Table label="Parts" columns={columns} rows={rows} version={`${bar.data.parent} ${label}`} onOpen={onSelect} />
      )}
    </>
  );
}

function Graph({ nodes }: { nodes: CostNode[] }) {
  const root = useMemo(() => treeOf(nodes), [nodes]);
  const element = useRef<HTMLDivElement>(null);
  const [zoomed, setZoomed] = useState(root);
  const [selected, setSelected] = useState(root);
  const [sought, setSought] = useState("");
  const wanted = sought.trim().toLowerCase();
  const matches = useMemo(
    () =>
      root
        .descendants()
        .filter(({ data }) => wanted && data.label.toLowerCase().includes(wanted))
        .sort((a, b) => b.data.share - a.data.share),
    [root, wanted],
  );
  const found = useMemo(() => (wanted ? new Set(matches) : undefined), [matches]);

  const zoom = (bar: Bar) => {
    setZoomed(bar);
    if (!selected.ancestors().includes(bar)) setSelected(bar);
  };
  /** Zooms out as far as is needed to hold the bar, and in as far as is needed to read it. */
  const reveal = (bar: Bar) => {
    const way = bar.ancestors();
    const around = way.includes(zoomed) ? zoomed : root;
    const isWideIn = (outer: Bar) => bar.data.share >= outer.data.share / 25;
    setZoomed(isWideIn(around) ? around : (way.findLast(isWideIn) ?? bar));
    setSelected(bar);
  };
  const step = (by: number) => {
    const at = matches.indexOf(selected);
    const next = matches.at((at < 0 && by < 0 ? -1 : at + by) % matches.length);
    if (next) reveal(next);
  };

  return (
    <>
      <div class="line find">
        <div class="filter-bar">
          <input
            aria-label="Find"
            placeholder="Find a pass, pipeline, function or line"
            spellcheck={false}
            value={sought}
            onInput={(event) => setSought(event.currentTarget.value)}
            onKeyDown={({ key, shiftKey }) => {
              if (key === "Enter") step(shiftKey ? -1 : 1);
              if (key === "Escape") setSought("");
              if (key === "ArrowDown") element.current?.focus();
            }}
          />
        </div>
        <Tool icon="arrow-up" label="Previous Match" disabled={matches.length === 0} onClick={() => step(-1)} />
        <Tool icon="arrow-down" label="Next Match" disabled={matches.length === 0} onClick={() => step(1)} />
        <span class="faint" role="status">
          {found &&
            (matches.length ? `${matches.indexOf(selected) + 1 || "?"} of ${grouped(matches.length)}` : "No results")}
        </span>
        <span class="line end">
          <Tool
            icon="zoom-in"
            label="Zoom to the Selected Bar"
            disabled={selected === zoomed}
            onClick={() => zoom(selected)}
          />
          <Tool
            icon="zoom-out"
            label="Zoom Out"
            disabled={zoomed === root}
            onClick={() => zoom(zoomed.parent ?? root)}
          />
          <Tool icon="screen-full" label="Show All" disabled={zoomed === root} onClick={() => zoom(root)} />
        </span>
      </div>
      <FlameGraph
        label="Costs"
        element={element}
        root={root}
        zoomed={zoomed}
        onZoom={zoom}
        selected={selected}
        onSelect={setSelected}
        found={found}
        titleOf={(node) => `${node.label}\n${figuresOf(node)}, ${node.basis}`}
        classOf={({ kind }) => `cost-${kind}`}
      >
        {(node) => (
          <>
            <span class="label">{node.label}</span>
            <span class="label amount">{figuresOf(node)}</span>
          </>
        )}
      </FlameGraph>
      <Details bar={selected} onSelect={reveal} />
    </>
  );
}

export function CostGraphSection({ target, active }: ViewProps) {
  const scope = useScope(target, active, true);
  const query = useQuery("profiling/costGraph", { node: scope.node }, { delay: 150, progress: title });
  const graph = query.busy ? undefined : query.value;
  return (
    <div class="shader-cost" aria-busy={query.busy}>
      <div class="toolbar">
        <ScopeChooser scope={scope} />
      </div>
      {graph ? <Notes notes={graph.notes} /> : <Counting query={query} title={title} />}
      {graph && (graph.nodes.length > 1 ? <Graph nodes={graph.nodes} /> : <NoShaders scope={scope} />)}
    </div>
  );
}
