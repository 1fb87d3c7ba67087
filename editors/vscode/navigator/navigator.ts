// The current trace's command tree as a native tree, whose selection follows the position.
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { NodeKind, NodeMark } from "../../generated/methods";
import { messageOf } from "../../views/client/methods";
import { grouped, kindIcons } from "../../views/controls/wording";
import { setContext } from "../context";
import { plain } from "../text";
import type { Trace } from "../trace";
import { badgeOf, fetchMarks } from "./marks";
import { Outline, type Query, type Row } from "./outline";
import { Previews } from "./previews";
import { Times } from "./times";

const kindColours: Partial<Record<NodeKind, string>> = {
  draw: "charts.blue",
  dispatch: "symbolIcon.classForeground",
  pipeline: "symbolIcon.classForeground",
  transfer: "charts.green",
  call: "charts.purple",
  shader: "charts.purple",
};

export class Navigator implements vscode.TreeDataProvider<Row> {
  private readonly changes = new vscode.EventEmitter<Row | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView("vkscope.navigator", {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  query: Query = { groupBy: "outline", filter: "", match: "all", onlyCommands: true, onlyInsights: false };
  private trace: Trace | undefined;
  private outline: Outline | undefined;
  private previews: Previews | undefined;
  private times: Times | undefined;
  private marks: ReadonlyMap<string, NodeMark> = new Map();
  private markings = Promise.resolve();
  private following: vscode.Disposable | undefined;
  /** A new tree keeps the old one's scroll position, unless something is revealed. */
  private scrollToTop = false;
  /**
   * VS Code leaves branches empty when two loads of the whole tree overlap. So its own first load, which it does not
   * order with refreshes, gets no rows; and no refresh is asked for while one is owed.
   */
  private loading: "never" | "owed" | "done" = "never";
  private reveals = Promise.resolve();

  constructor() {
    this.view.onDidChangeVisibility(() => this.revealPosition());
  }

  setTrace(trace: Trace | undefined): void {
    if (trace === this.trace) return;
    this.trace = trace;
    this.following?.dispose();
    this.following =
      trace &&
      vscode.Disposable.from(
        trace.onDidMove(() => this.moved()),
        trace.onDidChangeReplay(() => this.renewPictures()),
        trace.onDidChangeProfile(() => this.renewTimes(trace)),
        trace.onDidChangeInsights(() => this.renewMarks(trace)),
        vscode.workspace.onDidGrantWorkspaceTrust(() => this.renewPictures()),
      );
    this.view.title = trace ? basename(trace.opened.path) : "Navigator";
    setContext("hasTrace", trace !== undefined);
    this.marks = new Map();
    if (trace) this.renewMarks(trace);
    this.renewPictures();
    this.moved();
  }

  setQuery(changes: Partial<Query>): void {
    this.query = { ...this.query, ...changes };
    setContext("byPipeline", this.query.groupBy === "pipeline");
    setContext("filtered", this.query.filter !== "");
    setContext("allCalls", !this.query.onlyCommands);
    setContext("onlyInsights", this.query.onlyInsights);
    void this.rebuild();
  }

  async getChildren(row?: Row): Promise<Row[]> {
    const { outline, loading } = this;
    if (!row) this.loading = "done";
    if (loading === "never") setTimeout(() => this.refresh());
    if (!outline || loading === "never") return [];
    const say = (message: string | undefined) => {
      if (outline === this.outline) this.view.message = message && plain(message);
    };
    try {
      const [rows] = await Promise.all([outline.children(row), this.times?.prepare(row?.node)]);
      const { filter, match } = outline.query;
      if (!row && filter && rows.length > 0) say(`Matching ${match} of: ${filter}`);
      return rows;
    } catch (error) {
      say(messageOf(error));
      return [];
    }
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { id, node, page } = row;
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const collapsibleState = node?.hasChildren === false ? None : row.open ? Expanded : Collapsed;
    if (!node) {
      const label = page && `${grouped(page.offset + 1)} – ${grouped(page.offset + page.limit)}`;
      return { id, label, collapsibleState, iconPath: new vscode.ThemeIcon("ellipsis") };
    }
    const colour = kindColours[node.kind];
    const thumbnail = node.passKind === "render" && this.previews?.thumbnail(node.path, () => this.changes.fire(row));
    const mark = this.marks.get(row.group ?? node.path);
    // On a row with a resource, "folder" would be the file icon theme's, which may have none.
    const icon = node.kind === "group" ? "symbol-folder" : kindIcons[node.kind];
    return {
      id,
      label: node.label,
      description: node.continued ? "continued" : this.times?.brief(node),
      collapsibleState,
      iconPath: thumbnail || new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
      resourceUri: mark && badgeOf(mark, Boolean(this.marks.get(node.path)?.own)),
      contextValue: mark ? `${node.kind} with insights` : node.kind,
      command: { command: "vkscope.goTo", title: "Go To", arguments: [row] },
    };
  }

  async resolveTreeItem(item: vscode.TreeItem, { node }: Row, token: vscode.CancellationToken) {
    return { ...item, tooltip: node && (await this.previews?.tooltip(node, token, this.times?.inFull(node))) };
  }

  dispose(): void {
    this.following?.dispose();
    this.view.dispose();
  }

  /** The old tree stays in view until the new one has been fetched. */
  private async rebuild() {
    const { trace, query } = this;
    const outline = trace && new Outline(trace, query);
    const empty = (await outline?.prefetch()) === 0;
    if (trace !== this.trace || query !== this.query) return;
    this.previews?.forgetRows();
    this.outline = outline;
    this.view.message = undefined;
    setContext("empty", empty);
    this.refresh();
  }

  private reload() {
    if (this.loading !== "done") return;
    this.loading = "owed";
    this.changes.fire(undefined);
  }

  private refresh() {
    this.reload();
    this.scrollToTop = true;
    this.revealPosition();
  }

  private renewPictures() {
    this.previews?.forgetRows();
    this.previews = this.trace && new Previews(this.trace);
    this.times = this.trace && new Times(this.trace);
    this.setQuery({});
  }

  /** The outline stays unfolded as it is, but the pipelines are sorted by their times. */
  private renewTimes(trace: Trace) {
    this.times = new Times(trace);
    if (this.query.groupBy === "pipeline") this.setQuery({});
    else this.reload();
  }

  /** One at a time, so that the newest come last. A proof that changes no mark leaves the tree alone. */
  private renewMarks(trace: Trace) {
    this.markings = this.markings.then(async () => {
      const marks = await fetchMarks(trace);
      if (trace !== this.trace || isDeepStrictEqual(marks, this.marks)) return;
      this.marks = marks;
      if (this.query.onlyInsights) this.setQuery({});
      else this.reload();
    });
  }

  private moved() {
    const position = this.trace?.position;
    setContext("canGoBack", position?.canGoBack ?? false);
    setContext("canGoForward", position?.canGoForward ?? false);
    // A link in a view can select a pipeline, which the outline does not hold.
    const ofPipeline = position?.node?.kind === "pipeline" || position?.node?.kind === "shader";
    if (ofPipeline && this.query.groupBy !== "pipeline") this.setQuery({ groupBy: "pipeline" });
    else this.revealPosition();
  }

  /** One at a time, and only the newest position: a scrubber moves faster than a tree unfolds. */
  private revealPosition() {
    const { outline } = this;
    const node = this.trace?.position?.node;
    // Revealing would open a view that the user has hidden.
    const wanted = () =>
      this.view.visible && this.loading !== "never" && outline === this.outline && node === this.trace?.position?.node;
    const reveal = async () => {
      if (!outline || !wanted()) return;
      const selected = node && (await outline.find(node));
      const row = selected ?? (this.scrollToTop ? (await outline.children())[0] : undefined);
      if (!row || !wanted()) return;
      this.scrollToTop = false;
      if (this.view.selection[0] !== row) await this.view.reveal(row, { select: row === selected });
    };
    // It fails when the tree changes meanwhile, and that change reveals again.
    this.reveals = this.reveals.then(reveal).catch(() => undefined);
  }
}
