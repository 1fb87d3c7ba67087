// Keeps the costs in the user's own shader files in step with the trace, the selection and the files' text.
import * as vscode from "vscode";
import type { LineCost, LineCosts, ShaderFile, ShaderSource } from "../../generated/methods";
import { messageOf } from "../../views/client/methods";
import { sentence } from "../../views/controls/wording";
import { setContext } from "../context";
import { plain, showFailure } from "../text";
import type { Trace } from "../trace";
import { requireTrust } from "../trust";
import { namesakes, sameText } from "./files";
import { Gutter } from "./gutter";

/** A node holds until the selection moves. */
export type CostScope = "selection" | "trace" | { node: string };

/** The costs of one node. Each file's text and lines are fetched when an editor shows its namesake. */
interface Counted {
  trace: Trace;
  node?: string;
  label: string;
  costs: LineCosts;
  files: Map<string, Promise<[ShaderSource, LineCost[]]>>;
}

/** So that a dragged scrubber does not count every draw on its way. */
const restingTime = 200;

function fetchFile({ trace, node, files }: Counted, { id: file }: ShaderFile) {
  const fetched =
    files.get(file) ??
    Promise.all([
      trace.call("profiling/source", { file }),
      trace.call("profiling/lines", { node, file }).then(({ lines }) => lines),
    ]);
  files.set(file, fetched);
  return fetched;
}

export class ShaderCosts {
  private readonly gutter = new Gutter();
  private readonly status = vscode.window.createStatusBarItem("vkscope.shaderCosts", vscode.StatusBarAlignment.Left);
  private readonly subscriptions;
  private following: vscode.Disposable | undefined;
  private trace: Trace | undefined;
  /** Undefined while they are hidden. */
  private scope: CostScope | undefined;
  private counted: Counted | undefined;
  private counting: vscode.CancellationTokenSource | undefined;

  constructor() {
    this.status.name = "vkscope Shader Costs";
    this.status.command = { command: "workbench.action.quickOpen", title: "Choose", arguments: [">Shader Costs"] };
    this.subscriptions = vscode.Disposable.from(
      this.gutter,
      this.status,
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.draw(document)),
    );
  }

  setTrace(trace: Trace | undefined): void {
    if (trace === this.trace) return;
    this.trace = trace;
    this.following?.dispose();
    this.following =
      trace &&
      vscode.Disposable.from(
        trace.onDidMove(() => this.scope && this.scope !== "trace" && this.show("selection")),
        trace.onDidChangeReplay(() => void this.count()),
        // Counting may itself add to the profile, and gives the newest figures.
        trace.onDidChangeProfile(() => this.counted && !this.counting && void this.count()),
      );
    if (typeof this.scope === "object") this.scope = "selection";
    void this.count();
  }

  /** Without a scope, hides them, which also stops the counting. */
  show(scope: CostScope | undefined): void {
    if (scope && !requireTrust()) return;
    this.scope = scope;
    setContext("shaderCosts", scope !== undefined);
    void this.count();
  }

  dispose(): void {
    this.counting?.cancel();
    this.following?.dispose();
    this.subscriptions.dispose();
  }

  private async count() {
    const { trace, scope } = this;
    this.counting?.cancel();
    this.counting = undefined;
    if (!trace || !scope) return this.forget();
    const counting = (this.counting = new vscode.CancellationTokenSource());
    const { token } = counting;
    await new Promise((resolve) => setTimeout(resolve, restingTime));
    if (token.isCancellationRequested) return;

    const node = typeof scope === "object" ? scope.node : scope === "trace" ? undefined : trace.position?.node?.path;
    if (this.counted?.trace !== trace || this.counted.node !== node) this.forget();
    const report = (percentage: number) =>
      token.isCancellationRequested || this.say(`$(loading~spin) Shader costs: ${percentage}%`, "Hide them to cancel.");
    report(0);
    try {
      const label = node === undefined ? "the whole trace" : (await trace.call("navigator/node", { node })).node.label;
      const costs = await trace.callWithProgress("profiling/lines", { node, limit: 1 }, token, report);
      if (token.isCancellationRequested) return;
      this.counted = { trace, node, label, costs, files: new Map() };
      this.counting = undefined;
      this.draw();
    } catch (error) {
      if (token.isCancellationRequested) return;
      this.counting = undefined;
      this.fail(error);
    }
  }

  private forget() {
    this.counted = undefined;
    this.status.hide();
    for (const editor of vscode.window.visibleTextEditors) this.gutter.clear(editor);
  }

  private fail(error: unknown) {
    this.forget();
    this.say("$(error) No shader costs", messageOf(error));
    showFailure(error, { "Hide Shader Costs": "vkscope.hideShaderCosts" });
  }

  private say(text: string, tooltip: string) {
    Object.assign(this.status, { text, tooltip }).show();
  }

  /** Every editor that is in view, or those of one document. */
  private draw(document?: vscode.TextDocument) {
    const { counted } = this;
    if (!counted) return;
    if (!document && !vscode.window.activeTextEditor) this.describe(counted);
    for (const editor of vscode.window.visibleTextEditors)
      if (editor.document === (document ?? editor.document))
        this.drawIn(editor, counted).catch((error) => counted === this.counted && this.fail(error));
  }

  private async drawIn(editor: vscode.TextEditor, counted: Counted) {
    const { document } = editor;
    const files = await Promise.all(namesakes(document, counted.costs.files).map((file) => fetchFile(counted, file)));
    if (counted !== this.counted) return;
    const [source, lines] = files.find(([source]) => sameText(source, document)) ?? [];
    let reason;
    if (source && lines) {
      const notes = counted.costs.shaders
        .filter(({ files }) => files.includes(source.id))
        .flatMap(({ notes }) => notes);
      this.gutter.draw(editor, lines, counted.label, [...new Set(notes)].map(sentence));
    } else {
      if (files[0]?.[0].text !== undefined)
        reason = document.isDirty ? "this file is edited" : "this file differs from the one in the trace";
      else if (files[0]) reason = "the trace lacks this file’s text, so compile it with -g";
      this.gutter.clear(editor, reason && `No shader costs: ${reason}`);
    }
    if (editor === vscode.window.activeTextEditor) this.describe(counted, reason);
  }

  private describe({ label, costs }: Counted, reason?: string) {
    if (this.counting) return;
    if (reason)
      return this.say(`$(warning) No shader costs: ${reason}`, "Undo the change, or capture the program again.");
    const key = "Executions (counted), divergence (counted) and share (estimated).";
    const name = plain(label.length > 40 ? `${label.slice(0, 39)}…` : label);
    if (costs.shaders.length === 0)
      this.say(`$(flame) No shaders in ${name}`, "Select a pass, a command or a pipeline.");
    else this.say(`$(flame) Shader costs of ${name}`, [key, ...costs.notes.map(sentence)].join("\n"));
  }
}
