// Keeps the insights of every open trace in the Problems panel.
import * as vscode from "vscode";
import type { Insight, InsightSeverity } from "../../generated/methods";
import { messageOf } from "../../views/client/methods";
import { fileName, grouped, sentence } from "../../views/controls/wording";
import { bytesSaved, gpuNames, ifRepeated, statusNames, timeSaved } from "../../views/insights/wording";
import type { TraceDocument } from "../document";
import type { Trace } from "../trace";
import { Places } from "./places";

/** The argument of the command that a problem's rule links to. */
export interface InsightLink {
  trace: string;
  id: string;
  rule: string;
}

const severities: Record<InsightSeverity, vscode.DiagnosticSeverity> = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};
/** As many as VS Code shows for one file. */
const mostProblems = 1000;

function describe(insight: Insight, onTrace: boolean): string {
  const { count, status, proof, source, file, line } = insight;
  const saved = bytesSaved(insight);
  const place = file ? `${fileName(file)}:${line ?? 1}` : source && `${fileName(source.file)}:${source.line}`;
  const facts = [
    statusNames[status],
    proof?.time && timeSaved(proof.time),
    saved && `saves ${saved} (${insight.saved?.basis})`,
    count > 1 && `${grouped(count)} times`,
    gpuNames[insight.gpus],
    insight.assumesRepeat && ifRepeated,
    onTrace && place,
  ];
  return `${sentence(insight.message).replace(/\s+/g, " ")} [${facts.filter(Boolean).join("; ")}]`;
}

class TraceProblems {
  private readonly collection = vscode.languages.createDiagnosticCollection();
  private readonly subscriptions;
  private updates = Promise.resolve();
  private owed = false;
  private disposed = false;

  constructor(
    private readonly trace: Trace,
    private readonly uri: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      trace.onDidChangeInsights(() => this.update()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()),
    );
    this.update();
  }

  dispose(): void {
    this.disposed = true;
    this.subscriptions.dispose();
  }

  /** One at a time, and at most one waits. */
  private update() {
    if (this.owed) return;
    this.owed = true;
    this.updates = this.updates.then(async () => {
      this.owed = false;
      if (this.disposed) return;
      const problems = await this.list().catch((error) => this.failure(error));
      if (this.disposed) return;
      this.collection.clear();
      this.collection.set(problems.map(([uri, problem]) => [uri, [problem]]));
    });
  }

  private failure(error: unknown): [vscode.Uri, vscode.Diagnostic][] {
    const message = `There are no insights: ${messageOf(error)}`;
    const problem = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 0), message, severities.note);
    return [[this.uri, Object.assign(problem, { source: "vkscope" })]];
  }

  private async list(): Promise<[vscode.Uri, vscode.Diagnostic][]> {
    const { insights } = await this.trace.call("insights/list", { limit: mostProblems, maxPlaces: 0 });
    const places = new Places(this.trace);
    return Promise.all(
      insights.map(async (insight) => {
        const { id, rule, severity } = insight;
        const place = await places.of(insight);
        const range = place?.range ?? new vscode.Range(0, 0, 0, 0);
        const problem = new vscode.Diagnostic(range, describe(insight, !place), severities[severity]);
        const link: InsightLink = { trace: this.trace.opened.trace, id, rule };
        const target = vscode.Uri.from({
          scheme: "command",
          path: "vkscope.showInsight",
          query: JSON.stringify([link]),
        });
        problem.code = { value: rule, target };
        problem.source = place ? `vkscope: ${fileName(this.uri.path)}` : "vkscope";
        problem.relatedInformation = await places.callersOf(insight);
        return [place?.uri ?? this.uri, problem];
      }),
    );
  }
}

export class Problems {
  private readonly shown = new Map<Trace, TraceProblems>();

  /** Those of any other trace are cleared. */
  setDocuments(documents: TraceDocument[]): void {
    for (const [trace, problems] of this.shown) {
      if (documents.some((document) => document.trace === trace)) continue;
      problems.dispose();
      this.shown.delete(trace);
    }
    for (const { trace, uri } of documents)
      if (trace && !this.shown.has(trace)) this.shown.set(trace, new TraceProblems(trace, uri));
  }

  dispose(): void {
    this.setDocuments([]);
  }
}
