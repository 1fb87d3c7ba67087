// The entry point in VS Code's web view: the shared views, or why the trace cannot be shown.
import { render } from "preact";
import type { Subject } from "../../views/client/insights";
import { Empty, Link, Spinner } from "../../views/controls/controls";
import { Workbench } from "../../views/workbench";
import type { PageState, Show } from "./messages";
import { extension, messageTransport, onMessage } from "./transport";
import "./page.css";

function Page({ state, show, insightsOf }: { state: PageState; show?: Show; insightsOf?: Subject }) {
  if (state.trace)
    return (
      <Workbench
        transport={messageTransport}
        trace={state.trace}
        navigator={false}
        show={show}
        insightsOf={insightsOf}
        launching={state.launching}
        replayAllowed={state.trusted}
        manageTrust={() => extension.postMessage({ kind: "manageTrust" })}
        openSource={(file, line) => extension.postMessage({ kind: "openSource", file, line })}
        openShader={(file, line, node) => extension.postMessage({ kind: "openShader", file, line, node })}
        debugShader={(choice) => extension.postMessage({ kind: "debugShader", choice })}
        saveFile={(name, contents) => extension.postMessage({ kind: "saveFile", name, contents })}
      />
    );
  if (!state.problem)
    return (
      <div class="placeholder faint">
        <p class="line">
          <Spinner /> Opening the trace…
        </p>
      </div>
    );
  return (
    <div class="placeholder" role="alert">
      <Empty icon="error tone-error">
        <p>{state.problem.message}</p>
        {Object.keys(state.problem.steps).map((title) => (
          <Link key={title} onClick={() => extension.postMessage({ kind: "step", title })}>
            {title}
          </Link>
        ))}
      </Empty>
    </div>
  );
}

let state: PageState | undefined;
let show: Show | undefined;
let insightsOf: Subject | undefined;
onMessage((message) => {
  if (message.kind === "state") state = message.state;
  else if (message.kind === "show") show = message.show;
  else if (message.kind === "showInsights") insightsOf = message.subject;
  else return;
  if (state) render(<Page state={state} show={show} insightsOf={insightsOf} />, document.body);
});
extension.postMessage({ kind: "ready" });
