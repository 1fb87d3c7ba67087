// Replays the current trace with the user's own shader files as they are saved, and shows what their compiler says.
import * as vscode from "vscode";
import type { EditDiagnostic, ShaderEdits } from "../../generated/methods";
import { counted } from "../../views/controls/wording";
import { setContext } from "../context";
import { notifyWhile } from "../progress";
import { applyOnSave } from "../settings";
import { plain, showFailure } from "../text";
import type { Trace } from "../trace";
import { requireTrust } from "../trust";
import { baseName, findInWorkspace, standingOf } from "./files";

type Problem = [vscode.Uri, vscode.Diagnostic];

/** One about a file that the workspace lacks, or about no line, is put at the start of the edited file. */
async function problemOf(edited: vscode.TextDocument, { file, line, column, severity, message }: EditDiagnostic) {
  const isOwn = file === undefined || file === edited.uri.fsPath;
  const document = isOwn ? edited : (await findInWorkspace({ name: file }))?.document;
  const shown = document ?? edited;
  const index = document && line ? Math.min(line, shown.lineCount) - 1 : 0;
  const { range, firstNonWhitespaceCharacterIndex } = shown.lineAt(index);
  const start = shown.validatePosition(
    new vscode.Position(index, column ? column - 1 : firstNonWhitespaceCharacterIndex),
  );
  const problem = new vscode.Diagnostic(
    range.with({ start }),
    document ? message : `${[file, line].filter(Boolean).join(":")}: ${message}`,
    severity === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
  );
  problem.source = "vkscope";
  return [shown.uri, problem] as Problem;
}

export class ShaderEditing {
  private readonly collection = vscode.languages.createDiagnosticCollection("vkscope shaders");
  private readonly status = vscode.window.createStatusBarItem("vkscope.shaderEdits", vscode.StatusBarAlignment.Left);
  private readonly subscriptions;
  private following: vscode.Disposable | undefined;
  private trace: Trace | undefined;
  private edits: ShaderEdits | undefined;
  /** What came of the last try of each file, by its path. */
  private readonly outcomes = new Map<string, { applied: boolean; problems: Problem[] }>();
  /** Whether each file that has a rival is used all the same, once the user has been asked. */
  private readonly preferred = new Map<string, boolean>();
  /** Edits build on each other, so they are made in the order of their saves. */
  private queue = Promise.resolve();

  constructor() {
    this.status.name = "vkscope Shader Edits";
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      this.status,
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (vscode.workspace.isTrusted && applyOnSave(document)) void this.enqueue(document).catch(showFailure);
      }),
    );
  }

  setTrace(trace: Trace | undefined): void {
    if (trace === this.trace) return;
    this.following?.dispose();
    this.following = trace?.onDidEdit(() => void this.list(trace).catch(showFailure));
    this.trace = trace;
    this.edits = undefined;
    this.outcomes.clear();
    this.preferred.clear();
    this.show();
    // A trace whose shaders cannot be listed has no edits to show.
    if (trace) this.list(trace).catch(() => undefined);
  }

  /** With the text that it has now, saved or not. */
  async apply(document: vscode.TextDocument | undefined): Promise<void> {
    if (!requireTrust()) return;
    if (!document) throw new Error("Open a shader's file first.");
    this.preferred.set(document.uri.fsPath, true);
    if (!(await this.enqueue(document)))
      throw new Error(
        `No shader of the trace names ${baseName(document.uri.path)} as its source. Compile it with -g, or edit it in the trace's shader viewer.`,
      );
  }

  /** The shaders that have that file's edit; with no file, all. The file itself stays as it is. */
  async revert(document?: vscode.TextDocument): Promise<void> {
    const file = document?.uri.fsPath;
    await this.queue;
    if (file === undefined) this.outcomes.clear();
    else this.outcomes.delete(file);
    this.show();
    await this.trace?.call("shader/revert", { file });
  }

  dispose(): void {
    this.following?.dispose();
    this.subscriptions.dispose();
  }

  private async list(trace: Trace) {
    const edits = await trace.call("shader/edits", {});
    if (trace === this.trace && edits.revision >= (this.edits?.revision ?? 0)) this.edits = edits;
    this.show();
    return edits;
  }

  private async offer(document: vscode.TextDocument, rival: vscode.Uri) {
    this.preferred.set(document.uri.fsPath, false);
    const [own, other] = [vscode.workspace.asRelativePath(document.uri), vscode.workspace.asRelativePath(rival)];
    const message = `${own} was not applied to the trace, since ${other} is more like the path that the trace has.`;
    if (await vscode.window.showInformationMessage(plain(message), "Use This File")) await this.apply(document);
  }

  /** False if the document is none of the trace's. */
  private enqueue(document: vscode.TextDocument): Promise<boolean> {
    const { trace } = this;
    const [file, text] = [document.uri.fsPath, document.getText()];
    const done = this.queue.then(async () => {
      const standing = trace && (await standingOf(document, (this.edits ?? (await this.list(trace))).files));
      if (!trace || !standing) return false;
      if (standing.rival && !this.preferred.get(file)) {
        if (!this.preferred.has(file)) void this.offer(document, standing.rival).catch(showFailure);
        return false;
      }
      await notifyWhile(plain(`Replaying with ${baseName(file)}`), {}, async (token, report) => {
        const { applied, diagnostics } = await trace.callWithProgress("shader/edit", { file, text }, token, report);
        const problems = await Promise.all(diagnostics.map((each) => problemOf(document, each)));
        if (trace === this.trace) this.outcomes.set(file, { applied, problems });
        this.show();
      });
      return true;
    });
    this.queue = done.then(
      () => undefined,
      () => undefined,
    );
    return done;
  }

  private show() {
    const outcomes = [...this.outcomes];
    this.collection.clear();
    this.collection.set(outcomes.flatMap(([, { problems }]) => problems).map(([uri, each]) => [uri, [each]]));
    const edits = this.edits?.edits ?? [];
    const failed = outcomes.filter(([, { applied }]) => !applied).map(([file]) => baseName(file));
    setContext("shadersEdited", edits.length + failed.length > 0);
    if (failed.length > 0)
      Object.assign(this.status, {
        text: `$(error) ${plain(failed.join(", "))} not applied`,
        tooltip: "The trace replays with the shader as it was. Show the problems.",
        command: "workbench.actions.view.problems",
      }).show();
    else if (edits.length > 0)
      Object.assign(this.status, {
        text: `$(edit) ${counted(edits.length, "shader")} edited`,
        tooltip: [...edits.map(({ shader }) => shader.label), "Show the difference."].join("\n"),
        command: "vkscope.showShaderDifference",
      }).show();
    else this.status.hide();
  }
}
