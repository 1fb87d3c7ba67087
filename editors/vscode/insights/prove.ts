// The command that proves the current trace's insights. The Summary and the Problems panel follow by themselves.
import type { TraceEditor } from "../editor";
import { notifyWhile } from "../progress";
import type { Trace } from "../trace";
import { requireTrust } from "../trust";

export async function prove(editor: TraceEditor, trace: Trace): Promise<void> {
  if (!requireTrust()) return;
  editor.panel.reveal();
  editor.show("Summary", { insights: true });
  await notifyWhile("Proving the insights", { "Prove Again": "vkscope.proveInsights" }, (token, report) =>
    trace.callWithProgress("insights/list", { prove: true, limit: 0 }, token, report),
  );
}
