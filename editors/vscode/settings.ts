// What the user has configured: the backend's command, and launch configurations.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as vscode from "vscode";

export const commandSetting = "vkscope.command";
const compilerSetting = "vkscope.shaders.compiler";

export const applyOnSave = (document: vscode.TextDocument): boolean =>
  vscode.workspace.getConfiguration("vkscope.shaders", document).get("applyOnSave", true);

/** No request can name a program for the backend to run, so the user's compiler is given to it at its start. */
function backendEnvironment(): NodeJS.ProcessEnv {
  const compiler = vscode.workspace.getConfiguration().get(compilerSetting, "").trim();
  return compiler ? { ...process.env, VKSCOPE_SHADER_COMPILER: compiler } : process.env;
}

export const expandHome = (path: string): string => path.replace(/^~(?=\/)/, homedir);

/** Where relative paths start. An untrusted folder must not supply the program that a relative path names. */
export function workingFolder(): string {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  return vscode.workspace.isTrusted && folder?.scheme === "file" ? folder.fsPath : homedir();
}

/** The backend that `./dev package` puts in the extension, else the one on the PATH. */
function defaultProgram(): string {
  const carried = resolve(__dirname, "backend/bin/vkscope");
  return existsSync(carried) ? carried : "vkscope";
}

function backendCommand(): { program: string; args: string[]; cwd: string } {
  const cwd = workingFolder();
  const [program = "", ...args] = [
    vscode.workspace.getConfiguration().get<string | (string | number)[]>(commandSetting) ?? [],
  ]
    .flat()
    .map((word) => String(word).replaceAll("${workspaceFolder}", () => cwd));
  const path = expandHome(program.trim()) || defaultProgram();
  return { program: path.includes("/") ? resolve(cwd, path) : path, args, cwd };
}

/**
 * A plugin is a program, so only the user's own value counts, whatever the setting's scope lets through. It can ask
 * for a replay, so none runs in a workspace that is not trusted.
 */
function pluginOptions(): string[] {
  if (!vscode.workspace.isTrusted) return ["--no-plugins"];
  const plugins = vscode.workspace.getConfiguration().inspect<unknown>("vkscope.plugins")?.globalValue ?? [];
  return [plugins]
    .flat()
    .flatMap((command) => (typeof command === "string" && command.trim() ? ["--plugin", command.trim()] : []));
}

/** All that a backend is started with. One that was started otherwise is stale. */
export const backendLaunch = () => ({ ...backendCommand(), options: pluginOptions(), env: backendEnvironment() });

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
