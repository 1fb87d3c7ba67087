// The timeline's ruler and lanes, and what the pointer does on them.
import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../client/session";
import { Chevron, RowLink } from "../controls/controls";
import { Mark } from "../controls/figures";
import { useVirtualList } from "../controls/virtual_list";
import { humanTime } from "../controls/wording";
import { amount } from "./amounts";
import { LanePlot } from "./lane_plot";
import { heightOf, nearest, type Lane, type Place, type Stretch } from "./lanes";
import { ticksOf, type TimeAxis } from "./time_axis";

interface Props {
  element: RefObject<HTMLDivElement | null>;
  lanes: Lane[];
  axis: TimeAxis;
  closed: ReadonlySet<string>;
  selected?: Place;
  range?: Stretch;
  onToggle: (heading: string) => void;
  onSelect: (place: Place) => void;
  onOpen: (place: Place) => void;
  onRange: (range: Stretch | undefined) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

interface Pointed {
  lane: Lane;
  timeNs: number;
  x: number;
  y: number;
}

/** Pixels by which the pointer may miss a span. */
const reach = 3;

function LaneName({ lane, closed, onToggle }: { lane: Lane } & Pick<Props, "closed" | "onToggle">) {
  const session = useSession();
  const { label, pipeline } = lane;
  const counter = lane.counter?.counter;
  if (lane.kind === "heading")
    return (
      <button class="name line" aria-expanded={!closed.has(label)} onClick={() => onToggle(label)}>
        <Chevron open={!closed.has(label)} />
        <span class="label">{label}</span>
      </button>
    );
  return (
    <div class="name line" title={counter?.description ?? label}>
      {pipeline && label ? (
        <RowLink onClick={() => session.goTo(pipeline)}>{label}</RowLink>
      ) : (
        <span class="label">
          {label}
          {counter && <small class="faint">up to {amount(counter.maximum, counter.unit)}</small>}
        </span>
      )}
      {counter && <Mark basis={counter.basis} short />}
    </div>
  );
}

function Tip({ pointed: { lane, timeNs, x, y }, axis }: { pointed: Pointed; axis: TimeAxis }) {
  const span = nearest(lane.spans, timeNs, reach / axis.scale);
  const sample = nearest(lane.counter?.samples ?? [], timeNs, reach / axis.scale);
  const counter = lane.counter?.counter;
  const timed = span && (lane.commands?.[lane.spans.indexOf(span)] ?? span);
  const basis = timed?.basis ?? (sample && counter?.basis);
  if (!basis) return null;
  const side = x < innerWidth - 340 ? { left: `${x + 12}px` } : { right: `${innerWidth - x + 12}px` };
  return (
    <div class="tip widget line" role="tooltip" style={{ ...side, top: `${y + 14}px` }}>
      <span class="label">{span?.label ?? lane.label}</span>
      <strong>{counter ? amount(sample?.value, counter.unit) : humanTime(timed?.timeNs ?? 0)}</strong>
      <Mark basis={basis} />
    </div>
  );
}

export function Tracks(props: Props) {
  const { element, lanes, axis, selected, range, onRange } = props;
  const position = useSession().position.value?.node?.path;
  const list = useVirtualList(element, lanes, heightOf);
  const [pointed, setPointed] = useState<Pointed>();
  const anchor = useRef<number | undefined>(undefined);
  const ticks = ticksOf(axis);

  const current = lanes.findIndex((lane) =>
    selected ? lane === selected.lane : position && lane.pipeline === position,
  );
  useEffect(() => {
    if (current >= 0) list.scrollToIndex(current);
  }, [current, position]);

  const pointedBy = ({ clientX: x, clientY: y }: MouseEvent): Pointed | undefined => {
    const top = y - (axis.surface.current as HTMLDivElement).getBoundingClientRect().top;
    const lane = lanes[list.getVirtualItems().find(({ start, end }) => top >= start && top < end)?.index ?? -1];
    return lane && { lane, timeNs: axis.timeAt(x), x, y };
  };
  const onSpan = (act: (place: Place) => void) => (event: MouseEvent) => {
    const at = pointedBy(event);
    const span = at && nearest(at.lane.spans, at.timeNs, reach / axis.scale);
    element.current?.focus({ preventScroll: true });
    if (span && !event.shiftKey) act({ lane: at.lane, span });
  };
  const beginRange = (event: PointerEvent) => {
    if (event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    anchor.current = axis.timeAt(event.clientX);
    element.current?.focus({ preventScroll: true });
    onRange(undefined);
  };
  const extendRange = ({ clientX }: PointerEvent) => {
    if (anchor.current === undefined) return;
    const here = axis.timeAt(clientX);
    const timeNs = Math.abs(here - anchor.current);
    onRange(timeNs * axis.scale < reach ? undefined : { startNs: Math.min(here, anchor.current), timeNs });
  };
  const endRange = () => (anchor.current = undefined);

  return (
    <>
      <div class="ruler">
        <div
          class="plot"
          title="Drag to measure a range"
          onMouseDown={(event) => event.preventDefault()}
          onPointerDown={beginRange}
          onPointerMove={extendRange}
          onLostPointerCapture={endRange}
        >
          {ticks.map(({ timeNs, label }) => (
            <span key={timeNs} class="tick" style={{ left: `${axis.xOf(timeNs)}px` }}>
              {axis.xOf(timeNs) + 7 * label.length < axis.width && label}
            </span>
          ))}
          {range && <div class="range" style={axis.place(range)} />}
        </div>
      </div>
      <div ref={element} class="tracks" role="application" aria-label="Tracks" tabIndex={0} onKeyDown={props.onKeyDown}>
        <div style={{ height: `${list.getTotalSize()}px` }}>
          {list.getVirtualItems().map(({ index, start, size }) => {
            const lane = lanes[index] as Lane;
            return (
              <div
                key={lane.key}
                class={`lane lane-${lane.kind} colour-${lane.colour ?? lane.kind}`}
                aria-current={index === current}
                style={{ top: `${start}px`, height: `${size}px` }}
              >
                <LaneName lane={lane} closed={props.closed} onToggle={props.onToggle} />
                <div class="plot">
                  <LanePlot lane={lane} axis={axis} selected={selected?.lane === lane ? selected.span : undefined} />
                </div>
              </div>
            );
          })}
          <div
            ref={axis.surface}
            class="surface"
            onClick={onSpan(props.onSelect)}
            onDblClick={onSpan(props.onOpen)}
            onPointerDown={(event) => event.shiftKey && beginRange(event)}
            onPointerMove={(event) => {
              extendRange(event);
              setPointed(event.buttons ? undefined : pointedBy(event));
            }}
            onLostPointerCapture={endRange}
            onPointerLeave={() => setPointed(undefined)}
            onWheelCapture={(event) => {
              // A sideways wheel pans, and is kept from the zoom.
              if (!event.shiftKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
              event.preventDefault();
              event.stopImmediatePropagation();
              axis.panBy(event.deltaX || event.deltaY);
            }}
          >
            {ticks.map(({ timeNs }) => (
              <span key={timeNs} class="tick" style={{ left: `${axis.xOf(timeNs)}px` }} />
            ))}
            {range && <div class="range" style={axis.place(range)} />}
          </div>
        </div>
      </div>
      {pointed && <Tip pointed={pointed} axis={axis} />}
    </>
  );
}
