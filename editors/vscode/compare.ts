// Asks which trace another is compared with. A web view never names a file: the user does, in VS Code's own pickers.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import type { TraceEditors } from "./editors";
import { plain } from "./text";

async function askForTrace(title: string, besides?: vscode.Uri): Promise<vscode.Uri | undefined> {
  const found = await vscode.workspace.findFiles("**/*.vkscope", undefined, 500);
  const items = found
    .filter((uri) => uri.fsPath !== besides?.fsPath)
    .sort((left, right) => left.fsPath.localeCompare(right.fsPath))
    .map((uri) => ({
      uri,
      label: plain(basename(uri.fsPath)),
      description: plain(dirname(vscode.workspace.asRelativePath(uri)).replace(/^\.$/, "")),
    }));
  const browse = { uri: undefined, label: "$(folder-opened) Browse...", alwaysShow: true };
  const options = { placeHolder: plain(title), matchOnDescription: true };
  const picked = items.length > 0 ? await vscode.window.showQuickPick([...items, browse], options) : browse;
  if (picked !== browse) return picked?.uri;
  const defaultUri = besides && vscode.Uri.joinPath(besides, "..");
  return (await vscode.window.showOpenDialog({ title, defaultUri, filters: { "GPU traces": ["vkscope"] } }))?.[0];
}

export const askForOther = (trace: vscode.Uri): Promise<vscode.Uri | undefined> =>
  askForTrace(`Select the trace to compare ${basename(trace.fsPath)} with`, trace);

/** From the Explorer, `selected` has both sides, or `clicked` is A. Otherwise A is the current trace. */
export async function compare(editors: TraceEditors, clicked?: unknown, selected?: unknown): Promise<void> {
  const [first, second, third] = (Array.isArray(selected) ? (selected as unknown[]) : [clicked]).filter(
    (each) => each instanceof vscode.Uri,
  );
  if (third) throw new Error("Select one trace or two to compare.");
  const a = first ?? editors.current?.document.uri ?? (await askForTrace("Select the first trace to compare"));
  const b = a && (second ?? (await askForOther(a)));
  if (!a || !b) return;
  const editor = await editors.openEditor(a);
  await editor.compareWith({ uri: b });
  editor.show("Compare");
}
