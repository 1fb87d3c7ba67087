// The two command trees as one list of lines, whose rows are fetched a page at a time as they come into view.
import { signal } from "@preact/signals";
import type { ComparedRow } from "../../generated/methods";
import { messageOf } from "../client/methods";
import type { Session } from "../client/session";
import type { Side } from "./sides";

const page = 500;

/** The children of a row, or the top. */
interface Branch {
  row?: number;
  depth: number;
  /** As long as the branch, with holes where a page has yet to come. */
  rows: (ComparedRow | undefined)[];
  pages: Map<number, Promise<void>>;
}

export interface Line {
  branch: Branch;
  index: number;
}

export class AlignedTree {
  /** A new list whenever a row opens, closes or arrives. */
  readonly lines = signal<readonly Line[]>([]);
  readonly error = signal<string | undefined>(undefined);
  private readonly branches = new Map<number | undefined, Branch>();
  private readonly opened = new Set<number>();

  constructor(
    private readonly session: Session,
    private readonly params: { other: string; onlyChanged: boolean },
  ) {
    void this.load(this.branch(undefined, 0), 0);
  }

  rowOf({ branch, index }: Line): ComparedRow | undefined {
    if (!branch.rows[index]) void this.load(branch, index);
    return branch.rows[index];
  }

  isOpen = (row: ComparedRow): boolean => this.opened.has(row.id);

  placeOf = (id: number | undefined): number =>
    id === undefined ? -1 : this.lines.peek().findIndex(({ branch, index }) => branch.rows[index]?.id === id);

  setOpen(row: ComparedRow, depth: number, open: boolean): void {
    if (open) this.opened.add(row.id);
    else this.opened.delete(row.id);
    if (open) void this.load(this.branch(row.id, depth + 1), 0);
    this.flatten();
  }

  /** Opens the rows above a node, and gives the deepest on its way that the tree has. */
  async reveal(side: Side, node: string): Promise<ComparedRow | undefined> {
    const { rows } = await this.session.call("compare/locate", { other: this.params.other, side, node });
    let found: ComparedRow | undefined;
    for (const [depth, row] of rows.entries()) {
      const branch = this.branch(found?.id, depth);
      const has = () => branch.rows.some((each) => each?.id === row.id);
      // A row knows its place among all rows, but not among the changed ones.
      await this.load(branch, this.params.onlyChanged ? 0 : row.index);
      for (let start = page; this.params.onlyChanged && start < branch.rows.length && !has(); start += page)
        await this.load(branch, start);
      if (!has()) break;
      if (found) this.opened.add(found.id);
      found = row;
    }
    this.flatten();
    return found;
  }

  private branch(row: number | undefined, depth: number): Branch {
    const branch: Branch = this.branches.get(row) ?? { row, depth, rows: [], pages: new Map() };
    this.branches.set(row, branch);
    return branch;
  }

  private load(branch: Branch, index: number): Promise<void> {
    const offset = index - (index % page);
    const loading =
      branch.pages.get(offset) ??
      this.session.call("compare/rows", { ...this.params, row: branch.row, offset, limit: page }).then(
        ({ rows, total }) => {
          branch.rows.length = total;
          for (const [place, row] of rows.entries()) branch.rows[offset + place] = row;
          this.flatten();
        },
        (error: unknown) => void (this.error.value = messageOf(error)),
      );
    branch.pages.set(offset, loading);
    return loading;
  }

  private flatten() {
    const lines: Line[] = [];
    const add = (branch: Branch | undefined) => {
      for (let index = 0; branch && index < branch.rows.length; ++index) {
        lines.push({ branch, index });
        const row = branch.rows[index];
        if (row && this.isOpen(row)) add(this.branches.get(row.id));
      }
    };
    add(this.branches.get(undefined));
    this.lines.value = lines;
  }
}
