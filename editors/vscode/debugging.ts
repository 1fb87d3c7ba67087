// The debug type: starts `vkscope dap` on the views' backend, and shows the trace that a session opens.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { ShaderChoice } from "../generated/methods";
import { launchedWith } from "./budgets";
import { tabOf, type TraceEditors } from "./editors";
import { workingFolder } from "./settings";
import { registerShaderValues } from "./shaders/values";
import { showFailure } from "./text";

const debugType = "vkscope";

interface AdapterMessage {
  event?: string;
  command?: string;
  body?: { trace?: string; path?: string; reason?: string; preserveFocusHint?: boolean };
}

/** So that a dragged scrubber does not open every source file on its way. */
const restingTime = 150;

const stepThrough = (trace: vscode.Uri): vscode.DebugConfiguration => ({
  type: debugType,
  request: "launch",
  name: `Step through ${basename(trace.fsPath)}`,
  trace: trace.fsPath,
  stopOnEntry: true,
});

export const debugTrace = (trace: vscode.Uri): Thenable<boolean> =>
  vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(trace), stepThrough(trace));

/** The trace that each live session has open. */
const sessionTraces = new Map<vscode.DebugSession, string>();

const endedSessions = new Set<string>();

/** VS Code can keep its focus on a session that ended just as it stopped, and then shows no toolbar for the next. */
function isFocusLost(): boolean {
  const active = vscode.debug.activeDebugSession;
  return !active || endedSessions.has(active.id);
}

/** In the session that has the trace open, else in a new one. */
export async function debugShader(trace: vscode.Uri, shader: ShaderChoice): Promise<void> {
  const [session] = [...sessionTraces].find(([, path]) => path === trace.fsPath) ?? [];
  if (session) await session.customRequest("vkscope/debugShader", { shader });
  else await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(trace), { ...stepThrough(trace), shader });
}

/** Keeps one session's trace in view: on the Summary until the first stop, and beside the source after it. */
class SessionFollower implements vscode.DebugAdapterTracker {
  private uri: vscode.Uri | undefined;
  private trace: string | undefined;
  private opening = Promise.resolve();
  private launching = true;
  private subscriptions: vscode.Disposable | undefined;
  private steppingAside = false;
  private movedByView = false;
  private edited = false;
  private rest: NodeJS.Timeout | undefined;

  constructor(
    private readonly editors: TraceEditors,
    private readonly session: vscode.DebugSession,
  ) {}

  onDidSendMessage({ event, command, body }: AdapterMessage): void {
    if (event === "vkscope/traceOpened" && body?.path) {
      launchedWith.delete(this.trace ?? "");
      this.trace = body.trace;
      launchedWith.set(this.trace ?? "", this.session.configuration);
      if (!this.session.configuration.noDebug) sessionTraces.set(this.session, body.path);
      this.opening = this.open(vscode.Uri.file(body.path)).catch(showFailure);
      // No stop will come, and the program may run on for long.
      if (this.session.configuration.noDebug) void this.endLaunch();
    } else if (event === "stopped") {
      this.movedByView = body?.preserveFocusHint ?? false;
      this.edited = body?.reason === "edit";
      if (!this.launching && !this.movedByView) this.showStep().catch(showFailure);
      void this.endLaunch();
    } else if (command === "stackTrace" && (this.movedByView || isFocusLost())) {
      clearTimeout(this.rest);
      this.rest = setTimeout(() => void this.selectTopFrame().catch(showFailure), restingTime);
    }
  }

  onWillStopSession(): void {
    clearTimeout(this.rest);
    sessionTraces.delete(this.session);
    launchedWith.delete(this.trace ?? "");
    void this.endLaunch().then(() => void this.subscriptions?.dispose());
  }

