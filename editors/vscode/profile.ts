// The command that profiles the current trace. The Performance tab shows how far that is, and can cancel it.
import type { TraceEditor } from "./editor";
import type { Trace } from "./trace";
import { requireTrust } from "./trust";

export async function profile(editor: TraceEditor, trace: Trace): Promise<void> {
  if (!requireTrust()) return;
  // A profile that was cut short goes on; a whole one is measured again.
  const { state } = await trace.call("profiling/status", {});
  await trace.call("profiling/start", { afresh: state === "ready" });
  editor.panel.reveal();
  editor.show("Performance");
}
