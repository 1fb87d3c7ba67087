// The heat map of what is selected: its picture, its scale, and what a chosen pixel paid for.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { HeatMetric, HeatSubject, HeatUnit } from "../../generated/methods";
import { bytesOf } from "../client/bytes";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Empty, Failure, Icon, Link, NodeLink, Notices, Spinner, Tool } from "../controls/controls";
import { ImageViewer, type Pixel } from "../controls/image_viewer";
import { Select } from "../controls/select";
import { counted, grouped, pictureUrl, sentence } from "../controls/wording";
import "./heat_map.css";
import { Causes, describePlace, type Subject } from "./heat_map_causes";
import { HeatScale, valueText } from "./heat_map_scale";

/** The side of the largest map. */
const largest = 4096;

function metricsOf(draws: boolean): [metric: HeatMetric, label: string, meaning: string][] {
  return [
    ["cost", "Cost", "How long the shaders ran"],
    ["instructions", "Instructions", "How many SPIR-V instructions ran"],
    ["divergence", "Divergence", "How much of its subgroup waited while an invocation ran"],
    draws
      ? ["overdraw", "Overdraw", "How many fragments were shaded"]
      : ["overdraw", "Invocations", "How many invocations ran"],
    draws
      ? ["drawId", "Draw ID", "The last draw that shaded the pixel and did not discard"]
      : ["drawId", "Dispatch ID", "The last dispatch that ran there"],
  ];
}

function Readout({ of, metric, pixel }: { of: Subject; metric: HeatMetric; pixel: Pixel }) {
  const { value, error, busy } = useQuery("profiling/heatValue", { ...of, metric, pixel }, { delay: 40 });
  const amount = value?.value;
  return (
    <output class="pixel label" aria-label="Value" aria-busy={busy}>
      {value && <span class="value faint">{describePlace(value.place)}</span>}
      <span class="value label">
        {!value
          ? error
          : amount === undefined
            ? "Nothing ran"
            : value.command
              ? `#${amount} ${value.command.label}`
              : `${valueText(metric, amount)} ${amount === 1 ? value.unit.replace(/s$/, "") : value.unit}`}
      </span>
    </output>
  );
}

function Progress({ title }: { title: string }) {
  const work = useSession().workTitled(title);
  return (
    <div class="empty" role="status">
      <Spinner />
      <p>Replaying with the probe… {work && <Link onClick={() => work.cancel()}>Cancel</Link>}</p>
    </div>
  );
}

interface MapProps {
  of: Subject;
  metric: HeatMetric;
  draws: boolean;
}

function MapOf({ of, metric, draws }: MapProps) {
  const { saveFile } = useHost();
  const [ranges, setRanges] = useState<Partial<Record<HeatMetric, number[]>>>({});
  const [pixel, setPixel] = useState<Pixel>();
  const [chosen, setChosen] = useState<Pixel>();
  const range = ranges[metric];
  const title = "Making the heat map";
  const params = { ...of, metric, range, maxWidth: largest, maxHeight: largest };
  const query = useQuery("profiling/heatMap", params, range ? { delay: 30 } : { delay: 100, progress: title });
  const map = query.value;
  if (!map) return query.error === undefined ? <Progress title={title} /> : <Failure of={query} />;

  const stale = map.metric !== metric;
  const { width, height, picture } = map;
  const save = () => saveFile?.(`heat-map-${map.metric}.png`, bytesOf(picture.data));
  const tools = (
    <div class="line faint">
      {saveFile && <Tool icon="save" label="Save as PNG" onClick={save} />}
      {map.per === "pixel" ? `${width}×${height} pixels` : `${grouped(map.covered)} ${map.per}s`}
    </div>
  );
  return (
    <div class="heat-body" data-metric={map.metric} aria-busy={query.busy}>
      <div class={stale ? "heat-picture stale" : "heat-picture"}>
        <Notices tone="info" of={map.notes.map(sentence)} />
        {map.covered ? (
          <>
            <ImageViewer
              width={width}
              height={height}
              pixel={pixel}
              onPixel={setPixel}
              onPick={setChosen}
              tools={tools}
            >
              {({ place }) => (
                <>
                  <img alt="Heat map" src={pictureUrl(picture)} style={place({ x: 0, y: 0, width, height })} />
                  {chosen && <div class="chosen" style={place({ x: chosen[0], y: chosen[1], width: 1, height: 1 })} />}
                </>
              )}
            </ImageViewer>
            <div class="readout">
              {pixel ? (
                <Readout of={of} metric={map.metric} pixel={pixel} />
              ) : (
                <span class="label faint">
                  Point at the map for a value. Click, or press Enter, for what it paid for.
                </span>
              )}
            </div>
            <HeatScale
              map={map}
              range={stale ? undefined : range}
              onRange={(to) => setRanges({ ...ranges, [map.metric]: to })}
            />
          </>
        ) : (
          <Empty icon="flame">
            <p>No {draws ? "fragment" : "compute"} shader ran here, so the map is empty.</p>
          </Empty>
        )}
      </div>
      {chosen && <Causes of={of} pixel={chosen} draws={draws} onClose={() => setChosen(undefined)} />}
    </div>
  );
}

