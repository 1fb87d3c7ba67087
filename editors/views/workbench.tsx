// Puts the views together around one trace: the navigator, the tabs, the history and the status bar.
import "@vscode/codicons/dist/codicon.css";
import "./controls/controls.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { AttachmentsView } from "./attachments/attachments";
import { Session, SessionContext, useSession, type Trace } from "./client/session";
import type { Transport } from "./client/transport";
import { Icon, Link, NodeIcon, Notice, Spinner, Tool } from "./controls/controls";
import { Navigator } from "./navigator/navigator";
import { SummaryView } from "./summary/summary";
import "./workbench.css";

const tabs = { Summary: "dashboard", Attachments: "file-media" };
type Tab = keyof typeof tabs;

function StatusBar() {
  const session = useSession();
  const [work] = session.work.value.values();
  return (
    <footer class="status-bar">
      {!session.connected.value && (
        <span class="line" role="alert">
          <Icon name="debug-disconnect tone-error" /> vkscope has ended. Run it again, and open the address that it
          prints.
        </span>
      )}
      <span class="label faint">{session.position.value?.node?.path}</span>
      {work && (
        <span class="line work">
          <Spinner /> {work.title} {work.percentage}% <Link onClick={() => work.cancel()}>Cancel</Link>
        </span>
      )}
    </footer>
  );
}

function Editor() {
  const session = useSession();
  const position = session.position.value;
  const [tab, setTab] = useState<Tab>("Summary");
  // The page opens on the Summary wherever the position was left; any later move shows what is there.
  const seen = useRef(position);
  useEffect(() => {
    if (seen.current) setTab("Attachments");
    seen.current = position;
  }, [position]);
  // So does choosing the node that is selected already, which moves nothing.
  useEffect(() => session.moving.subscribe((moving) => moving && setTab("Attachments")), [session]);

  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (!event.altKey || (event.key !== "ArrowLeft" && event.key !== "ArrowRight")) return;
      event.preventDefault();
      if (event.key === "ArrowLeft") session.back();
      else session.forward();
    };
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, [session]);

  return (
    <main>
      <div class="tab-bar">
        <div role="tablist">
          {(Object.keys(tabs) as Tab[]).map((name) => (
            <button key={name} role="tab" aria-selected={name === tab} onClick={() => setTab(name)}>
              <Icon name={tabs[name]} />
              {name}
            </button>
          ))}
        </div>
        {position?.node && (
          <span class="line selection">
            <NodeIcon node={position.node} />
            <span class="label">{position.node.label}</span>
          </span>
        )}
        <Tool icon="arrow-left" label="Go Back" disabled={!position?.canGoBack} onClick={() => session.back()} />
        <Tool
          icon="arrow-right"
          label="Go Forward"
          disabled={!position?.canGoForward}
          onClick={() => session.forward()}
        />
      </div>
      {/* The Summary stays alive behind the other tab, so that a replay goes on and its verdict is kept. */}
      <div class="page" role="tabpanel" aria-label="Summary" hidden={tab !== "Summary"}>
        <SummaryView />
      </div>
      {tab === "Attachments" && (
        <div class="page" role="tabpanel" aria-label="Attachments">
          <AttachmentsView />
        </div>
      )}
    </main>
  );
}

export function Workbench({ transport, trace }: { transport: Transport; trace: Trace }) {
  const [session] = useState(() => new Session(transport, trace));
  return (
    <SessionContext.Provider value={session}>
      <div class="workbench">
        <Navigator />
        <Editor />
        <StatusBar />
        {session.problem.value && (
          <div class="toast widget">
            <Notice tone="error">
              <span class="sentence">{session.problem.value}</span>
            </Notice>
            <Tool icon="close" label="Dismiss" onClick={() => (session.problem.value = undefined)} />
          </div>
        )}
      </div>
    </SessionContext.Provider>
  );
}
