// Asks for the navigator's filter, which applies as the user types.
import * as vscode from "vscode";
import type { Navigator } from "./navigator";

const typingPause = 150;

export function askForFilter(navigator: Navigator): void {
  const box = vscode.window.createInputBox();
  let { match } = navigator.query;
  let timer: NodeJS.Timeout | undefined;
  const apply = () => {
    clearTimeout(timer);
    const filter = box.value.trim();
    if (filter !== navigator.query.filter || match !== navigator.query.match) navigator.setQuery({ filter, match });
  };
  const showMatch = () => {
    box.prompt = match === "all" ? "Keeps what has all the terms." : "Keeps what has any of the terms.";
    const tooltip = match === "all" ? "Match Any Term" : "Match All Terms";
    box.buttons = [{ iconPath: new vscode.ThemeIcon(match === "all" ? "combine" : "check-all"), tooltip }];
  };

  box.title = "Filter the Navigator";
  box.placeholder = 'Filter (e.g. text, "a phrase", -exclude)';
  box.value = navigator.query.filter;
  showMatch();
  box.onDidChangeValue(() => {
    clearTimeout(timer);
    timer = setTimeout(apply, typingPause);
  });
  box.onDidTriggerButton(() => {
    match = match === "all" ? "any" : "all";
    showMatch();
    apply();
  });
  const before = navigator.query;
  let accepted = false;
  box.onDidAccept(() => {
    accepted = true;
    apply();
    box.hide();
    void vscode.commands.executeCommand("vkscope.navigator.focus");
  });
  // So that a click on a match keeps the filter, and only Escape takes it back.
  box.ignoreFocusOut = true;
  box.onDidHide(() => {
    clearTimeout(timer);
    const { filter, match } = navigator.query;
    if (!accepted && (filter !== before.filter || match !== before.match))
      navigator.setQuery({ filter: before.filter, match: before.match });
    box.dispose();
  });
  box.show();
}
