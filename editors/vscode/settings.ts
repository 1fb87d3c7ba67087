// What the user has configured: the backend's command, and launch configurations.
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";

export const commandSetting = "vkscope.command";
export const compilerSetting = "vkscope.shaders.compiler";

export const applyOnSave = (document: vscode.TextDocument): boolean =>
  vscode.workspace.getConfiguration("vkscope.shaders", document).get("applyOnSave", true);

/** No request can name a program for the backend to run, so the user's compiler is given to it at its start. */
export function backendEnvironment(): NodeJS.ProcessEnv {
  const compiler = vscode.workspace.getConfiguration().get(compilerSetting, "").trim();
  return compiler ? { ...process.env, VKSCOPE_SHADER_COMPILER: compiler } : process.env;
}

export const expandHome = (path: string): string => path.replace(/^~(?=\/)/, homedir);

/** Where relative paths start. An untrusted folder must not supply the program that a relative path names. */
export function workingFolder(): string {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  return vscode.workspace.isTrusted && folder?.scheme === "file" ? folder.fsPath : homedir();
}

export function backendCommand(): { program: string; args: string[]; cwd: string } {
  const cwd = workingFolder();
  const [program = "", ...args] = [
    vscode.workspace.getConfiguration().get<string | (string | number)[]>(commandSetting) ?? [],
  ]
    .flat()
    .map((word) => String(word).replaceAll("${workspaceFolder}", () => cwd));
  const path = expandHome(program.trim()) || "vkscope";
  return { program: path.includes("/") ? resolve(cwd, path) : path, args, cwd };
}

/** What launch configurations for native programs share, whichever debugger they are for. */
export interface Launch {
  type?: string;
  name?: string;
  program?: string;
  args?: string[] | string;
  cwd?: string;
  preLaunchTask?: string;
  envFile?: string;
  env?: Record<string, string>;
  environment?: { name: string; value: string }[];
}

export function launchConfigurations(): { folder: vscode.WorkspaceFolder; launch: Launch }[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
    vscode.workspace
      .getConfiguration("launch", folder)
      .get<Launch[]>("configurations", [])
      .map((launch) => ({ folder, launch })),
  );
}
