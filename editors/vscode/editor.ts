// One trace's editor: a web view with the shared views, whose requests it carries to the backend.
import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import * as vscode from "vscode";
import type { Subject } from "../views/client/insights";
import { messageOf, type Method } from "../views/client/methods";
import type { Tab, Target } from "../views/client/tabs";
import { askForOther } from "./compare";
import { debugShader } from "./debugging";
import { TraceDocument } from "./document";
import type { TraceEditors } from "./editors";
import type { FromPage, ToPage } from "./page/messages";
import { workingFolder } from "./settings";
import { baseName, findInWorkspace } from "./shaders/files";
import { showFailure } from "./text";
import type { Trace } from "./trace";

function pageHtml(webview: vscode.Webview, folder: vscode.Uri): string {
  const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const own = webview.cspSource;
  const nonce = randomUUID();
  // The frames are plugins' web views, which inherit this policy and have their scripts and styles inline.
  const policy =
    `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${own} 'nonce-${nonce}'; font-src ${own}; ` +
    "img-src data:; frame-src data:";
  return `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy" content="${policy}">
        <link rel="stylesheet" href="${address("page.css")}">
        <script type="module" nonce="${nonce}" src="${address("page.js")}"></script>
      </head>
      <body></body>
    </html>`;
}

/** The path is the trace's, so outside the workspace the user sees it first. */
async function openSource(file: string, line: number) {
  const uri = vscode.Uri.file(resolve(workingFolder(), file));
  if (!(await stat(uri.fsPath).catch(() => undefined))?.isFile())
    throw new Error(`${uri.fsPath} is not on this machine. Open the trace where the program was built.`);
  if (!vscode.workspace.getWorkspaceFolder(uri)) {
    const options = { modal: true, detail: uri.fsPath };
    if (!(await vscode.window.showInformationMessage("Open a file outside the workspace?", options, "Open"))) return;
  }
  await showLine(uri, line);
}

/** In the user's own copy of a file that the trace embeds. Where that differs, the line would be another. */
async function openShader(trace: Trace, file: string, line: number, node?: string) {
  const { name, text } = await trace.call("profiling/source", { file });
  const found = await findInWorkspace({ name, text });
  if (!found) throw new Error(`The workspace has no file named ${baseName(name)}. Add the folder that holds it.`);
  await showLine(found.document.uri, found.same ? line : 1);
  await vscode.commands.executeCommand(
    node ? "vkscope.showShaderCosts" : "vkscope.showTraceShaderCosts",
    node && { node: { path: node } },
  );
}

async function showLine(uri: vscode.Uri, line: number) {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  const withText = vscode.window.tabGroups.all.find((group) => group.activeTab?.input instanceof vscode.TabInputText);
  await vscode.window.showTextDocument(uri, {
    selection,
    viewColumn: withText?.viewColumn ?? vscode.ViewColumn.Beside,
  });
}

/** Suggests the trace's own folder. */
async function saveFile(trace: vscode.Uri, name: string, contents: string | Uint8Array) {
  const uri = await vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(trace, "..", basename(name)) });
  if (uri) await vscode.workspace.fs.writeFile(uri, Buffer.from(contents));
}

export class TraceEditor {
  private readonly requests = new Map<string, vscode.CancellationTokenSource>();
  private events: vscode.Disposable | undefined;
  private pageReady = false;
  private pendingShow: ToPage | undefined;
  private launching = false;
  /** Side B of a comparison. */
  private other: TraceDocument | undefined;

