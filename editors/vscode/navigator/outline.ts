// The part of a trace's command tree that has been fetched, under one filter and grouping.
import type { Node } from "../../generated/methods";
import type { Params } from "../../views/client/methods";
import type { Trace } from "../trace";

export type Query = Required<
  Pick<Params<"navigator/children">, "groupBy" | "filter" | "match" | "onlyCommands" | "onlyInsights">
>;

/** A node; or, with `page`, a stretch of the children of a node that has too many to list at once. */
export interface Row {
  id: string;
  parent?: Row;
  node?: Node;
  /** The debug group that holds nothing but this pass, and so shares its row. */
  group?: string;
  page?: { offset: number; limit: number };
  /** It starts unfolded. */
  open: boolean;
}

const pageSize = 500;
/** The most rows that unfold by themselves, since each costs a request. */
const openingBudget = 120;

let outlines = 0;

export class Outline {
  /** VS Code remembers by id what is unfolded, and a new filter must start afresh. */
  private readonly root: Row = { id: `outline${++outlines}`, open: true };
  private readonly fetched = new Map<Row, Promise<Row[]>>();
  private budget = openingBudget;

  constructor(
    readonly trace: Trace,
    readonly query: Query,
  ) {}

  children(row = this.root): Promise<Row[]> {
    const rows = this.fetched.get(row) ?? this.fetch(row);
    this.fetched.set(row, rows);
    return rows;
  }

  /** Fetches all that starts unfolded, and counts the row's children. A failure is kept for `children` to give. */
  async prefetch(row = this.root): Promise<number | undefined> {
    const rows = await this.children(row).catch(() => undefined);
    if (!rows) return undefined;
    await Promise.all(rows.filter(({ open }) => open).map((child) => this.prefetch(child)));
    return rows.length;
  }

  /** Its row; when the filter leaves it out, that of the nearest scope around it, if there is one. */
  async find({ path, kind }: Node): Promise<Row | undefined> {
    let way = path.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
    if (this.query.groupBy === "pipeline" && kind !== "pipeline") {
      const { pipeline } = await this.trace.call("navigator/node", { node: path });
      if (!pipeline) return undefined;
      way = [pipeline.path, path];
    }
    let row: Row | undefined;
    for (const step of way) {
      const inner = await this.childAt(row ?? this.root, step);
      if (!inner) break;
      row = inner;
    }
    return row;
  }

  private async childAt(parent: Row, path: string): Promise<Row | undefined> {
    if (parent.node?.path === path) return parent;
    for (const row of await this.children(parent)) {
      const found = row.page ? await this.childAt(row, path) : row;
      if (found && (found.node?.path === path || found.group === path)) return found;
    }
    return undefined;
  }

  private async fetch(row: Row): Promise<Row[]> {
    const node = (row.page ? row.parent : row)?.node?.path;
    const params = { ...this.query, node, limit: pageSize, ...row.page };
    const { nodes, total } = await this.trace.call("navigator/children", params);
    const parent = row === this.root ? undefined : row;
    if (!row.page && total > pageSize)
      return Array.from({ length: Math.ceil(total / pageSize) }, (_, index) => {
        const offset = index * pageSize;
        const page = { offset, limit: Math.min(pageSize, total - offset) };
        return { id: `${row.id} ${offset}`, parent, page, open: index === 0 && this.query.filter !== "" };
      });
    const shown = await Promise.all(nodes.map((node) => this.compact(node)));
    // Half at most, so that the budget reaches the depths of the first nodes.
    const opened = new Set(shown.filter(({ node }, index) => this.opens(node, index)).slice(0, this.budget / 2));
    this.budget -= opened.size;
    return shown.map((each) => ({ ...each, id: `${row.id} ${each.node.path}`, parent, open: opened.has(each) }));
  }

  /** A pass is named by the group around it, and the same name twice would only lengthen the tree. */
  private async compact(node: Node): Promise<{ node: Node; group?: string }> {
    if (node.kind !== "group" || !node.hasChildren) return { node };
    const { nodes, total } = await this.trace.call("navigator/children", { ...this.query, node: node.path, limit: 1 });
    const [only] = nodes;
    return total === 1 && only?.kind === "pass" && only.label === node.label
      ? { node: only, group: node.path }
      : { node };
  }

  /** The way to a filter's matches, or without a filter the first frame down to its passes. */
  private opens({ kind, hasChildren }: Node, index: number): boolean {
    if (this.query.filter || this.query.onlyInsights) return hasChildren;
    return hasChildren && kind !== "pass" && kind !== "pipeline" && (kind !== "frame" || index === 0);
  }
}
