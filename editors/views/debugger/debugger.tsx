// One invocation of a shader: its source, beside the lines that it ran and their values.
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ShaderRun, ShaderStep } from "../../generated/methods";
import { useHost } from "../client/host";
import type { Result } from "../client/methods";
import { usePages } from "../client/pages";
import { useQuery, useRevision, type Query } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, Link, NodeLink, Notice, Spinner } from "../controls/controls";
import { Restricted } from "../controls/restricted";
import { SourceView } from "../controls/source_view";
import { Table } from "../controls/table";
import { counted, sentence } from "../controls/wording";
import { EditLink } from "../objects/shader_viewer";
import { KeptContext, useKept } from "../resource/kept";
import type { ViewerProps } from "../resource/viewer";
import { Chooser, type Choice } from "./choice";
import "./debugger.css";
import { afterEdit, codeOf, type Place, type Start } from "./start";
import { placeOf, stepColumns, StepValues, watchedIn, type Watched } from "./steps";
import { Threads } from "./threads";

interface SourceProps {
  query: Query<Result<"shader/code">>;
  place: Place;
  onLine: (line: number) => void;
}

function Source({ query, place, onLine }: SourceProps) {
  const { line } = place;
  const reveal = useMemo(() => ({ line }), [place]);
  const code = query.value;
  if (!code) return <Failure of={query} />;
  if (code.unavailable)
    return (
      <Empty icon="file-code">
        <p>{code.unavailable}</p>
      </Empty>
    );
  const { text, language } = code;
  return <SourceView label="Source" {...{ text, language, reveal }} selected={line} onSelect={onLine} />;
}

interface StepsProps {
  choice: Choice;
  total: number;
  only?: Place;
  step?: ShaderStep;
  onStep: (step: ShaderStep) => void;
  onShowAll: () => void;
}

function Steps({ choice, total, only, step, onStep, onShowAll }: StepsProps) {
  const pages = usePages("shader/debug", { ...choice, ...only }, ({ steps }) => steps);
  const [reveal, setReveal] = useState<{ index?: number }>({ index: only ? undefined : step?.index });
  const count = only ? (pages.value?.total ?? 0) : total;
  // A line opens at the selected step or else at its first visit, and an edit of the shader brings other values.
  useEffect(() => {
    const steps = pages.value?.steps ?? [];
    const same = steps.findIndex(({ index }) => index === step?.index);
    const opens = only && reveal.index === undefined;
    const at = opens ? Math.max(same, 0) : same;
    if (!steps[at]) return;
    onStep(steps[at]);
    if (opens) setReveal({ index: at });
  }, [pages.value]);
  return (
    <div class="steps">
      <div class="line count" role="status">
        {only && !pages.value ? <Spinner /> : counted(count, "step")}
        {only && (
          <>
            {` on ${placeOf(only)} `}
            <Link onClick={onShowAll}>Show all</Link>
          </>
        )}
      </div>
      <Failure of={pages} />
      <Table label="Steps" columns={stepColumns} rows={{ ...pages, count }} reveal={reveal} onSelect={onStep} />
    </div>
  );
}

/** The stages whose neighbours are not a window of a size that can be chosen. */
const unwindowed = ["vertex", "tessellationControl", "tessellationEvaluation", "geometry", "task", "mesh", "compute"];

interface RunProps {
  start: Start;
  run: ShaderRun;
  onStart: (start: Start) => void;
  /** Is told the line that is shown, and how to come back to it. */
  onPlace: (place: Place | undefined, resume: Start) => void;
}