function NothingToMap({ reason }: { reason?: string }) {
  const position = useSession().position.value?.node;
  const offset = useQuery("navigator/locate", position && { node: position.path }).value?.index ?? 0;
  const following = useQuery("navigator/actions", { offset, limit: 256 }).value?.nodes;
  const next = following?.find(({ kind, path }) => kind !== "transfer" && path !== position?.path);
  return (
    <Empty icon="flame">
      <p>{sentence(reason ?? "Nothing is selected")}</p>
      <p>
        Select a pass, a pipeline, a draw or a dispatch in the navigator
        {next && (
          <>
            , or <NodeLink path={next.path} label={`go to the next ${next.kind}`} />
          </>
        )}
        .
      </p>
    </Empty>
  );
}

const countOf = ({ draws, dispatches }: HeatSubject) =>
  draws ? counted(draws, "draw") : counted(dispatches, "dispatch", "dispatches");

export function HeatMapView({ target, active }: ViewProps) {
  const session = useSession();
  const [metric, setMetric] = useState<HeatMetric>("cost");
  const [per, setPer] = useState<HeatUnit>();
  const [whole, setWhole] = useState(false);
  const selected = session.position.value?.node?.path;
  // A target holds until the selection moves. A hidden view stays as it is.
  const [aim, setAim] = useState<Subject>();
  useLayoutEffect(() => setAim(undefined), [selected]);
  useLayoutEffect(() => {
    const node = target?.node ?? target?.pipeline;
    if (node) setAim({ node, pipeline: target?.pipeline });
  }, [target]);
  const followed = useRef<Subject>(undefined);
  if (active) followed.current = aim ?? (selected === undefined ? undefined : { node: selected });

  const query = useQuery("profiling/heatSubject", followed.current);
  // The answer lags behind the selection.
  const answered = useRef<Subject>(undefined);
  if (!query.busy) answered.current = followed.current;
  const pass = query.value?.pass;
  const passQuery = useQuery("profiling/heatSubject", pass && { node: pass.path });
  if (query.error !== undefined) return <Failure of={query} />;
  if (!query.value || !pass || !answered.current)
    return query.busy ? <div class="empty" /> : <NothingToMap reason={query.value?.reason} />;

  const draws = query.value.draws > 0;
  const isPart = passQuery.value && countOf(passQuery.value) !== countOf(query.value);
  const of = { ...(whole ? { node: pass.path } : answered.current), per: draws ? undefined : per };
  return (
    <div class="heat-map" data-node={of.node}>
      <div class="toolbar">
        <div class="metrics" role="group" aria-label="Metric">
          {metricsOf(draws).map(([name, label, meaning]) => (
            <button
              key={name}
              class="tool"
              title={meaning}
              aria-pressed={name === metric}
              onClick={() => setMetric(name)}
            >
              {label}
            </button>
          ))}
        </div>
        {!draws && (
          <Select
            label="A pixel stands for"
            value={per ?? ""}
            options={[
              ["", "Finest that fits"],
              ["invocation", "Per invocation"],
              ["workgroup", "Per workgroup"],
            ]}
            onChange={(unit) => setPer(unit || undefined)}
          />
        )}
        <span class="subject line">
          <Icon name="layers" />
          <span class="label">
            <NodeLink path={pass.path} label={pass.label} />
          </span>
          <span class="faint">{countOf((whole ? passQuery.value : undefined) ?? query.value)}</span>
          {isPart && (
            <label class="line">
              <input type="checkbox" checked={whole} onChange={() => setWhole(!whole)} /> Whole pass
            </label>
          )}
        </span>
      </div>
      <MapOf key={JSON.stringify([of, session.device.value])} of={of} metric={metric} draws={draws} />
    </div>
  );
}
