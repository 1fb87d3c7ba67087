// The window's trace editors, the one that is current, and the backend that they share.
import * as vscode from "vscode";
import { Backend } from "./backend";
import { setContext } from "./context";
import { TraceDocument } from "./document";
import { TraceEditor } from "./editor";
import { backendLaunch } from "./settings";

export const viewType = "vkscope.trace";

export function tabOf(uri: vscode.Uri): vscode.Tab | undefined {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .find(({ input }) => input instanceof vscode.TabInputCustom && input.uri.fsPath === uri.fsPath);
}

/** VS Code's own `activeCustomEditorId` can be unset for a key that is pressed inside a page. */
export function followFrontTab(): vscode.Disposable {
  const groups = vscode.window.tabGroups;
  const update = () => {
    const input = groups.activeTabGroup.activeTab?.input;
    const isTrace = input instanceof vscode.TabInputCustom && input.viewType === viewType;
    setContext("traceInFront", isTrace);
  };
  update();
  return vscode.Disposable.from(groups.onDidChangeTabs(update), groups.onDidChangeTabGroups(update));
}

export class TraceEditors implements vscode.CustomReadonlyEditorProvider<TraceDocument> {
  /** The one that was last active comes first. */
  private editors: TraceEditor[] = [];
  private backend: Backend | undefined;
  private readonly changes = new vscode.EventEmitter<void>();
  /** `current`, `documents`, or their traces, may have changed. */
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly pageFolder: vscode.Uri,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** It stays current while the user is in a source file. */
  get current(): TraceEditor | undefined {
    return this.editors[0];
  }

  get documents(): TraceDocument[] {
    return this.editors.map(({ document }) => document);
  }

  find(uri: vscode.Uri): TraceEditor | undefined {
    return this.editors.find(({ document }) => document.uri.fsPath === uri.fsPath);
  }

  /** Starts the backend if none is running. */
  async connect(): Promise<Backend> {
    const backend = (this.backend ??= this.start());
    await backend.ready;
    return backend;
  }

  async restart(): Promise<void> {
    this.dispose();
    await Promise.all(this.editors.map(({ document }) => document.load()));
  }

  /** After a change of the settings or of trust. */
  async restartIfStale(): Promise<void> {
    if (JSON.stringify(this.backend?.command) !== JSON.stringify(backendLaunch())) await this.restart();
  }

  /** As `open`, and resolves once the trace has loaded or failed to. */
  async openEditor(uri: vscode.Uri, column?: vscode.ViewColumn): Promise<TraceEditor> {
    await this.open(uri, column);
    // VS Code may answer before it has asked for the editor.
    const editor = await new Promise<TraceEditor>((resolve) => {
      const look = () => {
        const found = this.find(uri);
        if (!found) return;
        subscription.dispose();
        resolve(found);
      };
      const subscription = this.onDidChange(look);
      look();
    });
    await editor.document.load();
    return editor;
  }

  /** Brings a trace's editor to the front of its group, or opens one in the active group; or moves it to `column`. */
  async open(uri: vscode.Uri, column?: vscode.ViewColumn): Promise<void> {
    const viewColumn = column ?? tabOf(uri)?.group.viewColumn;
    const options = { viewColumn, preserveFocus: column !== undefined, preview: false };
    await vscode.commands.executeCommand("vscode.openWith", uri, viewType, options);
  }

  /** Shows it in the navigator, without moving the keyboard. */
  makeCurrent(editor: TraceEditor): void {
    if (editor === this.current) return;
    this.editors = [editor, ...this.editors.filter((other) => other !== editor)];
    this.changes.fire();
  }

  openCustomDocument(uri: vscode.Uri): TraceDocument {
    const document = new TraceDocument(uri, () => this.connect());
    document.onDidChange(() => this.changes.fire());
    void document.load();
    return document;
  }

  resolveCustomEditor(document: TraceDocument, panel: vscode.WebviewPanel): void {
    const editor = new TraceEditor(document, panel, this.pageFolder, this);
    panel.onDidChangeViewState(() => panel.active && this.makeCurrent(editor));
    panel.onDidDispose(() => {
      this.editors = this.editors.filter((other) => other !== editor);
      this.changes.fire();
    });
    this.makeCurrent(editor);
  }

  dispose(): void {
    this.backend?.stop();
    this.backend = undefined;
  }

  private start(): Backend {
    const backend = new Backend(this.log);
    void backend.lost.then((error) => {
      if (this.backend !== backend) return;
      this.backend = undefined;
      for (const { document } of this.editors) if (document.trace) document.fail(error);
    });
    return backend;
  }
}
