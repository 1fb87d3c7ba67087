// Gives a trace the budgets of the user's settings, and follows their changes.
import * as vscode from "vscode";
import { messageOf } from "../views/client/methods";
import { BackendLost } from "./backend";
import { showFailure } from "./text";
import type { Trace } from "./trace";

/** Each is the name of a setting and of a launch attribute. */
const names = { checkpoints: "checkpointBudget", thumbnails: "thumbnailBudget" };

/** By a trace's id: the configuration of the debug session that has it open. */
export const launchedWith = new Map<string, vscode.DebugConfiguration>();

/** With no `change` the trace has just been opened, and a launch attribute comes before the setting. */
export function applyBudgets(trace: Trace, change?: vscode.ConfigurationChangeEvent): void {
  for (const [cache, name] of Object.entries(names)) {
    const setting = `vkscope.${name}`;
    const typed = String(vscode.workspace.getConfiguration().get<string | number>(setting) ?? "").trim();
    const isLaunched = (launchedWith.get(trace.opened.trace)?.[name] ?? "") !== "";
    if (change ? !change.affectsConfiguration(setting) : !typed || isLaunched) continue;
    trace.call("cache/setBudgets", { [cache]: typed || "default" }).catch((error: unknown) => {
      if (!(error instanceof BackendLost)) showFailure(`Cannot apply the setting ${setting}: ${messageOf(error)}.`);
    });
  }
}
