// What the selected command has bound, by stage.
import { useRef } from "preact/hooks";
import type { BoundItem, Node } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useHost } from "../client/host";
import { usePages } from "../client/pages";
import { Empty, Failure, Icon, Link, NodeLink, Notices, RowLink, Spinner, Text, Tool } from "../controls/controls";
import { FilterBar } from "../controls/filter_bar";
import { Table, type Column } from "../controls/table";
import { grouped, humanBytes } from "../controls/wording";
import { DebugLink, OpenLink, useOpen } from "../resource/open_link";
import { accessWords, layoutOf, openedBy, rangeOf } from "./wording";

export interface Choices {
  filter: string;
  accessed: boolean;
  changed: boolean;
}

function Held({ item, open }: { item: BoundItem; open: (item: BoundItem) => void }) {
  const { resource, resourceId, value, problem } = item;
  return (
    <>
      {problem && <Icon name="warning tone-warning" />}
      {resource !== undefined && (
        <RowLink title={`${resource} (${resourceId})`} onClick={() => open(item)}>
          {resource}
        </RowLink>
      )}
      {resource === undefined && <Text>{value ?? problem}</Text>}
    </>
  );
}

function Details({ item }: { item: BoundItem }) {
  const { slot, name, type, size, value, problem, access, sampler, samplerId, setBy } = item;
  const facts = [type, rangeOf(item), layoutOf(item), size !== undefined && humanBytes(size), value, problem];
  return (
    <>
      <strong class="label">{name || slot}</strong>
      <span class="faint facts">
        {[...facts, access && accessWords[access], item.observed && "seen by a probe"].filter(Boolean).join(" · ")}
      </span>
      {samplerId && <OpenLink to={{ id: samplerId }}>{sampler}</OpenLink>}
      {setBy && <NodeLink path={setBy} label="Go to the command that set it" />}
    </>
  );
}

function columnsOf(open: (item: BoundItem) => void, accessed: boolean): Column<BoundItem>[] {
  const slot = (item: BoundItem) => (
    <>
      <span
        class="change"
        data-kind={item.kind}
        role={item.changed ? "img" : undefined}
        aria-label={item.changed ? "Changed" : undefined}
      />
      <Text faint>{item.slot}</Text>
    </>
  );
  const access = ({ access, observed, kind }: BoundItem) =>
    access && (
      <Text faint>{accessWords[access] + (accessed && kind === "descriptor" && !observed ? " (may)" : "")}</Text>
    );
  return [
    { key: "slot", title: "Slot", hint: "Set.binding[element], or +offset", width: 76, cell: slot },
    {
      key: "name",
      title: "Name",
      width: 110,
      grow: 3,
      cell: ({ name, type }) => <Text faint={!name}>{name || type}</Text>,
    },
    { key: "held", title: "Resource or Value", width: 142, grow: 3, cell: (item) => <Held item={item} open={open} /> },
    { key: "access", title: "Access", width: 86, cell: access },
    { key: "type", title: "Type", width: 130, grow: 1, cell: (item) => <Text>{item.type}</Text> },
    {
      key: "range",
      title: "Range",
      width: 190,
      grow: 3,
      cell: (item) => <Text>{[rangeOf(item), item.resource && item.value].filter(Boolean).join(", ")}</Text>,
    },
    { key: "layout", title: "Layout", width: 110, grow: 1, cell: (item) => <Text>{layoutOf(item)}</Text> },
    {
      key: "size",
      title: "Size",
      width: 80,
      numeric: true,
      cell: ({ size }) => size !== undefined && humanBytes(size),
    },
  ];
}

interface Props {
  node: Node;
  choices: Choices;
  onChoose: (choices: Choices) => void;
  onHide: () => void;
}

export function BoundList({ node, choices, onChoose, onHide }: Props) {
  const { replayAllowed } = useHost();
  const runsShaders = node.kind === "draw" || node.kind === "dispatch";
  const accessed = choices.accessed && replayAllowed && runsShaders;
  const changed = choices.changed && runsShaders;
  const params = { at: node.path, probe: accessed, changed, filter: choices.filter };
  const pages = usePages("bindings/list", params, (list) => list.items);
  const list = pages.value;
  // The rows lag behind the selection.
  const listed = useHeld(params, !pages.busy);
  const table = useRef<HTMLDivElement>(null);
  const openThing = useOpen();
  const open = (item: BoundItem) => {
    const opened = openedBy(item, listed.at);
    if (opened) openThing(opened);
  };
  const whyNot = replayAllowed ? undefined : "It needs a replay, which is off until you trust this workspace.";

  return (
    <section class="bound-list" aria-label="Bound Resources" data-listed={pages.busy ? undefined : node.path}>
      <header class="line">
        <div class="line modes" role="group" aria-label="Show">
          <button class="tool" aria-pressed={!accessed} onClick={() => onChoose({ ...choices, accessed: false })}>
            Bound
          </button>
          <button
            class="tool"
            title={whyNot ?? "Only What the Shaders Really Touched"}
            aria-pressed={accessed}
            disabled={!replayAllowed || !runsShaders}
            onClick={() => onChoose({ ...choices, accessed: true })}
          >
            Accessed
          </button>
          {accessed && pages.busy && <Spinner />}
        </div>
        {node.kind === "draw" && <OpenLink to={{ id: "", kind: "geometry" }}>Geometry</OpenLink>}
        {(node.kind === "draw" || node.kind === "dispatch") && <DebugLink of={{ node: node.path }} />}
        <Tool icon="layout-sidebar-right" label="Hide Bound Resources" onClick={onHide} />
      </header>
      <FilterBar label="Find a Binding" value={choices} onChange={onChoose} onLeave={() => table.current?.focus()}>
        <Tool
          icon="diff-modified"
          label="Only What Changed"
          pressed={changed}
          disabled={!runsShaders}
          onClick={() => onChoose({ ...choices, changed: !changed })}
        />
      </FilterBar>
      <Failure of={pages} />
      <Notices tone="info" of={list?.notes} />
      {list?.total === 0 && (
        <Empty icon="plug">
          {choices.filter || changed ? (
            <Link onClick={() => onChoose({ ...choices, filter: "", changed: false })}>Nothing matches. Show all</Link>
          ) : (
            <p>This names no resource. Select a draw or a dispatch to see what it has bound.</p>
          )}
        </Empty>
      )}
      {!!list?.total && (
        <Table
          label="Bindings"
          element={table}
          columns={columnsOf(open, listed.probe)}
          rows={pages}
          version={list.groups.map(({ title }) => title).join()}
          groups={list.groups}
          groupHeading={({ title, count }) => (
            <>
              <strong class="label">{title}</strong> <span class="faint">{grouped(count)}</span>
            </>
          )}
          isFaint={(item) => item.access === "none"}
          onOpen={open}
          details={(item) => <Details item={item} />}
        />
      )}
      {list?.previous && (
        <p class="line key faint">
          <span class="change" data-changed /> Changed since{" "}
          <NodeLink path={list.previous} label={`the previous ${node.kind === "draw" ? "draw" : "dispatch"}`} />
        </p>
      )}
    </section>
  );
}
