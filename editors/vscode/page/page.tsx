// The entry point in VS Code's web view: the shared views, or why the trace cannot be shown.
import { render } from "preact";
import type { Comparing } from "../../views/client/host";
import type { Subject } from "../../views/client/insights";
import { Empty, Link, Spinner } from "../../views/controls/controls";
import { Workbench } from "../../views/workbench";
import type { PageState, Show } from "./messages";
import { extension, messageTransport, onMessage } from "./transport";
import "./page.css";

const nonce = document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce;

function comparingOf({ trace, other, otherProblem }: PageState): Comparing {
  return {
    other,
    problem: otherProblem,
    choose: (choice) =>
      Promise.resolve(
        extension.postMessage({ kind: "compare", other: !choice ? "none" : "device" in choice ? choice : "trace" }),
      ),
    // A file has one editor, which is A's.
    showOther: other?.path === trace?.path ? undefined : (node) => extension.postMessage({ kind: "showOther", node }),
  };
}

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
        comparing={comparingOf(state)}
        nonce={nonce}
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
