// The extension's entry point: puts the editor, the navigator and the debug type together, and names every command.
import * as vscode from "vscode";
import type { Tab } from "../views/client/tabs";
import { capture } from "./capture";
import { compare } from "./compare";
import { debugTrace, registerDebugging } from "./debugging";
import type { TraceEditor } from "./editor";
import { followFrontTab, TraceEditors, viewType } from "./editors";
import { Problems, type InsightLink } from "./insights/problems";
import { prove } from "./insights/prove";
import { askForFilter } from "./navigator/filter";
import { registerBadges } from "./navigator/marks";
import { Navigator } from "./navigator/navigator";
import type { Row } from "./navigator/outline";
import { profile } from "./profile";
import { replay } from "./replay";
import { commandSetting, launchConfigurations } from "./settings";
import { ShaderCosts } from "./shaders/costs";
import { ShaderEditing } from "./shaders/edits";
import { showFailure } from "./text";
import type { Trace } from "./trace";
import { Triggers } from "./trigger";

type Command = (row?: Row) => unknown;

function commandsOf(
  editors: TraceEditors,
  navigator: Navigator,
  triggers: Triggers,
  costs: ShaderCosts,
  editing: ShaderEditing,
  memory: vscode.Memento,
): Record<string, Command> {
  const onTrace =
    (act: (editor: TraceEditor, trace: Trace, row?: Row) => unknown): Command =>
    (row) => {
      const editor = editors.current;
      return editor?.document.trace && act(editor, editor.document.trace, row);
    };
  const show = (tab?: Tab) =>
    onTrace(async (editor, trace, row) => {
      // A move turns the page from the Summary by itself, and choosing the selected node moves nothing.
      const turnTo = tab ?? (row?.node?.path === trace.position?.node?.path ? "Attachments" : undefined);
      if (row?.node && tab !== "Summary") await trace.call("position/goTo", { node: row.node.path });
      await trace.syncPosition();
      if (!editor.panel.visible) editor.panel.reveal(undefined, true);
      if (turnTo) editor.show(turnTo, row?.node && { node: row.node.path });
    });
  const showNavigator = () => vscode.commands.executeCommand("vkscope.navigator.focus");
  return {
    capture: () => capture(memory),
    trigger: () => triggers.captureNow(),
    async open() {
      const options = { title: "Open a Trace", filters: { "GPU traces": ["vkscope"] } };
      const [uri] = (await vscode.window.showOpenDialog(options)) ?? [];
      if (uri) await editors.open(uri);
    },
    replay: onTrace(replay),
    profile: onTrace(profile),
    proveInsights: onTrace(prove),
    debug: onTrace((editor) => debugTrace(editor.document.uri)),
    // With no launch.json, VS Code's own F5 asks for a debugger unless a text file is in front.
    start: () =>
      vscode.commands.executeCommand(
        launchConfigurations().length > 0 ? "workbench.action.debug.start" : "vkscope.debug",
      ),
    goTo: show(),
    showSummary: show("Summary"),
    showAttachments: show("Attachments"),
    showDependencies: show("Dependencies"),
    showMemory: show("Memory"),
    showPerformance: show("Performance"),
    showInsights: onTrace((editor) => {
      editor.panel.reveal();
      editor.show("Summary", { insights: true });
    }),
    showNodeInsights: onTrace((editor, trace, row) => {
      const node = row?.node ?? trace.position?.node;
      if (!node) throw new Error("Select a row of the navigator first.");
      editor.showInsights({ label: node.label, only: { under: row?.group ?? node.path } });
    }),
    showShaderCosts: (row) => costs.show(row?.node ? { node: row.node.path } : "selection"),
    showTraceShaderCosts: () => costs.show("trace"),
    hideShaderCosts: () => costs.show(undefined),
    applyShader: () => editing.apply(vscode.window.activeTextEditor?.document),
    revertShader: () => vscode.window.activeTextEditor && editing.revert(vscode.window.activeTextEditor.document),
    revertShaders: () => editing.revert(),
    showShaderDifference: onTrace((editor) => {
      editor.panel.reveal();
      editor.show("Resource", { opened: { id: "", kind: "difference" } });
    }),
    revealInDependencies: show("Dependencies"),
    showCall: show("Call"),
    showNavigator,
    copyPath: (row) => row?.node && vscode.env.clipboard.writeText(row.node.path),
    back: onTrace((_, trace) => trace.call("position/back", {})),
    forward: onTrace((_, trace) => trace.call("position/forward", {})),
    filter: () => showNavigator().then(() => askForFilter(navigator)),
    clearFilter: () => navigator.setQuery({ filter: "" }),
    groupByPipeline: () => navigator.setQuery({ groupBy: "pipeline" }),
    showOutline: () => navigator.setQuery({ groupBy: "outline" }),
    showAllCalls: () => navigator.setQuery({ onlyCommands: false }),
    showOnlyCommands: () => navigator.setQuery({ onlyCommands: true }),
    showOnlyInsights: () => navigator.setQuery({ onlyInsights: true }),
    showWithoutInsights: () => navigator.setQuery({ onlyInsights: false }),
    restart: () => editors.restart(),
    openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", commandSetting),
  };
}

function showInsight(editors: TraceEditors, { trace, id, rule }: InsightLink) {
  const document = editors.documents.find((each) => each.trace?.opened.trace === trace);
  if (document) editors.find(document.uri)?.showInsights({ label: rule, only: { id } });
}

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("vkscope", { log: true });
  const editors = new TraceEditors(vscode.Uri.joinPath(context.extensionUri, "page"), log);
  const navigator = new Navigator();
  const triggers = new Triggers();
  const costs = new ShaderCosts();
  const editing = new ShaderEditing();
  const problems = new Problems();
  // Only for the first trace, so that it does not take the Explorer away each time that one is clicked.
  let introduced = false;
  editors.onDidChange(() => {
    const trace = editors.current?.document.trace;
    navigator.setTrace(trace);
    costs.setTrace(trace);
    editing.setTrace(trace);
    problems.setDocuments(editors.documents);
    if (trace && !introduced) void vscode.commands.executeCommand("vkscope.navigator.focus", { preserveFocus: true });
    introduced ||= trace !== undefined;
  });
  context.subscriptions.push(
    followFrontTab(),
    log,
    editors,
    navigator,
    triggers,
    costs,
    editing,
    problems,
    registerBadges(),
    vscode.commands.registerCommand("vkscope.showInsight", (link: InsightLink) => showInsight(editors, link)),
    registerDebugging(editors),
    vscode.window.registerCustomEditorProvider(viewType, editors, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("vkscope") && editors.restartIfStale(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => editors.restartIfStale()),
    ...["vkscope.compare", "vkscope.compareSelected"].map((name) =>
      vscode.commands.registerCommand(name, (clicked?: unknown, selected?: unknown) =>
        compare(editors, clicked, selected).catch(showFailure),
      ),
    ),
    ...Object.entries(commandsOf(editors, navigator, triggers, costs, editing, context.workspaceState)).map(
      ([name, command]) =>
        vscode.commands.registerCommand(`vkscope.${name}`, (row?: Row) =>
          Promise.resolve(row).then(command).catch(showFailure),
        ),
    ),
  );
}
