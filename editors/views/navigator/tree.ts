// The part of the command tree that has been opened, under one filter and grouping. Children are fetched when needed.
import { signal } from "@preact/signals";
import type { Node } from "../../generated/methods";
import { messageOf, type Params } from "../client/methods";
import type { Session } from "../client/session";

export type TreeQuery = Pick<
  Params<"navigator/children">,
  "groupBy" | "filter" | "match" | "onlyCommands" | "onlyInsights"
>;

export interface Row {
  node: Node;
  depth: number;
  expanded: boolean;
}

const root = "";
/** The most nodes that open by themselves, since each costs a request. */
const openingBudget = 120;

export class Tree {
  readonly rows = signal<readonly Row[]>([]);
  readonly error = signal<string | undefined>(undefined);
  private readonly children = new Map<string, Node[]>();
  private readonly expanded = new Set<string>();
  private readonly requests = new AbortController();

  constructor(
    private readonly session: Session,
    readonly query: TreeQuery,
  ) {}

  /** Opens the way to a filter's matches, or without a filter the first frame down to its passes. */
  async open(): Promise<void> {
    const filtered = Boolean(this.query.filter?.trim() || this.query.onlyInsights);
    const opens = (node: Node) => node.hasChildren && (filtered || (node.kind !== "pass" && node.kind !== "pipeline"));
    const top = await this.load(root);
    const later = (node: Node, index: number) => !filtered && index > 0 && node.kind === "frame";
    let level = top.filter((node, index) => !later(node, index));
    for (let budget = openingBudget; level.length > 0;) {
      // Half at most, so that the budget reaches the depths of the first nodes.
      const chosen = level.filter(opens).slice(0, Math.floor(budget / 2));
      budget -= chosen.length;
      level = (await Promise.all(chosen.map((node) => this.load(node.path)))).flat();
    }
    this.publish();
  }

  close(): void {
    this.requests.abort();
  }

  /** Fetches the top level again, and keeps what is open. */
  async reorder(): Promise<void> {
    const list = await this.session.call("navigator/children", this.query, this.requests.signal).catch(this.fail);
    if (!list) return;
    this.children.set(root, list.nodes);
    this.publish();
  }

  async setExpanded(path: string, expanded: boolean): Promise<void> {
    if (expanded) await this.load(path);
    else this.expanded.delete(path);
    this.publish();
  }

  /** Opens the nodes that hold this one, as far as the filter lets them be seen. */
  async reveal(path: string): Promise<void> {
    if (this.rows.peek().some((row) => row.node.path === path)) return;
    const parts = path.split("/");
    let holders = parts.slice(0, -1).map((_, index) => parts.slice(0, index + 1).join("/"));
    if (this.query.groupBy === "pipeline") {
      const details = await this.session.call("navigator/node", { node: path }).catch(this.fail);
      holders = details?.pipeline ? [details.pipeline.path] : [];
    }
    let level = await this.load(root);
    for (const holder of holders) if (level.some((node) => node.path === holder)) level = await this.load(holder);
    this.publish();
  }

  private async load(path: string): Promise<Node[]> {
    let nodes = this.children.get(path);
    if (!nodes) {
      const params = { ...this.query, node: path || undefined };
      nodes = (await this.session.call("navigator/children", params, this.requests.signal).catch(this.fail))?.nodes;
      if (!nodes) return [];
      this.children.set(path, nodes);
    }
    this.expanded.add(path);
    return nodes;
  }

  private readonly fail = (error: unknown): undefined => {
    if (!this.requests.signal.aborted) this.error.value = messageOf(error);
  };

  private publish() {
    const rows: Row[] = [];
    const add = (path: string, depth: number) => {
      for (const node of this.children.get(path) ?? []) {
        const expanded = this.expanded.has(node.path);
        rows.push({ node, depth, expanded });
        if (expanded) add(node.path, depth + 1);
      }
    };
    add(root, 0);
    this.rows.value = rows;
  }
}
