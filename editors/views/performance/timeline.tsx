// The Timeline section: its selection, its open pass, its measured range and its keys.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ProfileTimeline, TimeRow } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { useTabs, type ViewProps } from "../client/tabs";
import { useTimes } from "../client/times";
import { Empty, Failure, Link, Spinner, Tool, Waiting } from "../controls/controls";
import { Mark, Time } from "../controls/figures";
import { counted, percentage } from "../controls/wording";
import { Elsewhere } from "./elsewhere";
import { Notes } from "./header";
import { endOf, holdsPasses, lanesOf, locate, stepFrom, type Place, type Stretch } from "./lanes";
import { RangeTable } from "./range_table";
import { useTimeAxis } from "./time_axis";
import "./timeline.css";
import { Tracks } from "./tracks";

const steps = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End"];

function union(one: Stretch, other: Stretch): Stretch {
  const startNs = Math.min(one.startNs, other.startNs);
  return { startNs, timeNs: Math.max(endOf(one), endOf(other)) - startNs };
}

/** `row` is the span's own measurement, where it has one. */
function Selected({ place: { lane, span }, row }: { place: Place; row?: TimeRow }) {
  const whole = lane.kind === "commands" ? "its pass" : "all passes";
  return (
    <>
      <strong class="label">{span.label}</strong>
      <Time of={row ?? span} whole />
      <Mark basis={span.basis} />
      <span class="faint">
        {row && `${percentage(row.share)} of ${whole}`}
        {row && lane.kind !== "commands" && " · "}
        {lane.kind !== "commands" && counted(span.commands, "command")}
      </span>
      {row?.note && <span class="tone-warning">{row.note}</span>}
    </>
  );
}

