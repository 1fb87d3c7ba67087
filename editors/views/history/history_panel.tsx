// Everything that touched the picked pixel, beside the texture viewer's picture.
import { useEffect, useRef } from "preact/hooks";
import type { FragmentTest, PixelEvent, PixelEventKind, PixelFragment } from "../../generated/methods";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { Failure, Icon, NodeLink, Notices, Spinner } from "../controls/controls";
import { counted, grouped, shortNumber } from "../controls/wording";
import { DebugLink, OpenLink } from "../resource/open_link";
import type { PixelPanelProps } from "../textures/additions";
import "./history.css";

type Value = number | string;

const mostEvents = 200;

const kinds: Record<PixelEventKind, string> = {
  clear: "Clear",
  draw: "Draw",
  dispatch: "Dispatch",
  copy: "Copy",
  blit: "Blit",
  resolve: "Resolve",
  hostWrite: "Host write",
};

const rejections: Record<FragmentTest, string> = {
  culled: "Culled",
  depthClip: "Clipped in depth",
  scissor: "Outside the scissor",
  sampleMask: "Masked sample",
  discard: "Discarded",
  depthBounds: "Failed depth bounds",
  stencil: "Failed stencil",
  depth: "Failed depth",
};

const isShaded = ({ rejectedBy }: PixelFragment) => !["culled", "depthClip", "scissor"].includes(rejectedBy ?? "");

const exact = (value: Value) => (typeof value === "number" ? shortNumber(value) : value);
const brief = (value: Value) =>
  typeof value === "number" && !Number.isInteger(value) ? String(Number(value.toPrecision(3))) : String(value);

/** "Frame 4", or in a trace with no frames, "Submit 9". */
const outermost = (path: string) =>
  path.replace(
    /^(.)([a-z]*)(\d*).*/,
    (_, first: string, rest: string, number: string) => `${first.toUpperCase()}${rest} ${number}`,
  );

function Values({ of }: { of: Value[] }) {
  if (of.length === 0) return <span class="faint">undefined</span>;
  return (
    <span class="history-values" title={of.map(exact).join(", ")}>
      {of.map(of.length === 1 ? exact : brief).join(" ")}
    </span>
  );
}

function Swatch({ color, name }: { color?: string; name: string }) {
  const label = `${name}: ${color ?? "undefined"}`;
  return <span class="history-swatch" role="img" aria-label={label} title={label} style={{ background: color }} />;
}

function Change({ name, from, to }: { name: string; from?: Value; to?: Value }) {
  if (to === undefined) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>
        <Values of={from === undefined ? [] : [from]} />
        {from !== to && (
          <>
            {" → "}
            <Values of={[to]} />
          </>
        )}
      </dd>
    </>
  );
}

function Fate({ rejectedBy, passed }: { rejectedBy?: FragmentTest; passed: boolean }) {
  return (
    <span class="history-fate">
      <Icon name={passed ? "pass tone-pass" : "circle-slash tone-error"} />
      {passed ? "Passed" : rejectedBy ? rejections[rejectedBy] : "Rejected"}
    </span>
  );
}

type Debug = Params<"shader/debug">;

function Fragment({ of, debug }: { of: PixelFragment; debug: Debug }) {
  return (
    <li>
      <div class="history-heading">
        <span>
          {of.primitive === undefined ? "Fragment" : `Primitive ${grouped(of.primitive)}`}{" "}
          {isShaded(of) && <DebugLink of={{ ...debug, primitive: of.primitive }} />}
        </span>
        <Fate {...of} />
      </div>
      <dl>
        {of.output.length > 0 && (
          <>
            <dt>Output</dt>
            <dd>
              <Values of={of.output} />
            </dd>
          </>
        )}
        <dt>Depth</dt>
        <dd>
          <Values of={[of.depth]} />
        </dd>
      </dl>
    </li>
  );
}

