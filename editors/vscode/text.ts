// Keeps names from a trace as text in the places where VS Code would interpret them.
import * as vscode from "vscode";
import { messageOf } from "../views/client/methods";

/** For notifications, messages and pickers, which read `[a](command:b)` as a link and `$(a)` as an icon. */
export const plain = (text: string): string => text.replace(/(?<=[\]$])\(/g, "\u2060(");

/** For Markdown. `appendText` is not enough: it leaves addresses and entities active. */
export const escaped = (text: string): string => text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");

/** Shows a failure, with a button for each of `steps`, which maps a title to a command. */
export function showFailure(error: unknown, steps: Record<string, string> = {}): void {
  void vscode.window.showErrorMessage(plain(messageOf(error)), ...Object.keys(steps)).then((title) => {
    const command = title && steps[title];
    if (command) void vscode.commands.executeCommand(command);
  });
}
