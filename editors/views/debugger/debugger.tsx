// One invocation of a shader: its source, beside the lines that it ran and their values.
import { useMemo, useRef, useState } from "preact/hooks";
import type { ShaderRun, ShaderStep } from "../../generated/methods";
import { useHost } from "../client/host";
import { usePages } from "../client/pages";
import { useQuery } from "../client/query";
import { Empty, Failure, Link, NodeLink, Notice, Spinner } from "../controls/controls";
import { WhyRestricted } from "../controls/restricted";
import { SourceView } from "../controls/source_view";
import { Table } from "../controls/table";
import { counted, sentence } from "../controls/wording";
import type { ViewerProps } from "../resource/viewer";
import { Chooser, type Choice } from "./choice";
import "./debugger.css";
import { placeOf, stepColumns, StepValues } from "./steps";

type Place = Pick<ShaderStep, "file" | "line">;

function Source({ shader, place, onLine }: { shader: string; place: Place; onLine: (line: number) => void }) {
  const { file, line } = place;
  const query = useQuery("shader/code", { shader, form: file ? "source" : "disassembly", file: file || undefined });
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

function Run({ choice, run }: { choice: Choice; run: ShaderRun }) {
  const [only, setOnly] = useState<Place>();
  const [step, setStep] = useState(run.steps[0]);
  const [reveal, setReveal] = useState<{ index?: number }>({ index: step?.index ?? 0 });
  const pages = usePages("shader/debug", { ...choice, ...only }, ({ steps }) => steps);
  const total = pages.value?.total ?? 0;
  const place = only ?? step;
  const showAll = () => {
    setOnly(undefined);
    setReveal({ index: step?.index });
  };
  return (
    <div class="run">
      <div class="source">
        {place && (
          <Source
            shader={run.shader}
            place={place}
            onLine={(line) => {
              setOnly({ file: place.file, line });
              setReveal({});
            }}
          />
        )}
      </div>
      <div class="steps">
        <div class="line count" role="status">
          {counted(total, "step")}
          {only && (
            <>
              {` on ${placeOf(only)} `}
              <Link onClick={showAll}>Show all</Link>
            </>
          )}
        </div>
        <Failure of={pages} />
        <Table
          label="Steps"
          columns={stepColumns}
          count={only ? total : run.total}
          rowAt={pages.rowAt}
          onScrolledTo={pages.onScrolledTo}
          busy={pages.busy}
          reveal={reveal}
          onSelect={setStep}
        />
        {step && <StepValues step={step} />}
      </div>
    </div>
  );
}

function Debugger({ first, step }: { first: Choice; step?: number }) {
  const [choice, setChoice] = useState(first);
  const offset = choice === first ? step : undefined;
  const query = useQuery("shader/debug", { ...choice, offset, limit: 1 }, { progress: "Running the shader" });
  const run = query.busy || query.error !== undefined ? undefined : query.value;
  const { debugShader } = useHost();
  const last = useRef(run);
  last.current = run ?? last.current;
  return (
    <div class="debugger" aria-busy={query.busy}>
      <div class="viewer-bar line">
        <Chooser choice={choice} run={last.current} onChoose={setChoice} />
        {query.busy && <Spinner />}
        <span class="spacer" />
        {run && debugShader && <Link onClick={() => debugShader({ ...choice, run: run.run })}>Step in Editor</Link>}
        <NodeLink path={choice.node} />
      </div>
      <Failure of={query} />
      {run?.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {sentence(warning)}
        </Notice>
      ))}
      {run && <Run key={JSON.stringify(choice)} choice={choice} run={run} />}
    </div>
  );
}

export function DebuggerViewer({ opened: { debug, step } }: ViewerProps) {
  if (!useHost().replayAllowed)
    return (
      <Empty icon="workspace-untrusted">
        <WhyRestricted />
      </Empty>
    );
  return debug ? <Debugger key={JSON.stringify([debug, step])} first={debug} step={step} /> : null;
}
