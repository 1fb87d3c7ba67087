// What the views share about insights: where they are, which are being proved, and whose details are open.
import { signal } from "@preact/signals";
import type { InsightMarks, NodeMark, ResourceMark } from "../../generated/methods";
import type { Params } from "./methods";
import type { Session, Work } from "./session";
import { Cancelled } from "./transport";

/** Whose insights are wanted: a node's, a resource's, or one by its id. */
export interface Subject {
  label: string;
  only: Pick<Params<"insights/list">, "under" | "resource" | "id">;
}

/** The key in `proofs` of a run that proves every insight. */
export const everyInsight = "";

export class Insights {
  /** Rises whenever a list may have changed, whichever client caused that. */
  readonly revision = signal(0);
  /** By path. */
  readonly nodes = signal<ReadonlyMap<string, NodeMark>>(new Map());
  /** By id. */
  readonly resources = signal<ReadonlyMap<string, ResourceMark>>(new Map());
  /** Without `anchor`, the button that opened them is not on this page. */
  readonly details = signal<(Subject & { anchor?: DOMRect }) | undefined>(undefined);
  readonly showWithdrawn = signal(false);
  /** The progress token of each proof that this page is waiting for, by the insight's id. */
  private readonly proofs = signal<ReadonlyMap<string, string>>(new Map());
  private marking: "no" | "yes" | "stale" = "no";

  constructor(private readonly session: Session) {}

  changed(): void {
    this.revision.value = this.revision.peek() + 1;
    if (this.marking === "no") void this.mark();
    else this.marking = "stale";
  }

  proofOf(id: string): Work | undefined {
    return this.session.work.value.get(this.proofs.value.get(id) ?? "");
  }

  /** Its results come by events, as any other client's do. */
  async prove(id: string): Promise<void> {
    const { session } = this;
    const workDoneToken = crypto.randomUUID();
    this.proofs.value = new Map(this.proofs.value).set(id, workDoneToken);
    try {
      if (id === everyInsight) {
        await session.callWithProgress("Proving", "insights/list", { prove: true, limit: 0, workDoneToken });
      } else {
        const { status } = await session.callWithProgress("Proving", "insights/prove", { id, workDoneToken });
        // Or it would vanish from under the pointer, with no word why.
        if (status === "withdrawn") this.showWithdrawn.value = true;
      }
    } catch (error) {
      if (!(error instanceof Cancelled)) session.report(error);
    }
    this.changed();
  }

  /** One request at a time, since a run that proves everything changes them once for each fix. */
  private async mark() {
    this.marking = "yes";
    // Rows are of use without their marks, and the Summary says why there are no insights.
    const marks = await this.session.call("insights/marks", {}).catch(() => undefined);
    this.marked(marks);
  }

  private marked(marks: InsightMarks | undefined) {
    this.nodes.value = new Map(marks?.nodes.map((mark) => [mark.path, mark]));
    this.resources.value = new Map(marks?.resources.map((mark) => [mark.id, mark]));
    if (this.marking === "stale") void this.mark();
    else this.marking = "no";
  }
}
