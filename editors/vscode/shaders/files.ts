// Pairs the source files that a trace embeds with the user's own, by the ends of their paths and by their text.
// A trace's path is only ever compared, so it cannot lead outside the workspace.
import * as vscode from "vscode";

export interface Embedded {
  /** The path that the compiler was given, perhaps on another machine. */
  name: string;
  /** Absent when the trace has only the name. */
  text?: string;
}

export const partsOf = (path: string): string[] =>
  path.split(/[\\/]/).filter((part) => !["", ".", ".."].includes(part));

export const baseName = (path: string): string => partsOf(path).at(-1) ?? "";

/** How many folders and names two paths share at their ends. */
function sharedEnding(one: string, other: string): number {
  const [first, second] = [partsOf(one), partsOf(other)];
  let count = 0;
  while (count < first.length && first.at(-1 - count) === second.at(-1 - count)) ++count;
  return count;
}

/** A checkout may change the ends of lines, which moves no line. */
const normalised = (text: string) =>
  text
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();

export const sameText = (file: Embedded, document: vscode.TextDocument): boolean =>
  file.text !== undefined && normalised(file.text) === normalised(document.getText());

/** Those of `files` with the document's name, first those whose paths end most like its own. None, for a document outside the workspace. */
export function namesakes<File extends Embedded>({ uri }: vscode.TextDocument, files: File[]): File[] {
  if (uri.scheme !== "file" || !vscode.workspace.getWorkspaceFolder(uri)) return [];
  return files
    .filter(({ name }) => baseName(name) === baseName(uri.path))
    .sort((a, b) => sharedEnding(b.name, uri.path) - sharedEnding(a.name, uri.path));
}

/** The workspace's files with that path's name, first those whose paths end most like it. */
async function searchWorkspace(embedded: string): Promise<vscode.Uri[]> {
  const name = baseName(embedded);
  // Any other character might be read as part of a pattern.
  const found = name ? await vscode.workspace.findFiles(`**/${name.replace(/[^\w.-]/g, "?")}`) : [];
  return found
    .filter(({ path }) => baseName(path) === name)
    .sort((a, b) => sharedEnding(b.path, embedded) - sharedEnding(a.path, embedded));
}

/**
 * An edited file's text tells nothing, so it is a copy unless another file's path ends more like the trace's: the rival.
 * As in the debug adapter, a breakpoint in it outweighs that. Undefined if the trace has no file of its name.
 */
export async function standingOf(
  document: vscode.TextDocument,
  embedded: string[],
): Promise<{ rival?: vscode.Uri } | undefined> {
  const isMarked = vscode.debug.breakpoints.some(
    (each) => each instanceof vscode.SourceBreakpoint && each.location.uri.fsPath === document.uri.fsPath,
  );
  let rival;
  for (const { name } of namesakes(
    document,
    embedded.map((name) => ({ name })),
  )) {
    const [nearest = document.uri] = await searchWorkspace(name);
    if (isMarked || sharedEnding(document.uri.path, name) >= sharedEnding(nearest.path, name)) return {};
    rival ??= nearest;
  }
  return rival && { rival };
}

/** The workspace's file with the same name and text; else the one whose path ends most like it. */
export async function findInWorkspace(file: Embedded) {
  let nearest;
  for (const uri of await searchWorkspace(file.name)) {
    const document = await vscode.workspace.openTextDocument(uri);
    if (sameText(file, document)) return { document, same: true };
    nearest ??= document;
  }
  return nearest && { document: nearest, same: false };
}