  constructor(
    readonly document: TraceDocument,
    readonly panel: vscode.WebviewPanel,
    private readonly pageFolder: vscode.Uri,
    private readonly editors: TraceEditors,
  ) {
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [pageFolder] };
    const subscriptions = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message).catch(showFailure)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.sendState()),
      // The views hold one trace for as long as their page lives.
      document.onDidChange(() => (this.events ? this.loadPage() : this.sendState())),
      document.onDidChange(() => this.otherIsStale() && this.other?.load()),
    );
    panel.onDidDispose(() => {
      subscriptions.dispose();
      this.other?.dispose();
      this.leavePage();
    });
    this.loadPage();
  }

  show(tab: Tab, target?: Target): void {
    this.sendWhenReady({ kind: "show", show: { tab, target } });
  }

  /** Brings the editor to the front, and opens their details there. */
  showInsights(subject: Subject): void {
    this.panel.reveal();
    this.sendWhenReady({ kind: "showInsights", subject });
  }

  /** With no choice, ends the comparison. */
  async compareWith(choice?: { uri: vscode.Uri; device?: string }): Promise<void> {
    const previous = this.other;
    this.other = choice && new TraceDocument(choice.uri, () => this.editors.connect(), choice.device);
    this.other?.onDidChange(() => this.sendState());
    this.sendState();
    previous?.dispose();
    await this.other?.load();
  }

  setLaunching(launching: boolean): void {
    this.launching = launching;
    this.sendState();
  }

  /** After a restart, its id may be that of another trace. */
  private otherIsStale() {
    return this.document.trace !== undefined && this.other?.trace?.backend !== this.document.trace.backend;
  }

  private get otherTrace(): Trace | undefined {
    return this.otherIsStale() ? undefined : this.other?.trace;
  }

  private async chooseOther(wanted: Extract<FromPage, { kind: "compare" }>["other"]) {
    if (wanted === "none") return this.compareWith();
    if (wanted !== "trace") return this.compareWith({ uri: this.document.uri, device: wanted.device });
    const uri = await askForOther(this.document.uri);
    if (uri) await this.compareWith({ uri });
  }

  private async showOther(node: string) {
    if (!this.other) return;
    const editor = await this.editors.openEditor(this.other.uri);
    await editor.document.trace?.call("position/goTo", { node });
    editor.show("Attachments");
  }

  private loadPage() {
    this.leavePage();
    this.panel.webview.html = pageHtml(this.panel.webview, this.pageFolder);
  }

  private leavePage() {
    this.pageReady = false;
    this.events?.dispose();
    this.events = undefined;
    for (const request of this.requests.values()) request.cancel();
  }

  private send(message: ToPage) {
    if (this.pageReady) void this.panel.webview.postMessage(message);
  }

  private sendWhenReady(message: ToPage) {
    this.pendingShow = this.pageReady ? undefined : message;
    this.send(message);
  }

  private sendState() {
    if (!this.pageReady) return;
    const { trace, problem } = this.document;
    this.events ??= trace?.backend.onEvent((event) => this.send({ kind: "event", event }));
    const state = {
      trace: trace?.opened,
      problem,
      other: this.otherTrace?.opened,
      otherProblem: this.other?.problem?.message,
      trusted: vscode.workspace.isTrusted,
      launching: this.launching,
    };
    this.send({ kind: "state", state });
  }

  private async receive(message: FromPage): Promise<unknown> {
    switch (message.kind) {
      case "ready":
        this.pageReady = true;
        this.sendState();
        return this.pendingShow && this.sendWhenReady(this.pendingShow);
      case "request":
        return this.answer(message.id, message.method as Method, message.params);
      case "cancel":
        return this.requests.get(message.id)?.cancel();
      case "step": {
        const command = this.document.problem?.steps[message.title];
        return command && vscode.commands.executeCommand(command);
      }
      case "manageTrust":
        return vscode.commands.executeCommand("workbench.trust.manage");
      case "compare":
        return this.chooseOther(message.other);
      case "showOther":
        return this.showOther(message.node);
      case "openSource":
        return openSource(message.file, message.line);
      case "openShader":
        return this.document.trace && openShader(this.document.trace, message.file, message.line, message.node);
      case "debugShader":
        return debugShader(this.document.uri, message.choice);
      case "saveFile":
        return saveFile(this.document.uri, message.name, message.contents);
    }
  }

  private async answer(id: string, method: Method, params: object) {
    const { trace } = this.document;
    if (!trace) return;
    const request = new vscode.CancellationTokenSource();
    this.requests.set(id, request);
    try {
      if ("other" in params && params.other !== this.otherTrace?.opened.trace)
        throw new Error("That trace is no longer compared with this one.");
      this.send({ kind: "answer", id, result: await trace.call(method, params, request.token) });
    } catch (error) {
      this.send({ kind: "answer", id, error: messageOf(error) });
    } finally {
      this.requests.delete(id);
    }
  }
}
