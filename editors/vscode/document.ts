// A .vkscope file in an editor. It follows the file, so that a new capture replaces the old.
import { dirname } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../views/client/methods";
import { BackendLost, type Backend } from "./backend";
import { applyBudgets } from "./budgets";
import type { Problem } from "./page/messages";
import { Trace } from "./trace";

function problemOf(error: unknown): Problem {
  if (error instanceof BackendLost)
    return {
      message: error.message,
      steps: { "Restart vkscope": "vkscope.restart", "Open Settings": "vkscope.openSettings" },
    };
  return {
    message: `Cannot open the trace: ${messageOf(error)}.`,
    steps: { "Capture a Program": "vkscope.capture", "Open a Trace": "vkscope.open" },
  };
}

export class TraceDocument implements vscode.CustomDocument {
  /** Neither this nor `problem` is set until the first load ends. */
  trace: Trace | undefined;
  problem: Problem | undefined;
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  private readonly watcher;
  private readonly settings = vscode.workspace.onDidChangeConfiguration(
    (change) => this.trace && applyBudgets(this.trace, change),
  );
  private loads = Promise.resolve();
  private disposed = false;

  constructor(
    readonly uri: vscode.Uri,
    private readonly connect: () => Promise<Backend>,
    /** Makes it a trace of its own on that device, which no other client shares. */
    private readonly device?: string,
  ) {
    // The file's own name would be read as a pattern.
    const folder = vscode.Uri.file(dirname(uri.fsPath));
    this.watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(folder, "*"));
    const reload = (changed: vscode.Uri) => changed.fsPath === uri.fsPath && void this.load();
    this.watcher.onDidCreate(reload);
    this.watcher.onDidChange(reload);
    this.watcher.onDidDelete(reload);
  }

  /** A shared trace stays while the file and the backend are the same. Never rejects. */
  load(): Promise<void> {
    return (this.loads = this.loads.then(() => this.open().catch((error) => this.fail(error))));
  }

  fail(error: unknown): void {
    this.become(undefined, problemOf(error));
  }

  dispose(): void {
    this.disposed = true;
    this.watcher.dispose();
    this.settings.dispose();
    this.trace?.close();
  }

  private async open() {
    if (this.disposed) return;
    if (this.uri.scheme !== "file") throw new Error("it is not a file on disk");
    const backend = await this.connect();
    const how = this.device === undefined ? { shared: true } : { device: this.device };
    const trace = new Trace(backend, await backend.call("trace/open", { path: this.uri.fsPath, ...how }));
    await trace.syncPosition();
    const same = this.trace?.backend === backend && this.trace.opened.trace === trace.opened.trace;
    if (same || this.disposed) trace.close();
    else this.become(trace, undefined);
  }

  private become(trace: Trace | undefined, problem: Problem | undefined) {
    if (this.disposed) return;
    this.trace?.close();
    this.trace = trace;
    if (trace) applyBudgets(trace);
    this.problem = problem;
    this.changes.fire();
  }
}
