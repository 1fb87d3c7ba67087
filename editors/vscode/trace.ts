// One trace that is open in a backend: calls on it, and its position.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { OpenedTrace, Position, ProfileStatus } from "../generated/methods";
import { takesTrace, type Method, type Params, type Result } from "../views/client/methods";
import type { Backend } from "./backend";
import { checkTrust } from "./trust";

export class Trace {
  position: Position | undefined;
  private readonly moves = new vscode.EventEmitter<void>();
  readonly onDidMove = this.moves.event;
  private readonly replayChanges = new vscode.EventEmitter<void>();
  /** Another device or another shader, so every replayed picture is stale. */
  readonly onDidChangeReplay = this.replayChanges.event;
  private readonly edits = new vscode.EventEmitter<void>();
  readonly onDidEdit = this.edits.event;
  private readonly profileChanges = new vscode.EventEmitter<void>();
  /** There are other times than before, and no more are being measured, or the first have just come. */
  readonly onDidChangeProfile = this.profileChanges.event;
  private readonly insightChanges = new vscode.EventEmitter<void>();
  readonly onDidChangeInsights = this.insightChanges.event;
  private profile: ProfileStatus | undefined;
  private readonly subscription;

  constructor(
    readonly backend: Backend,
    readonly opened: OpenedTrace,
  ) {
    this.subscription = backend.onEvent((event) => {
      if (event.method === "position/changed") this.moved(event.params.position);
      else if (event.method === "replay/changed" && event.params.trace === opened.trace) void this.followDevice();
      else if (event.method === "profiling/changed" && event.params.trace === opened.trace)
        this.profiled(event.params.status);
      else if (event.method === "insights/changed" && event.params.trace === opened.trace) this.insightChanges.fire();
      else if (event.method === "shader/edited" && event.params.trace === opened.trace)
        for (const each of [this.edits, this.replayChanges, this.insightChanges]) each.fire();
    });
  }

  async call<M extends Method>(method: M, params: Params<M>, token?: vscode.CancellationToken): Promise<Result<M>> {
    checkTrust(method, params);
    return this.backend.call(method, takesTrace(method) ? { ...params, trace: this.opened.trace } : params, token);
  }

  /** Makes a long call, and tells `report` how far it is. */
  async callWithProgress<M extends Method>(
    method: M,
    params: Params<M>,
    token: vscode.CancellationToken,
    report: (percentage: number) => void,
  ): Promise<Result<M>> {
    const workDoneToken = randomUUID();
    const subscription = this.backend.onEvent((event) => {
      if (event.method !== "$/progress" || event.params.token !== workDoneToken) return;
      if (event.params.value.percentage !== undefined) report(event.params.value.percentage);
    });
    try {
      return await this.call(method, { ...params, workDoneToken }, token);
    } finally {
      subscription.dispose();
    }
  }

  /** Once this resolves, every earlier move has been announced. */
  async syncPosition(): Promise<void> {
    this.moved(await this.call("position/get", {}));
  }

  close(): void {
    this.subscription.dispose();
    // It fails only when the backend is gone, and the trace with it.
    this.call("trace/close", {}).catch(() => undefined);
  }

  private moved(position: Position) {
    if (position.trace !== this.opened.trace || position.revision <= (this.position?.revision ?? -1)) return;
    this.position = position;
    this.moves.fire();
  }

  private profiled(status: ProfileStatus) {
    const isFirst = status.profile && !this.profile?.profile;
    if (status.revision === this.profile?.revision || (status.state === "running" && !isFirst)) return;
    this.profile = status;
    this.profileChanges.fire();
  }

  private async followDevice() {
    const last = await this.call("replay/last", {}).catch(() => undefined);
    if (!last || last.device === this.opened.device) return;
    this.opened.device = last.device;
    this.replayChanges.fire();
    // Proofs belong to a device.
    this.insightChanges.fire();
  }
}
