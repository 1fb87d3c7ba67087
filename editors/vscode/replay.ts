// The command that replays the current trace on a device of the user's choice. The Summary shows the verdict.
import * as vscode from "vscode";
import type { TraceEditor } from "./editor";
import { notifyWhile } from "./progress";
import { plain } from "./text";
import type { Trace } from "./trace";
import { requireTrust } from "./trust";

async function chooseDevice(trace: Trace): Promise<string | undefined> {
  const { devices } = await trace.call("devices/list", {});
  if (devices.length === 0) throw new Error("There is no Vulkan device. Install a Vulkan driver, and replay again.");
  if (devices.length === 1) return devices[0]?.id;
  const items = devices.map(({ id, name, fit, reasons }) => ({
    id,
    label: plain(name),
    description: fit,
    detail: plain(reasons.map((reason) => `It ${reason}.`).join(" ")),
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Select the device to replay on" }))?.id;
}

export async function replay(editor: TraceEditor, trace: Trace): Promise<void> {
  if (!requireTrust()) return;
  const device = await chooseDevice(trace);
  if (device === undefined) return;
  await trace.call("replay/useDevice", { device });
  editor.panel.reveal();
  editor.show("Summary");
  await notifyWhile("Replaying the trace", { "Replay Again": "vkscope.replay" }, (token, report) =>
    trace.callWithProgress("replay/verify", {}, token, report),
  );
}