function Fragments({ of: { fragments, fragmentsLeftOut = 0 }, debug }: { of: PixelEvent; debug: Debug }) {
  if (!fragments) return null;
  const count = fragments.length + fragmentsLeftOut;
  return (
    <details>
      <summary>{counted(count, "fragment")}</summary>
      <ol aria-label="Fragments">
        {fragments.map((each, index) => (
          <Fragment key={index} of={each} debug={debug} />
        ))}
      </ol>
      {fragmentsLeftOut > 0 && <p class="faint">Only the first {fragments.length} are listed.</p>}
    </details>
  );
}

interface EventProps {
  of: PixelEvent;
  selected: boolean;
  place: Pick<PixelPanelProps, "aspect" | "pixel" | "sample">;
}

function Event({ of, selected, place: { aspect, pixel, sample } }: EventProps) {
  const debug = { node: of.node, pixel, sample };
  return (
    <li class="history-event" aria-current={selected}>
      <div class="history-swatches">
        <Swatch name="Before" color={of.beforeColor} />
        <Swatch name="After" color={of.afterColor} />
      </div>
      <div>
        <div class="history-heading">
          <NodeLink path={of.node} label={of.kind === "draw" ? of.label : kinds[of.kind]} />
          {of.kind === "draw" && <Fate {...of} />}
        </div>
        <div class="faint">
          {[outermost(of.node), of.pass ?? of.label].join(" · ")}{" "}
          {of.fragments?.some(isShaded) && <DebugLink of={debug} />}
        </div>
        <dl>
          {of.passed && (
            <>
              <dt>Before</dt>
              <dd>
                <Values of={of.before} />
              </dd>
              <dt>After</dt>
              <dd>
                <Values of={of.after} />
              </dd>
            </>
          )}
          {(aspect !== "depth" || !of.passed) && <Change name="Depth" from={of.depthBefore} to={of.depthAfter} />}
          {(aspect !== "stencil" || !of.passed) && (
            <Change name="Stencil" from={of.stencilBefore} to={of.stencilAfter} />
          )}
          {of.writeMask !== undefined && (
            <>
              <dt>Writes</dt>
              <dd>{of.writeMask ? `only ${of.writeMask}` : "nothing"}</dd>
            </>
          )}
          {of.sourceId && (
            <>
              <dt>From</dt>
              <dd>
                <OpenLink to={{ id: of.sourceId }}>{of.source}</OpenLink>
              </dd>
            </>
          )}
        </dl>
        {of.note && <p class="faint">{of.note}</p>}
        <Fragments of={of} debug={debug} />
      </div>
    </li>
  );
}

export function HistoryPanel({ at, ...place }: PixelPanelProps) {
  // Going to one of the events keeps the list, so that the later ones can still be reached.
  const shown = useRef({ until: at, nodes: [] as string[] });
  if (at === undefined || !shown.current.nodes.includes(at)) shown.current.until = at;
  const query = useQuery(
    "pixel/history",
    { ...place, at: shown.current.until, latest: mostEvents },
    { delay: 100, progress: "Finding the pixel’s history" },
  );
  const history = query.value;
  if (!query.busy) shown.current.nodes = history?.events.map((each) => each.node) ?? [];
  // A link to an event can narrow the viewer, and so move the list. Its event stays in sight.
  const element = useRef<HTMLDivElement>(null);
  const followed = at !== shown.current.until;
  useEffect(() => {
    if (followed) element.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [at, followed]);

  if (!history) return query.error ? <Failure of={query} /> : <Spinner />;
  return (
    <div class="history" ref={element} aria-busy={query.busy}>
      <Notices tone="warning" of={history.warnings} />
      {history.total === 0 && (
        <p class="faint">
          {at
            ? "Nothing has touched this pixel yet. Select a later command."
            : "Nothing in the trace touches this pixel."}
        </p>
      )}
      {history.total > history.events.length && (
        <p class="faint">
          The latest {mostEvents} of {grouped(history.total)}. Select an earlier command for those before it.
        </p>
      )}
      <ol aria-label="Events">
        {history.events.map((each) => (
          <Event key={each.node + each.kind} of={each} selected={each.node === at} place={place} />
        ))}
      </ol>
    </div>
  );
}
