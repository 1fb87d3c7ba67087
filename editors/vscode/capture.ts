// The command that captures a program. It only asks questions: the debug adapter does the work, without debugging.
import { parse, quote } from "shell-quote";
import * as vscode from "vscode";
import { expandHome, launchConfigurations, type Launch } from "./settings";
import { plain } from "./text";
import { requireTrust } from "./trust";

const title = "Capture a Program";
const lastCommandLine = "lastCommandLine";

/** Splits as a shell would. Undefined when the line needs a shell to run it. */
function wordsOf(line: string): string[] | undefined {
  const words = parse(line, process.env).map((word) =>
    typeof word === "string" ? expandHome(word) : "pattern" in word ? word.pattern : undefined,
  );
  return words.every((word) => word !== undefined) ? words : undefined;
}

async function askForCommandLine(memory: vscode.Memento, suggestion?: string): Promise<Launch | undefined> {
  const line = await vscode.window.showInputBox({
    title,
    prompt: "The program and its arguments. A relative path starts from the workspace's folder.",
    placeHolder: "build/game --level 2",
    value: suggestion ?? memory.get<string>(lastCommandLine),
    ignoreFocusOut: true,
    validateInput(value) {
      if (!value.trim()) return "Give the program to run.";
      return wordsOf(value) ? undefined : "No shell runs this line. Quote that character, or capture a script.";
    },
  });
  if (line === undefined) return undefined;
  await memory.update(lastCommandLine, line);
  const words = wordsOf(line) ?? [];
  // As in a shell, NAME=value before the program sets a variable.
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  const variables = words.slice(0, start).map((word) => word.split(/=(.*)/s, 2) as [string, string]);
  return { program: words[start], args: words.slice(start + 1), env: Object.fromEntries(variables) };
}

async function browse(memory: vscode.Memento): Promise<Launch | undefined> {
  const [file] = (await vscode.window.showOpenDialog({ title, openLabel: "Select Program" })) ?? [];
  return file && askForCommandLine(memory, quote([file.fsPath]));
}

async function askForProgram(memory: vscode.Memento) {
  const first = vscode.workspace.workspaceFolders?.[0];
  const configured = launchConfigurations()
    .filter(({ launch }) => typeof launch.program === "string")
    .map(({ folder, launch }) => ({
      label: `$(debug-alt) ${plain(launch.name ?? "")}`,
      description: plain(launch.program ?? ""),
      folder,
      choose: () => launch,
    }));
  const items = [
    ...configured,
    { label: "$(terminal) Enter a Command Line…", folder: first, choose: () => askForCommandLine(memory) },
    { label: "$(folder-opened) Browse…", folder: first, choose: () => browse(memory) },
  ];
  const item = await vscode.window.showQuickPick(items, { title, placeHolder: "Select the program" });
  return { folder: item?.folder, launch: await item?.choose() };
}

async function askForScope(): Promise<Record<string, string | boolean> | undefined> {
  const span = (value: string) => (/^\s*\d+\s*(-\s*\d+\s*)?$/.test(value) ? undefined : "Give a number or a range.");
  const name = (value: string) => (value ? undefined : "Give the label's name.");
  const scope = await vscode.window.showQuickPick(
    [
      { label: "Frames", attribute: "frames", description: "One frame or a range, from 1, such as 20-22", check: span },
      { label: "Submits", attribute: "submits", description: "One submit or a range, from 1", check: span },
      { label: "Queue Label", attribute: "label", description: "The first stretch inside this label", check: name },
      { label: "On Demand", description: "A frame each time that you choose Capture Now", fixed: { wait: true } },
      { label: "Whole Run" },
    ],
    { title, placeHolder: "Select what to capture", ignoreFocusOut: true },
  );
  if (!scope?.attribute) return scope && (scope.fixed ?? {});
  const options = { title, prompt: scope.description, validateInput: scope.check, ignoreFocusOut: true };
  const value = await vscode.window.showInputBox(options);
  if (value === undefined) return undefined;
  return { [scope.attribute]: scope.check === span ? value.replace(/\s/g, "") : value };
}

export async function capture(memory: vscode.Memento): Promise<void> {
  if (!requireTrust("Capturing runs a program, so it needs a trusted workspace.")) return;
  const { folder, launch } = await askForProgram(memory);
  if (!launch) return;
  let attributes: object = launch;
  if (launch.type !== "vkscope") {
    const scope = await askForScope();
    if (!scope) return;
    const { program, args, cwd, env, environment = [], envFile, preLaunchTask } = launch;
    if (envFile)
      void vscode.window.showWarningMessage('A capture does not read "envFile". Give those variables in "env".');
    attributes = {
      program,
      args: typeof args === "string" ? (wordsOf(args) ?? args) : args,
      cwd,
      preLaunchTask,
      env: { ...Object.fromEntries(environment.map(({ name, value }) => [name, value])), ...env },
      ...scope,
    };
  }
  const configuration = { name: "Capture", ...attributes, type: "vkscope", request: "launch" };
  await vscode.debug.startDebugging(folder, configuration, { noDebug: true });
}
