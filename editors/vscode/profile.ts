// The command that profiles the current trace. The Performance tab shows how far that is, and can cancel it.
import * as vscode from "vscode";
import type { TraceEditor } from "./editor";
import { showFailure } from "./text";
import { needsTrust, type Trace } from "./trace";

export async function profile(editor: TraceEditor, trace: Trace): Promise<void> {
  if (!vscode.workspace.isTrusted) return showFailure(needsTrust, { "Manage Trust": "workbench.trust.manage" });
  // A profile that was cut short goes on; a whole one is measured again.
  const { state } = await trace.call("profiling/status", {});
  await trace.call("profiling/start", { afresh: state === "ready" });
  editor.panel.reveal();
  editor.show("Performance");
}
