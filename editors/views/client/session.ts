// One trace as the views share it: typed calls, the selection, and the work in progress.
import { batch, computed, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Position, ProfileStatus, ProgressParams, Verification } from "../../generated/methods";
import { Edits } from "./edits";
import { Insights } from "./insights";
import { messageOf, takesTrace, type Method, type Params, type Result, type Trace } from "./methods";
import { Plugins } from "./plugins";
import { Cancelled, type Transport } from "./transport";

export interface Work {
  title: string;
  percentage: number;
  cancel(): void;
}

export class Session {
  /** The backend owns it, so that every view and every client agree. */
  readonly position = signal<Position | undefined>(undefined);
  /** Once the backend is lost, what the user can do about it. */
  readonly lost = signal<string | undefined>(undefined);
  /** The failure of an action that has no place of its own to show it. */
  readonly problem = signal<string | undefined>(undefined);
  /** By progress token. */
  readonly work = signal<ReadonlyMap<string, Work>>(new Map());
  /** The device as a client chose it, absent for the best fit. A change makes every replayed picture stale. */
  readonly device = signal<string | undefined>(undefined);
  readonly edits = new Edits(this);
  /** Changes with the device and with each edit of a shader. What keeps replayed data outside a query follows this. */
  readonly replay = computed(() => JSON.stringify([this.device.value, this.edits.revision.value]));
  /** The newest verdict on that device, whichever client asked for it. */
  readonly verification = signal<Verification | undefined>(undefined);
  /** Where profiling stands, whichever client asked for it. */
  readonly profile = signal<ProfileStatus | undefined>(undefined);
  /** Changes when the passes have been measured anew. It is undefined with no profile. */
  readonly measurement = computed(() => {
    const profile = this.profile.value?.profile;
    return profile && JSON.stringify([profile.device, profile.mode, profile.gpuTimeNs]);
  });
  /** Changes with that too, and when a run that measured more has ended, but not at each step of the run. */
  readonly profileRevision = signal<number | undefined>(undefined);
  /** True while the position has yet to catch up with `goTo`. */
  readonly moving = signal(false);
  readonly insights = new Insights(this);
  readonly plugins = new Plugins(this);
  /** By the id of another open trace: how often its device or its shaders have changed. */
  readonly otherReplays = signal<Record<string, number>>({});
  private nextMove: Params<"position/goTo"> | undefined;
  private replayQuestions = 0;
  private profileNews = 0;

  constructor(
    private readonly transport: Transport,
    readonly trace: Trace,
  ) {
    this.device.value = trace.device;
    transport.listen({
      event: (event) => {
        if (event.method === "$/progress") this.progress(event.params);
        else if (event.method === "position/changed") this.moved(event.params.position);
        else if (event.method === "replay/changed" && event.params.trace === trace.trace) this.followReplay();
        else if (event.method === "profiling/changed" && event.params.trace === trace.trace)
          this.profiled(event.params.status);
        else if (event.method === "insights/changed" && event.params.trace === trace.trace) this.insights.changed();
        else if (event.method === "shader/edited" && event.params.trace === trace.trace) {
          this.edits.changed(event.params.revision);
          this.followReplay();
        } else if (event.method === "replay/changed" || event.method === "shader/edited") {
          const counts = this.otherReplays.peek();
          this.otherReplays.value = { ...counts, [event.params.trace]: (counts[event.params.trace] ?? 0) + 1 };
        } else if (event.method === "plugins/failed") {
          this.problem.value = event.params.problem;
          this.plugins.changed();
          this.insights.changed();
        }
      },
      connected: (connected, nextStep = "Open the trace again.") => {
        this.lost.value = connected ? undefined : nextStep;
        if (!connected) return;
        void this.move("position/get", {});
        this.edits.changed();
        this.plugins.changed();
        this.followReplay();
      },
    });
  }

