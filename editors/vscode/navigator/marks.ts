// The insights on the navigator's rows. As in the Explorer, a row has a badge with their number.
import * as vscode from "vscode";
import type { InsightSeverity, NodeMark } from "../../generated/methods";
import { countedInsights } from "../../views/insights/wording";
import type { Trace } from "../trace";

const scheme = "vkscope-insights";
const colours: Partial<Record<InsightSeverity, string>> = {
  error: "list.errorForeground",
  warning: "list.warningForeground",
};

/** By path. A tree is of use without them, and the Summary says why there are no insights. */
export async function fetchMarks(trace: Trace): Promise<ReadonlyMap<string, NodeMark>> {
  const marks = await trace.call("insights/marks", {}).catch(() => undefined);
  return new Map(marks?.nodes.map((mark) => [mark.path, mark]));
}

/** A badge is given only by way of a row's resource, so the address says which. Only a row's own insights colour it. */
export const badgeOf = ({ count, severity }: NodeMark, hasOwn: boolean): vscode.Uri =>
  vscode.Uri.from({ scheme, path: `/${count}`, query: hasOwn ? severity : "" });

export const registerBadges = (): vscode.Disposable =>
  vscode.window.registerFileDecorationProvider({
    provideFileDecoration(uri) {
      if (uri.scheme !== scheme) return undefined;
      const count = Number(uri.path.slice(1));
      const colour = colours[uri.query as InsightSeverity];
      const badge = count > 9 ? "9+" : String(count);
      return { badge, tooltip: countedInsights(count), color: colour ? new vscode.ThemeColor(colour) : undefined };
    },
  });
