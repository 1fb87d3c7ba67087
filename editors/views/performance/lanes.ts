// Arranges a timeline's tracks as the rows that are drawn, and finds spans in them.
import type { CounterTrack, ProfileTimeline, TimelineSpan, TimelineTrackKind, TimeRow } from "../../generated/methods";

export interface Stretch {
  startNs: number;
  timeNs: number;
}

export interface Lane {
  key: string;
  kind: TimelineTrackKind | "heading" | "frames" | "commands" | "counter";
  label: string;
  /** Where its spans get their colour. */
  colour?: TimelineTrackKind;
  pipeline?: string;
  /** By their starts, and none overlaps the next. */
  spans: TimelineSpan[];
  /** For each span of an open pass, the command's own time. */
  commands?: TimeRow[];
  counter?: CounterTrack;
}

export interface Place {
  lane: Lane;
  span: TimelineSpan;
}

export interface OpenPass {
  path: string;
  commands: TimeRow[];
}

export const endOf = ({ startNs, timeNs }: Stretch): number => startNs + timeNs;
export const heightOf = ({ kind }: Lane): number => (kind === "counter" ? 36 : kind === "heading" ? 22 : 24);
export const holdsPasses = ({ kind }: Lane): boolean => kind === "render" || kind === "compute" || kind === "transfer";

/** Spans that overlap go into further rows. */
function stacked(spans: TimelineSpan[]): TimelineSpan[][] {
  const rows: TimelineSpan[][] = [];
  for (const span of spans) {
    const free = rows.find((row) => endOf(row.at(-1) as TimelineSpan) <= span.startNs);
    if (free) free.push(span);
    else rows.push([span]);
  }
  return rows;
}

/** Commands are measured one by one, so each is drawn as its share of the pass. */
function commandSpans(pass: TimelineSpan, commands: TimeRow[]): TimelineSpan[] {
  let next = pass.startNs;
  return commands.map(({ path, label, share, basis }) => {
    const span = { path, label, startNs: next, timeNs: share * pass.timeNs, commands: 1, basis };
    next = endOf(span);
    return span;
  });
}

/** `closed` has the headings whose tracks are left out. */
export function lanesOf(timeline: ProfileTimeline, closed: ReadonlySet<string>, open: OpenPass | undefined): Lane[] {
  const lanes: Lane[] = [];
  if (timeline.frames.length > 0)
    lanes.push({ key: "frames", kind: "frames", label: "Frames", spans: timeline.frames });
  let heading: string | undefined;
  const enter = (group: string) => {
    if (group !== heading) lanes.push({ key: group, kind: "heading", label: group, spans: [] });
    heading = group;
    return !closed.has(group);
  };
  for (const [index, { kind, label, group, pipeline, spans: all }] of timeline.tracks.entries()) {
    if (!enter(group)) continue;
    for (const [row, spans] of stacked(all).entries()) {
      lanes.push({ key: `${index}.${row}`, kind, colour: kind, label: row ? "" : label, pipeline, spans });
      const pass = open && kind !== "pipeline" && spans.find(({ path }) => path === open.path);
      if (!pass) continue;
      const { commands } = open;
      lanes.push({
        key: "commands",
        kind: "commands",
        colour: kind,
        label: "Commands",
        spans: commandSpans(pass, commands),
        commands,
      });
    }
  }
  for (const counter of timeline.counters)
    if (enter("Counters"))
      lanes.push({ key: counter.counter.id, kind: "counter", label: counter.counter.label, spans: [], counter });
  return lanes;
}

/** The node's own span, in the preferred lane if it is there; otherwise that of the pass around it. */
export function locate(lanes: Lane[], path: string | undefined, preferred?: string): Place | undefined {
  if (path === undefined) return undefined;
  const among = (keeps: (lane: Lane) => boolean, matches: (span: TimelineSpan) => boolean) => {
    for (const lane of lanes.filter(keeps)) {
      const span = lane.spans.find(matches);
      if (span) return { lane, span };
    }
  };
  const same = (span: TimelineSpan) => span.path === path;
  return (
    among(({ key }) => key === preferred, same) ??
    among(({ kind }) => kind !== "pipeline", same) ??
    among(holdsPasses, (span) => path.startsWith(`${span.path}/`))
  );
}

/** The one at that time, or else the nearest within `reach`. */
export function nearest<T extends Stretch>(stretches: T[], timeNs: number, reach = Infinity): T | undefined {
  let best;
  for (const stretch of stretches) {
    const distance = Math.max(stretch.startNs - timeNs, timeNs - endOf(stretch), 0);
    if (distance <= reach) [best, reach] = [stretch, distance];
  }
  return best;
}

/** Where a key moves the selection. With none, every such key goes to the first pass. */
export function stepFrom(lanes: Lane[], from: Place | undefined, key: string): Place | undefined {
  const filled = lanes.filter(({ spans }) => spans.length > 0);
  const place = (lane?: Lane, span?: TimelineSpan) => lane && span && { lane, span };
  if (!from) {
    const lane = filled.find(holdsPasses) ?? filled[0];
    return place(lane, lane?.spans[0]);
  }
  const { lane, span } = from;
  if (key === "ArrowUp" || key === "ArrowDown") {
    const next = filled[filled.indexOf(lane) + (key === "ArrowUp" ? -1 : 1)];
    return place(next, next && nearest(next.spans, span.startNs + span.timeNs / 2));
  }
  const at = lane.spans.indexOf(span);
  const places: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: lane.spans.length - 1 };
  return place(lane, lane.spans[places[key] ?? -1]);
}
