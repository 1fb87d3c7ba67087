// Sets the keys that the `when` clauses of package.json read.
import * as vscode from "vscode";

export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `vkscope.${name}`, value);
}
