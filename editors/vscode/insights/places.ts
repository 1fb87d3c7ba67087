// Finds the line in the workspace that an insight is about. A trace's path never leads outside the workspace.
import { stat } from "node:fs/promises";
import * as vscode from "vscode";
import type { Insight } from "../../generated/methods";
import { findInWorkspace, partsOf } from "../shaders/files";
import type { Trace } from "../trace";

const mostCallers = 2;

/** The file itself; or, for a trace from another checkout or machine, the one whose path from a folder ends its own. */
async function findProgramFile(file: string): Promise<vscode.Uri | undefined> {
  const parts = partsOf(file);
  // A bare name, such as main.cpp, could be any project's.
  const endings = parts.slice(0, file.startsWith("/") || parts.length > 1 ? -1 : 1).map((_, at) => parts.slice(at));
  const folders = vscode.workspace.workspaceFolders ?? [];
  const candidates = [
    vscode.Uri.joinPath(vscode.Uri.file("/"), file),
    ...endings.flatMap((ending) => folders.map(({ uri }) => vscode.Uri.joinPath(uri, ...ending))),
  ];
  for (const uri of candidates)
    if (vscode.workspace.getWorkspaceFolder(uri) && (await stat(uri.fsPath).catch(() => undefined))?.isFile())
      return uri;
}

/** Only one with the trace's text, since in any other the line would be another. */
async function findShaderFile(trace: Trace, file: string): Promise<vscode.Uri | undefined> {
  const source = await trace.call("profiling/source", { file }).catch(() => undefined);
  const found = source && (await findInWorkspace(source));
  return found?.same ? found.document.uri : undefined;
}

function wholeLine(uri: vscode.Uri, line: number): vscode.Location {
  const index = Math.max(0, line - 1);
  return new vscode.Location(uri, new vscode.Range(index, 0, index, 1000));
}

/** Looks for each file once. */
export class Places {
  private readonly files = new Map<string, Promise<vscode.Uri | undefined>>();

  constructor(private readonly trace: Trace) {}

  /** The shader's line, else the program's. */
  async of({ file, line = 1, source }: Insight): Promise<vscode.Location | undefined> {
    const shader = file && (await this.find(file, () => findShaderFile(this.trace, file)));
    if (shader) return wholeLine(shader, line);
    const program = source && (await this.find(source.file, () => findProgramFile(source.file)));
    return program && wholeLine(program, source.line);
  }

  /** The innermost line is often that of a wrapper, which every pass goes through. */
  async callersOf({ node, source }: Insight): Promise<vscode.DiagnosticRelatedInformation[]> {
    if (!node || !source) return [];
    const { stack = [] } = await this.trace.call("navigator/node", { node, onlyProject: true });
    const outer = stack.filter(({ file, line }) => file !== source.file || line !== source.line);
    const callers = [];
    for (const { file, line, function: name } of outer.slice(0, mostCallers)) {
      const uri = await this.find(file, () => findProgramFile(file));
      if (uri) callers.push(new vscode.DiagnosticRelatedInformation(wholeLine(uri, line), `Called from ${name}`));
    }
    return callers;
  }

  private find(file: string, look: () => Promise<vscode.Uri | undefined>) {
    const found = this.files.get(file) ?? look();
    this.files.set(file, found);
    return found;
  }
}