  call<M extends Method>(method: M, params: Params<M>, signal?: AbortSignal): Promise<Result<M>> {
    const whole = takesTrace(method) ? { trace: this.trace.trace, ...params } : params;
    return this.transport.request(method, whole, signal) as Promise<Result<M>>;
  }

  /** Makes a call whose progress is shown under `title`, where the user can cancel it. `params` may name its token. */
  async callWithProgress<M extends Method>(title: string, method: M, params: Params<M>, signal?: AbortSignal) {
    const { workDoneToken = crypto.randomUUID() } = params as { workDoneToken?: string };
    const user = new AbortController();
    const cancel = () => user.abort(new Cancelled("Cancelled."));
    this.setWork(workDoneToken, { title, percentage: 0, cancel });
    try {
      const either = signal ? AbortSignal.any([signal, user.signal]) : user.signal;
      return await this.call(method, { ...params, workDoneToken }, either);
    } finally {
      this.setWork(workDoneToken, undefined);
    }
  }

  /** The newest that was begun under that title. */
  workTitled(title: string): Work | undefined {
    return [...this.work.value.values()].findLast((each) => each.title === title);
  }

  /** Requests may overtake each other, so one move is sent at a time, and only the newest waits. */
  goTo(node: string, replace = false): void {
    this.nextMove = { node, replace: replace && (this.nextMove?.replace ?? true) };
    if (!this.moving.peek()) void this.sendMoves();
  }

  back(): void {
    void this.move("position/back", {});
  }

  forward(): void {
    void this.move("position/forward", {});
  }

  /** How it goes is told by events, as for any other client's. */
  startProfile(params: Params<"profiling/start"> = {}): void {
    this.call("profiling/start", params).catch(this.report);
  }

  cancelProfile(): void {
    this.call("profiling/cancel", {}).catch(this.report);
  }

  report = (error: unknown): void => {
    this.problem.value = messageOf(error);
  };

  private async sendMoves() {
    this.moving.value = true;
    while (this.nextMove) {
      const move = this.nextMove;
      this.nextMove = undefined;
      await this.move("position/goTo", move);
    }
    this.moving.value = false;
  }

  private move<M extends Extract<Method, `position/${string}`>>(method: M, params: Params<M>) {
    return this.call(method, params).then((position) => this.moved(position), this.report);
  }

  private moved(position: Position) {
    const known = this.position.value;
    if (position.trace !== this.trace.trace) return;
    if (!known || position.revision > known.revision) this.position.value = position;
  }

  /** Answers may overtake each other, so only the newest question's counts. */
  private followReplay() {
    const question = ++this.replayQuestions;
    this.call("replay/last", {}).then(({ device, verification }) => {
      if (question !== this.replayQuestions) return;
      this.device.value = device;
      this.verification.value = verification;
    }, this.report);
    // Proofs and a profile belong to a device, and to the shaders that it ran.
    this.insights.changed();
    const news = ++this.profileNews;
    this.call("profiling/status", {}).then((status) => news === this.profileNews && this.profiled(status), this.report);
  }

  private profiled(status: ProfileStatus) {
    ++this.profileNews;
    const running = status.state === "running";
    const work = { title: "Profiling", percentage: status.percentage ?? 0, cancel: () => this.cancelProfile() };
    batch(() => {
      const before = this.measurement.peek();
      this.profile.value = status;
      if (!running || this.measurement.peek() !== before)
        this.profileRevision.value = status.profile && status.revision;
      this.setWork("profile", running ? work : undefined);
    });
  }

  private progress({ token, value }: ProgressParams) {
    const work = this.work.value.get(String(token));
    if (work && value.percentage !== undefined) this.setWork(String(token), { ...work, percentage: value.percentage });
  }

  private setWork(token: string, work: Work | undefined) {
    const all = new Map(this.work.peek());
    if (work) all.set(token, work);
    else all.delete(token);
    this.work.value = all;
  }
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("A view must be inside a SessionContext.");
  return session;
}
