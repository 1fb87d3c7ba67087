// The command that proves the current trace's insights. The Summary and the Problems panel follow by themselves.
import * as vscode from "vscode";
import type { TraceEditor } from "../editor";
import { notifyWhile } from "../progress";
import { showFailure } from "../text";
import { needsTrust, type Trace } from "../trace";

export async function prove(editor: TraceEditor, trace: Trace): Promise<void> {
  if (!vscode.workspace.isTrusted) return showFailure(needsTrust, { "Manage Trust": "workbench.trust.manage" });
  editor.panel.reveal();
  editor.show("Summary", { insights: true });
  await notifyWhile("Proving the insights", { "Prove Again": "vkscope.proveInsights" }, (token, report) =>
    trace.callWithProgress("insights/list", { prove: true, limit: 0 }, token, report),
  );
}
