// What the views share about edited shaders: which they are, and when all that was read from the trace went stale.
import { signal } from "@preact/signals";
import { createContext } from "preact";
import type { ShaderEdit } from "../../generated/methods";
import type { Params } from "./methods";
import type { Session } from "./session";

export class Edits {
  /** Rises with each edit and each revert, whichever client made it. */
  readonly revision = signal(0);
  readonly all = signal<readonly ShaderEdit[]>([]);
  /** How many queries still show their answer from before the last change. */
  readonly refreshing = signal(0);

  constructor(private readonly session: Session) {}

  /** Without `revision`, for a page that may have missed events. */
  changed(revision = 0): void {
    this.reach(revision);
    this.session.call("shader/edits", {}).then(
      (list) => {
        this.reach(list.revision);
        if (list.revision === this.revision.peek()) this.all.value = list.edits;
      },
      // Shaders that cannot be listed cannot have been edited, and their viewer says what is wrong with them.
      (error: unknown) => revision > 0 && this.session.report(error),
    );
  }

  of(shader: string): ShaderEdit | undefined {
    return this.all.value.find((edit) => edit.shader.id === shader || edit.users.includes(shader));
  }

  /** With no params, all. */
  revert(params: Params<"shader/revert"> = {}): void {
    this.session.call("shader/revert", params).catch(this.session.report);
  }

  private reach(revision: number) {
    this.revision.value = Math.max(revision, this.revision.peek());
  }
}

/** False behind another tab, where a view does not follow edits until it is shown again. */
export const ShownContext = createContext(true);