function Timeline({ timeline, target, active }: ViewProps & { timeline: ProfileTimeline }) {
  const session = useSession();
  const { saveFile } = useHost();
  const element = useRef<HTMLDivElement>(null);
  const axis = useTimeAxis(timeline.durationNs);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [openPass, setOpenPass] = useState<string>();
  const [range, setRange] = useState<Stretch>();
  const passTimes = useTimes("profiling/passes");
  const commands = useQuery("profiling/commands", openPass === undefined ? undefined : { node: openPass });
  const measured = commands.busy ? undefined : commands.value;
  const lanes = useMemo(
    () => lanesOf(timeline, closed, openPass && measured ? { path: openPass, commands: measured.rows } : undefined),
    [timeline, closed, openPass, measured],
  );

  // It runs ahead of the position, which waits for the backend.
  const position = session.position.value?.node?.path;
  const [cursor, setCursor] = useState<{ path?: string; lane?: string }>({ path: position });
  useLayoutEffect(() => {
    if (!session.moving.value && position !== cursor.path) setCursor({ path: position });
  }, [position, session.moving.value]);
  const selected = useMemo(() => locate(lanes, cursor.path, cursor.lane), [lanes, cursor]);
  useEffect(() => {
    if (!selected || !active) return;
    const { span } = selected;
    const { startNs, timeNs } = axis.visible;
    if (endOf(span) <= startNs || span.startNs >= startNs + timeNs)
      axis.show({ startNs: span.startNs + (Math.min(span.timeNs, timeNs) - timeNs) / 2, timeNs });
  }, [selected?.span.path, active]);

  const select = ({ lane, span }: Place, replace = false) => {
    setCursor({ path: span.path, lane: lane.key });
    session.goTo(span.path, replace);
  };
  const open = ({ lane, span }: Place) => {
    const closes = holdsPasses(lane) && span.path === openPass;
    if (holdsPasses(lane)) setOpenPass(closes ? undefined : span.path);
    if (!closes) axis.focusOn(span);
  };
  useEffect(() => {
    const node = target?.node;
    if (node === undefined) return;
    const pass = locate(lanesOf(timeline, new Set(), undefined), node);
    setClosed(new Set());
    session.goTo(node);
    if (pass) axis.focusOn(pass.span);
    if (pass && pass.span.path !== node) setOpenPass(pass.span.path);
  }, [target]);

  const zoomIn = () => axis.zoomBy(2, selected?.span);
  const zoomOut = () => axis.zoomBy(0.5, selected?.span);
  const zoomToSelection = () => selected && axis.focusOn(selected.span);
  const measure = () => setRange(range ? undefined : (selected?.span ?? axis.visible));
  const keys: Record<string, (() => void) | undefined> = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": axis.fit,
    f: zoomToSelection,
    a: () => axis.panBy(-axis.width / 5),
    d: () => axis.panBy(axis.width / 5),
    m: measure,
    Escape: () => setRange(undefined),
    Enter: () => selected && open(selected),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== element.current || event.altKey || event.ctrlKey || event.metaKey) return;
    const act = keys[event.key];
    if (!act && !steps.includes(event.key)) return;
    event.preventDefault();
    if (act) return act();
    const next = stepFrom(lanes, selected, event.key);
    if (next) select(next, event.repeat);
    else if (event.key === "ArrowDown") element.current?.scrollBy({ top: 72 });
    if (next && event.shiftKey) setRange(union(range ?? selected?.span ?? next.span, next.span));
  };
  const exportTimeline = () =>
    void session
      .call("profiling/exportTimeline", {})
      .then(({ text }) => saveFile?.("timeline.json", text), session.report);

  const path = selected?.span.path ?? "";
  const isPass = selected && holdsPasses(selected.lane);
  const command = selected?.lane.kind === "commands" ? measured?.rows.find((row) => row.path === path) : undefined;
  const check = measured?.check;
  return (
    <>
      <div class="toolbar">
        <span class="label faint">Scroll to zoom, drag to pan, and double-click a pass for its commands.</span>
        {commands.busy && <Spinner />}
        <div class="zoom">
          <Tool icon="symbol-ruler" label="Measure a Range" pressed={!!range} onClick={measure} />
          <Tool icon="zoom-out" label="Zoom Out" disabled={axis.whole} onClick={zoomOut} />
          <Tool icon="zoom-in" label="Zoom In" onClick={zoomIn} />
          <Tool icon="target" label="Zoom to Selection" disabled={!selected} onClick={zoomToSelection} />
          <Tool icon="screen-full" label="Fit" pressed={axis.whole} onClick={axis.fit} />
          {saveFile && <Tool icon="desktop-download" label="Export for Perfetto" onClick={exportTimeline} />}
        </div>
      </div>
      <Failure of={commands} />
      <Tracks
        {...{ element, lanes, axis, closed, selected, range, onKeyDown }}
        onToggle={(heading) =>
          setClosed(
            new Set(closed.has(heading) ? [...closed].filter((each) => each !== heading) : [...closed, heading]),
          )
        }
        onSelect={select}
        onOpen={open}
        onRange={setRange}
      />
      <section class="below" aria-label="Selected Span">
        <div class="toolbar" aria-live="polite">
          {!selected && <span class="faint">Select a span for its time. Drag along the ruler to measure a range.</span>}
          {selected && <Selected place={selected} row={isPass ? passTimes.get(path) : command} />}
          {isPass && <Link onClick={() => open(selected)}>{path === openPass ? "Hide" : "Show"} Commands</Link>}
          {selected && selected.lane.kind !== "frames" && (
            <Elsewhere
              sections={selected.lane.colour === "transfer" ? ["Counters"] : ["Counters", "Shaders", "Heat Map"]}
              target={{ node: path }}
            />
          )}
        </div>
        {measured && <Notes notes={[...(check && !check.addsUp ? [check.message] : []), ...measured.notes]} />}
      </section>
      {range && <RangeTable range={range} onZoom={() => axis.focusOn(range)} onClose={() => setRange(undefined)} />}
    </>
  );
}

export function TimelineSection(props: ViewProps) {
  const tabs = useTabs();
  const revision = useSession().profileRevision.value;
  // Behind another tab it keeps what it has.
  const query = useQuery("profiling/timeline", {}, { version: useHeld(revision, props.active) });
  const timeline = query.value;
  return (
    <div class="timeline">
      <Failure of={query} />
      {!timeline && query.busy && <Waiting>Laying out the timeline…</Waiting>}
      {timeline?.durationNs === 0 && (
        <Empty icon="watch">
          <p>{timeline.profile.passes ? "This device gave no times." : "This trace has no passes."}</p>
          <Link onClick={() => tabs.open("Performance", { section: "Counters" })}>Show the counters</Link>
        </Empty>
      )}
      {timeline && timeline.durationNs > 0 && <Timeline timeline={timeline} {...props} />}
    </div>
  );
}