// It lasts from one invocation to the next, so that the picture keeps its look and the keyboard's focus.
function Run({ start, run, onStart, onPlace }: RunProps) {
  const session = useSession();
  const [state, setState] = useState<{ start: Start; step?: ShaderStep; only?: Place }>();
  const { step, only } = state?.start === start ? state : { step: run.steps[0], only: start.only };
  const [wanted, setWanted] = useKept<Watched | undefined>("watched", undefined);
  const watched = step && wanted && watchedIn(step, wanted);
  const choice = { ...start.choice, run: run.run };
  // A new object brings the line into view again, when the picture has taken room from the source.
  const place = useMemo(() => (only ?? step) && { ...((only ?? step) as Place) }, [only, step, !wanted]);
  const code = useQuery("shader/code", place && codeOf(run.shader, place.file));
  const text = code.busy || code.refreshing ? undefined : code.value?.text;
  useEffect(() => {
    const mark = place && { shader: run.shader, file: place.file, line: place.line, text };
    onPlace(place, { choice: start.choice, step: step?.index, only, mark });
  }, [place, text]);
  const switches = useRef(0);
  const switchTo = (thread: Choice) => {
    const other = { ...thread, logs: choice.logs };
    const turn = ++switches.current;
    session
      .callWithProgress("Running the shader", "shader/sameStep", { choice, step: step?.index ?? 0, other })
      .then(
        (same) => turn === switches.current && onStart({ choice: other, step: same.step, diverged: !same.ran }),
        session.report,
      );
  };
  const goOn = () => onStart({ choice: { ...choice, logs: run.moreLogs }, step: Math.max(0, run.total - 1) });
  return (
    <>
      {run.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {sentence(warning)} {run.moreLogs && warning === run.warnings.at(-1) && <Link onClick={goOn}>Go On</Link>}
        </Notice>
      ))}
      {start.diverged && step?.index === start.step && (
        <Notice tone="info">This invocation did not run that step. The last one that both ran is selected.</Notice>
      )}
      <div class="run">
        <div class="source">
          {place && (
            <Source
              query={code}
              place={place}
              onLine={(line) => setState({ start, step, only: { file: place.file, line } })}
            />
          )}
        </div>
        <Steps
          key={JSON.stringify([start, only])}
          {...{ choice, only, step }}
          total={run.total}
          onStep={(next) => setState({ start, step: next, only })}
          onShowAll={() => setState({ start, step })}
        />
      </div>
      {step && (
        <div class="below">
          <StepValues {...{ step, watched }} onWatch={setWanted} />
          {watched && (
            <Threads
              {...{ choice, step, watched }}
              hasWindow={!unwindowed.includes(run.stage)}
              onSwitch={switchTo}
              onClose={() => setWanted(undefined)}
            />
          )}
        </div>
      )}
    </>
  );
}

/** A start holds for the edits of one revision. */
type Dated = Start & { revision: number };

function Debugger({ first }: { first: Start }) {
  const session = useSession();
  const revision = useRevision();
  const [resume, setResume] = useKept<Dated>("resume", { ...first, revision });
  const [start, setDated] = useState(resume);
  const setStart = (next: Start) => {
    setDated({ ...next, revision });
    setResume({ ...next, revision });
  };
  const outdated = start.revision !== revision;
  useEffect(() => {
    if (!outdated) return;
    const controller = new AbortController();
    const { signal } = controller;
    // An invocation that is gone fails again in the query, which says why.
    void afterEdit(session, resume, signal)
      .catch(() => ({ choice: resume.choice }))
      .then((next) => signal.aborted || setStart(next));
    return () => controller.abort();
  }, [outdated, revision]);
  const [place, setPlace] = useState<Place>();
  const { choice } = start;
  const params = outdated ? undefined : { ...choice, offset: start.step, limit: 1 };
  const query = useQuery("shader/debug", params, { progress: "Running the shader" });
  const busy = outdated || query.busy;
  const { debugShader } = useHost();
  // The last run stays until the next is known.
  const last = useRef<{ start: Start; run: ShaderRun } | undefined>(undefined);
  if (!query.busy && query.value) last.current = { start, run: query.value };
  const shown = query.error === undefined ? last.current : undefined;
  const onPlace = (now: Place | undefined, here: Start) => {
    setPlace(now);
    if (!busy) setResume({ ...here, revision });
  };
  return (
    <div class="debugger" aria-busy={busy}>
      <div class="viewer-bar line">
        <Chooser choice={choice} run={last.current?.run} onChoose={(next) => setStart({ choice: next })} />
        {busy && <Spinner />}
        <span class="spacer" />
        {shown && <EditLink shader={shown.run.shader} file={place?.file} line={place?.line} />}
        {shown && debugShader && (
          <Link onClick={() => debugShader({ ...shown.start.choice, run: shown.run.run })}>Step in Editor</Link>
        )}
        <NodeLink path={choice.node} label="Go to Command" />
      </div>
      <Failure of={query} />
      {shown && <Run {...shown} onStart={setStart} onPlace={onPlace} />}
    </div>
  );
}

export function DebuggerViewer({ opened: { debug, step } }: ViewerProps) {
  const { key } = useContext(KeptContext);
  if (!useHost().replayAllowed) return <Restricted />;
  return debug ? <Debugger key={key} first={{ choice: debug, step }} /> : null;
}
