// Each resource's lifetime across the passes, under the memory that is live at each.
import type { ComponentChildren } from "preact";
import type { MemoryLifetime, MemoryOrder, MemoryPass, PassSpan, Retention } from "../../generated/methods";
import { usePages } from "../client/pages";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, NodeLink } from "../controls/controls";
import { Table, type Column } from "../controls/table";
import { humanBytes } from "../controls/wording";
import { Elsewhere, Name, useOpen, type TableProps } from "./parts";

const retentionWords: Record<Retention, string> = {
  withinFrame: "Its frame",
  acrossFrames: "Later frames",
  host: "The CPU",
  external: "Outside use",
  untouched: "No pass",
};

interface StripProps {
  passes: MemoryPass[];
  height: number;
  class?: string;
  children: ComponentChildren;
}

/** A drawing one unit wide for each pass. Pointing names the pass, and a click selects it. */
function Strip({ passes, height, class: colour = "", children }: StripProps) {
  const session = useSession();
  const passUnder = (event: MouseEvent) => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    return passes[Math.floor(((event.clientX - left) / width) * passes.length)];
  };
  const describe = (pass?: MemoryPass) =>
    pass
      ? `${pass.label}, frame ${pass.frame}: ${humanBytes(pass.liveBytes)} live of ${humanBytes(pass.existingBytes)}`
      : "";
  return (
    <div
      class={`strip ${colour}`}
      onPointerMove={(event) => (event.currentTarget.title = describe(passUnder(event)))}
      onClick={(event) => {
        const pass = passUnder(event);
        if (pass) session.goTo(pass.path);
      }}
    >
      <svg viewBox={`0 0 ${passes.length} ${height}`} preserveAspectRatio="none" aria-hidden="true">
        {children}
      </svg>
    </div>
  );
}

const band = (spans: PassSpan[], thickness: number) =>
  spans.map(({ first, last }) => `M${first} ${11 - thickness / 2}H${last + 1}v${thickness}H${first}z`).join("");

export function Lifetimes({ element, narrowing, sort, onSort, show }: TableProps) {
  const params = { ...narrowing, sortBy: sort.by, descending: sort.descending };
  const pages = usePages("memory/lifetimes", params, (list) => list.lifetimes);
  const timeline = useQuery("memory/timeline", {});
  const open = useOpen(show);
  const selected = `${useSession().position.value?.node?.path}/`;
  if (!pages.value || !timeline.value) return <Failure of={pages.error ? pages : timeline} />;
  const { passes, peak } = timeline.value;
  if (!peak)
    return <Empty icon="graph-left">This trace has no passes. Capture frames that draw, dispatch or copy.</Empty>;
  if (pages.value.total === 0) return <Empty icon="filter">No resource matches.</Empty>;

  const peakPass = passes[peak.pass] as MemoryPass;
  const frameLines = passes
    .map(({ frame }, at) => (at && frame !== passes[at - 1]?.frame ? `M${at} 0v100` : ""))
    .join("");
  const current = passes.findIndex(({ path }) => selected.startsWith(`${path}/`));
  const guides = (
    <>
      <path class="frames" d={frameLines} />
      {current >= 0 && <path class="current" d={`M${current} 0h1v100h-1z`} />}
    </>
  );
  const top = (bytes: number) => 100 - (96 * bytes) / Math.max(1, peak.existingBytes);
  const area = (field: "liveBytes" | "existingBytes") =>
    `M0 100${passes.map((pass) => `V${top(pass[field]).toFixed(1)}h1`).join("")}V100z`;

  const columns: Column<MemoryLifetime, MemoryOrder>[] = [
    { key: "name", title: "Name", width: 160, grow: 1, cell: (row) => <Name of={row} open={open} /> },
    { key: "size", title: "Size", width: 84, numeric: true, cell: (row) => humanBytes(row.bytes) },
    { key: "used", title: "Kept For", width: 100, unsorted: true, cell: (row) => retentionWords[row.retention] },
    {
      key: "firstUse",
      title: "Passes",
      width: 240,
      grow: 4,
      unsorted: true,
      heading: (
        <Strip passes={passes} height={100} class="totals used">
          <path class="exists" d={area("existingBytes")} />
          <path class="live" d={area("liveBytes")} />
          <path class="written" d={`M${peak.pass} 100V${top(peak.liveBytes)}h1V100z`} />
          {guides}
        </Strip>
      ),
      cell: (row) => (
        <Strip passes={passes} height={22} class={row.type}>
          {guides}
          <path class="exists" d={band(row.exists ? [row.exists] : [], 2)} />
          <path class="live" d={band(row.live, 6)} />
          <path class="read" d={band(row.reads, 14)} />
          <path class="written" d={band(row.writes, 14)} />
        </Strip>
      ),
    },
  ];
  return (
    <>
      <p class="peak" role="status">
        At most <strong>{humanBytes(peak.liveBytes)}</strong> of {humanBytes(peak.existingBytes)} is live at once, at{" "}
        <NodeLink path={peakPass.path} label={peakPass.label} />. Aliasing could save{" "}
        <strong>{humanBytes(peak.savableBytes)}</strong> <span class="faint">(estimated)</span>.
      </p>
      <Table
        label="Lifetimes"
        element={element}
        columns={columns}
        rows={pages}
        version={JSON.stringify(params)}
        sort={sort}
        onSort={onSort}
        isFaint={(row) => row.retention === "untouched"}
        onOpen={open}
        details={(row) => (
          <>
            <strong class="label">{row.name}</strong>
            <Elsewhere of={row} modes={["Resources", "Allocations"]} show={show} />
          </>
        )}
      />
      <p class="key faint attachment">
        <span class="dot written" /> Written <span class="dot read" /> Read <span class="dot live" /> Live
        <span class="dot exists" /> Exists, but is not needed
      </p>
    </>
  );
}
