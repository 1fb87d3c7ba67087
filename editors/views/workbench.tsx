// Puts the views together around one trace: the navigator, the tabs, the history and the status bar.
import "@vscode/codicons/dist/codicon.css";
import type { Trace } from "./client/methods";
import "./controls/controls.css";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ShownContext } from "./client/edits";
import { HostContext, useHost, type Host } from "./client/host";
import type { Subject } from "./client/insights";
import { Session, SessionContext, useSession } from "./client/session";
import { TabsContext, type OwnTab, type Tab, type Tabs, type Target } from "./client/tabs";
import type { Transport } from "./client/transport";
import { Icon, Link, NodeIcon, Notice, Spinner, Tool } from "./controls/controls";
import { sentence } from "./controls/wording";
import { EditBanner, Refreshing } from "./editing/banner";
import { InsightDetails } from "./insights/details";
import { Navigator } from "./navigator/navigator";
import { PluginTab } from "./plugins/plugin_view";
import { views } from "./views";
import "./workbench.css";

/** All but `transport` and `trace` may change from one render to the next. */
export interface WorkbenchProps extends Host {
  transport: Transport;
  trace: Trace;
  /** False for a host that has a tree of its own. The selected call's details are then the tab Call. */
  navigator?: boolean;
  /** Each new object turns to its tab, and has that view reveal the target. */
  show?: { tab: Tab; target?: Target };
  /** Each new object opens the details of its insights, over whichever tab is shown. */
  insightsOf?: Subject;
  /** Turns to the Summary, and stays there when another client moves the position, as a debugger's first stop does. */
  launching?: boolean;
}

function StatusBar() {
  const session = useSession();
  const [work] = session.work.value.values();
  return (
    <footer class="status-bar">
      {session.lost.value && (
        <span class="line" role="alert">
          <Icon name="debug-disconnect tone-error" /> vkscope has ended. {session.lost.value}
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

function Editor({ navigator, show, launching }: Pick<WorkbenchProps, "navigator" | "show" | "launching">) {
  const session = useSession();
  const position = session.position.value;
  const [tab, setTab] = useState<Tab>("Summary");
  const [targets, setTargets] = useState<Partial<Record<Tab, Target>>>({});
  const visited = useRef(new Set<Tab>()).current.add(tab);
  const { comparing } = useHost();
  const hidden: Partial<Record<OwnTab, boolean>> = { Call: navigator, Compare: !comparing };
  const all = [
    ...(Object.keys(views) as OwnTab[])
      .filter((name) => !hidden[name])
      .map((name) => {
        const { View, ...view } = views[name];
        return { ...view, name, title: name, content: <View target={targets[name]} active={name === tab} /> };
      }),
    ...session.plugins.views.value.map((view) => ({
      name: view.id as Tab,
      title: view.title,
      icon: "extensions",
      transient: false,
      content: <PluginTab view={view} />,
    })),
  ];
  const names: Tab[] = all.map(({ name }) => name);
  const tabs: Tabs = {
    has: (name) => names.includes(name),
    open(name, target) {
      if (!names.includes(name)) return;
      setTab(name);
      session.insights.details.value = undefined;
      if (target) setTargets((known) => ({ ...known, [name]: { ...target } }));
    },
  };
  const leaveSummary = () => setTab((shown) => (shown === "Summary" ? "Attachments" : shown));
  // The page opens on the Summary wherever the position was left; any later move shows what is there.
  const seen = useRef(position);
  useLayoutEffect(() => {
    if (seen.current && !launching) leaveSummary();
    seen.current = position;
  }, [position]);
  // So does choosing the node that is selected already, which moves nothing.
  useEffect(() => session.moving.subscribe((moving) => moving && leaveSummary()), [session]);
  useLayoutEffect(() => {
    if (launching) setTab("Summary");
  }, [launching]);
  useLayoutEffect(() => {
    if (show) tabs.open(show.tab, show.target);
  }, [show]);
  // A narrow editor has no room for all the tabs. Our own are then known by their icons, which plugins' are not.
  const tabList = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const list = tabList.current as HTMLDivElement;
    const observer = new ResizeObserver(() => {
      list.toggleAttribute("data-crowded", false);
      list.toggleAttribute("data-crowded", list.scrollWidth > list.clientWidth);
    });
    observer.observe(list.parentElement as HTMLElement);
    return () => observer.disconnect();
  }, [names.length]);
  useLayoutEffect(() => {
    tabList.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [tab]);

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
        <div role="tablist" ref={tabList}>
          {all.map(({ name, title, icon }) => (
            <button
              key={name}
              role="tab"
              class={name in views ? "own" : undefined}
              title={title}
              aria-selected={name === tab}
              onClick={() => setTab(name)}
            >
              <Icon name={icon} />
              <span class="label">{title}</span>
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
      <TabsContext.Provider value={tabs}>
        <EditBanner />
        <Refreshing />
        {all.map(({ name, title, transient, content }) => {
          if (transient ? name !== tab : !visited.has(name)) return null;
          return (
            <div key={name} class="page" role="tabpanel" aria-label={title} hidden={name !== tab}>
              <ShownContext.Provider value={name === tab}>{content}</ShownContext.Provider>
            </div>
          );
        })}
        <InsightDetails />
      </TabsContext.Provider>
    </main>
  );
}

export function Workbench(props: WorkbenchProps) {
  const { transport, trace, navigator = true, show, insightsOf, launching, ...host } = props;
  const [session] = useState(() => new Session(transport, trace));
  useLayoutEffect(() => void (session.insights.details.value = insightsOf), [insightsOf]);
  return (
    <SessionContext.Provider value={session}>
      <HostContext.Provider value={host}>
        <div class="workbench">
          {navigator && <Navigator />}
          <Editor navigator={navigator} show={show} launching={launching} />
          <StatusBar />
          {session.problem.value && (
            <div class="toast widget">
              <Notice tone="error">{sentence(session.problem.value)}</Notice>
              <Tool icon="close" label="Dismiss" onClick={() => (session.problem.value = undefined)} />
            </div>
          )}
        </div>
      </HostContext.Provider>
    </SessionContext.Provider>
  );
}
