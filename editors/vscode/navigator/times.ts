// The times of the navigator's rows, from the profile that there is already. Asking for them measures nothing.
import type { Node, PipelineTime, TimeRow } from "../../generated/methods";
import { humanTime, percentage } from "../../views/controls/wording";
import type { Trace } from "../trace";

export class Times {
  private readonly rows = new Map<string, TimeRow | PipelineTime>();
  private hasCommands = false;
  private readonly loaded;

  constructor(private readonly trace: Trace) {
    // A tree is of use without its times, and the Performance tab says what is wrong with a profile.
    this.loaded = this.load().catch(() => undefined);
  }

  /** Resolves once the times of the rows under `node` are known. */
  async prepare(node: Node | undefined): Promise<void> {
    await this.loaded;
    if (node?.kind !== "pass" || !this.hasCommands) return;
    const commands = await this.trace.call("profiling/commands", { node: node.path }).catch(() => undefined);
    for (const row of commands?.rows ?? []) this.rows.set(row.path, row);
  }

  /** For a row's end. A `~` marks an estimate. */
  brief({ path, kind }: Node): string | undefined {
    const row = this.rows.get(path);
    if (!row) return undefined;
    const time = `${row.basis === "estimated" ? "~" : ""}${humanTime(row.timeNs)}`;
    // A command's share is of its pass, and would be read as one of the trace.
    return kind === "pass" || kind === "pipeline" ? `${percentage(row.share)}, ${time}` : time;
  }

  /** For its tooltip. */
  inFull({ path }: Node): string | undefined {
    const row = this.rows.get(path);
    if (!row) return undefined;
    const interval = "lowNs" in row ? ` (${humanTime(row.lowNs)} to ${humanTime(row.highNs)})` : "";
    return `${humanTime(row.timeNs)}, ${row.basis}${interval}`;
  }

  private async load() {
    const { rows, profile } = await this.trace.call("profiling/passes", { measure: false });
    if (!profile) return;
    const pipelines = await this.trace.call("profiling/pipelines", { measure: false });
    for (const row of [...rows, ...pipelines.rows]) this.rows.set(row.path, row);
    this.hasCommands = profile.passesWithCommands === profile.passes;
  }
}
