// Draws each line's cost before the text of a shader file, with its breakdown on hover.
import * as vscode from "vscode";
import type { CostPart, LineCost } from "../../generated/methods";
import { grouped, humanTime, percentage } from "../../views/controls/wording";
import { divergenceOf, inWords } from "../../views/performance/shaders/wording";
import { escaped } from "../text";

/** The editor would collapse ordinary spaces. */
const space = "\u00a0";

function tableOf(title: string, parts: CostPart[]): string {
  const rows = parts.map(
    ({ name, instructions, share }) =>
      `| ${escaped(inWords(name))} | ${grouped(instructions)} | ${percentage(share)} |`,
  );
  return [`| ${title} | &emsp;Instructions (counted) | &emsp;Share (estimated) |`, "|:--|--:|--:|", ...rows].join("\n");
}

function hoverOf(cost: LineCost, scope: string, notes: string[]): vscode.MarkdownString {
  if (cost.executions === 0) return new vscode.MarkdownString(`This line never ran in ${escaped(scope)}.`);
  const time = cost.timeNs === undefined ? "" : `, ${humanTime(cost.timeNs)}`;
  const inclusive = percentage(cost.inclusiveShare);
  const calls = inclusive === percentage(cost.share) ? "" : `; ${inclusive} with its calls`;
  const divergence = cost.divergence === undefined ? "" : `, **${divergenceOf(cost)}** divergence`;
  const paragraphs = [
    `**${percentage(cost.share)}** of ${escaped(scope)}${time}${calls} (estimated)`,
    `**${grouped(cost.executions)}** executions${divergence} (counted)`,
    tableOf("Kind", cost.kinds),
    tableOf("Data type", cost.dataTypes),
    ...notes.map(escaped),
  ];
  return new vscode.MarkdownString(paragraphs.join("\n\n"));
}

const cellsOf = (cost: LineCost) => [
  `${grouped(cost.executions)}×`,
  cost.divergence ? `${divergenceOf(cost)} div` : "",
  cost.share > 0 ? `~${percentage(cost.share)}`.replace("~<", "<") : "",
];

export class Gutter {
  private readonly figures = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("descriptionForeground"), margin: "0 2ch 0 0", height: "100%" },
  });
  private readonly hottest = vscode.window.createTextEditorDecorationType({
    overviewRulerColor: new vscode.ThemeColor("symbolIcon.classForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  private readonly warning = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorWarning.foreground"), fontStyle: "italic", margin: "0 0 0 3ch" },
  });

  /** `lines` are hottest first, and `scope` names what their shares are of. */
  draw(editor: vscode.TextEditor, lines: LineCost[], scope: string, notes: string[]): void {
    const costs = new Map(lines.map((cost) => [cost.line - 1, cost]));
    const widths = lines.reduce(
      (most, cost) => cellsOf(cost).map(({ length }, at) => Math.max(length, most[at] ?? 0)),
      [0, 0, 0],
    );
    const text = (cells: string[]) =>
      widths.map((width, at) => (width ? (cells[at] ?? "").padStart(width + 2, space) : "")).join("") + space;
    const heatOf = (cost?: LineCost) => (cost?.share ?? 0) / (lines[0]?.share || 1);
    // Every line gets one, so that the code stays aligned.
    const figures = Array.from({ length: editor.document.lineCount }, (_, line) => {
      const cost = costs.get(line);
      const before = {
        contentText: text(cost ? cellsOf(cost) : []),
        // A theme's colour cannot be made translucent here, and these suit light and dark alike.
        backgroundColor:
          heatOf(cost) >= 0.1 ? `rgba(238, 157, 40, ${(0.1 + 0.35 * heatOf(cost)).toFixed(2)})` : "#8881",
        color: heatOf(cost) >= 0.1 ? new vscode.ThemeColor("editor.foreground") : undefined,
      };
      const { range } = editor.document.lineAt(line);
      return { range, renderOptions: { before }, hoverMessage: cost && hoverOf(cost, scope, notes) };
    });
    editor.setDecorations(this.warning, []);
    editor.setDecorations(this.figures, figures);
    editor.setDecorations(
      this.hottest,
      figures.filter((_, line) => heatOf(costs.get(line)) >= 0.5).map(({ range }) => range),
    );
  }

  /** With `reason`, the first line says why there are no figures. */
  clear(editor: vscode.TextEditor, reason?: string): void {
    const { end } = editor.document.lineAt(0).range;
    const note = { range: new vscode.Range(end, end), renderOptions: { after: { contentText: reason } } };
    editor.setDecorations(this.figures, []);
    editor.setDecorations(this.hottest, []);
    editor.setDecorations(this.warning, reason ? [note] : []);
  }

  dispose(): void {
    for (const type of [this.figures, this.hottest, this.warning]) type.dispose();
  }
}