  private async open(uri: vscode.Uri) {
    // A program that waits for triggers brings one trace after another.
    this.subscriptions?.dispose();
    if (this.uri) this.editors.find(this.uri)?.setLaunching(false);
    this.launching = true;
    this.uri = uri;
    // A session that begins in a shader is started from the view of that shader, which keeps its place.
    const showsSummary = !this.session.configuration.shader;
    this.subscriptions = vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(() => this.stepAside(uri).catch(showFailure)),
      this.editors.onDidChange(() => this.editors.find(uri)?.setLaunching(this.launching && showsSummary)),
      this.editors.onDidChange(() => this.stopIfReplaced(uri)),
    );
    const editor = this.editors.find(uri);
    editor?.setLaunching(showsSummary);
    // The file may be a new capture, and on another machine, where no watcher sees it.
    await Promise.all([this.editors.open(uri), editor?.document.load()]);
    await vscode.commands.executeCommand("vkscope.navigator.focus", { preserveFocus: true });
  }

  private async endLaunch() {
    await this.opening;
    if (!this.launching) return;
    const editor = this.uri && this.editors.find(this.uri);
    // The move to the first stop must reach the page while it still holds the Summary.
    await editor?.document.trace?.syncPosition().catch(() => undefined);
    this.launching = false;
    if (this.uri) this.editors.find(this.uri)?.setLaunching(false);
  }

  /** The user may have turned to another trace, or closed this one. */
  private async showStep() {
    const editor = this.uri && this.editors.find(this.uri);
    if (editor) this.editors.makeCurrent(editor);
    else if (this.uri) await this.editors.open(this.uri, vscode.ViewColumn.Beside);
  }

  /** The views have moved on to a new capture, and would no longer follow the steps through the old one. */
  private stopIfReplaced(uri: vscode.Uri) {
    const shown = this.editors.find(uri)?.document.trace?.opened.trace;
    if (this.launching || uri !== this.uri || !this.trace || !shown || shown === this.trace) return;
    this.trace = undefined;
    void vscode.debug.stopDebugging(this.session);
    const message = `${basename(uri.fsPath)} was captured again, so its debug session has ended.`;
    showFailure(message, { "Step Through the Trace": "vkscope.debug" });
  }

  /** VS Code opens a stop's source in the active group, which may be the trace's. */
  private async stepAside(uri: vscode.Uri) {
    if (this.steppingAside || !(tabOf(uri)?.group.activeTab?.input instanceof vscode.TabInputText)) return;
    this.steppingAside = true;
    await this.editors.open(uri, vscode.ViewColumn.Beside).finally(() => (this.steppingAside = false));
  }

  /**
   * At a stop that leaves the keyboard where it is, VS Code keeps the old stop's variables and source line. This
   * command selects the new top frame, and takes no focus. It does move the cursor, which after an edit is put back.
   */
  private async selectTopFrame() {
    if (endedSessions.has(this.session.id)) return;
    if (vscode.debug.activeDebugSession?.id !== this.session.id && !isFocusLost()) return;
    const editor = this.edited ? vscode.window.activeTextEditor : undefined;
    const selections = editor?.selections;
    await vscode.commands.executeCommand("workbench.action.debug.focusProcess");
    if (!editor || !selections) return;
    // The stop may be in another file of the same group.
    const shown = await vscode.window.showTextDocument(editor.document, editor.viewColumn, true);
    shown.selections = selections;
    shown.revealRange(shown.selection);
  }
}

export function registerDebugging(editors: TraceEditors): vscode.Disposable {
  const configurations: vscode.DebugConfigurationProvider = {
    // F5 with no launch.json gives a configuration with nothing in it. Null has VS Code write that file.
    resolveDebugConfiguration(_folder, configuration) {
      if (configuration.request) return configuration;
      return editors.current ? { ...configuration, ...stepThrough(editors.current.document.uri) } : null;
    },
    async resolveDebugConfigurationWithSubstitutedVariables(_folder, configuration) {
      try {
        await editors.connect();
      } catch (error) {
        showFailure(error, { "Open Settings": "vkscope.openSettings" });
        return undefined;
      }
      return configuration;
    },
  };
  const found: vscode.DebugConfigurationProvider = {
    async provideDebugConfigurations(folder) {
      const traces = folder && (await vscode.workspace.findFiles(new vscode.RelativePattern(folder, "**/*.vkscope")));
      return traces?.map(stepThrough);
    },
  };
  return vscode.Disposable.from(
    registerShaderValues(debugType),
    vscode.debug.onDidTerminateDebugSession(({ id }) => void endedSessions.add(id)),
    vscode.debug.registerDebugConfigurationProvider(debugType, configurations),
    vscode.debug.registerDebugConfigurationProvider(
      debugType,
      found,
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    vscode.debug.registerDebugAdapterDescriptorFactory(debugType, {
      async createDebugAdapterDescriptor({ workspaceFolder }) {
        const { command, name } = await editors.connect();
        const cwd = workspaceFolder?.uri.fsPath ?? workingFolder();
        return new vscode.DebugAdapterExecutable(command.program, [...command.args, "dap", "--backend", name], { cwd });
      },
    }),
    vscode.debug.registerDebugAdapterTrackerFactory(debugType, {
      createDebugAdapterTracker: (session) => new SessionFollower(editors, session),
    }),
  );
}
