// The state of the Dependencies viewer: what it asks the backend to lay out, the answer, and what is selected in it.
import { batch, computed, signal } from "@preact/signals";
import type { DependencyView, ViewBox, ViewOptions } from "../../generated/methods";
import { messageOf, type Params } from "../client/methods";
import type { Session } from "../client/session";
import { boxesOf } from "./geometry";

/** Where the canvas should look: at the view's start, at an item, or so that an item stays where it `was`. */
export type Camera = { to: "start" } | { to: "item"; id: string } | { to: "same"; id: string; was: ViewBox };

export interface Selection {
  id: string;
  /** It was made in this view, so the navigator follows it. */
  leads: boolean;
}

type Request = Pick<Params<"dependencies/view">, "toggle" | "reveal">;

export class Graph {
  /** What is wanted, which may be ahead of what is shown. */
  readonly options = signal<ViewOptions>({});
  readonly shown = signal<DependencyView | undefined>(undefined);
  /** Of everything that is shown, by id. */
  readonly boxes = computed(() => boxesOf(this.shown.value));
  readonly busy = signal(false);
  readonly failure = signal<{ error: string; retry: () => void } | undefined>(undefined);
  readonly selection = signal<Selection | undefined>(undefined);
  /** Each new object moves the canvas once. */
  readonly camera = signal<Camera | undefined>(undefined);
  /** What was to be revealed, when the filter or the focus leaves it out. */
  readonly leftOut = signal<string | undefined>(undefined);
  private request: AbortController | undefined;

  constructor(private readonly session: Session) {}

  get narrowed(): boolean {
    const { filter, leadingTo, followingFrom } = this.options.value;
    return Boolean(filter?.trim() || leadingTo || followingFrom);
  }

  select(id: string | undefined, leads = true): void {
    this.selection.value = id === undefined ? undefined : { id, leads };
    this.leftOut.value = undefined;
  }

  /** Shows other passes, from their start. */
  narrow(change: ViewOptions): void {
    this.options.value = { ...this.options.value, ...change };
    this.load({}, () => (this.camera.value = { to: "start" }));
  }

  /** Shows the same passes in another way, and holds the selection still. */
  adjust(change: ViewOptions): void {
    this.options.value = { ...this.options.value, ...change };
    this.load({}, this.holding(this.selection.value?.id));
  }

  showAll(reveal?: string): void {
    const whole = { filter: undefined, leadingTo: undefined, followingFrom: undefined };
    if (reveal === undefined) return this.narrow(whole);
    this.options.value = { ...this.options.value, ...whole };
    this.reveal(reveal, false);
  }

  toggle(fold: string): void {
    const hold = this.holding(fold);
    this.load({ toggle: fold }, () => {
      this.select(this.boxes.value.has(fold) ? fold : undefined, false);
      hold();
    });
  }

  pin(resourceId: string, pinned: boolean): void {
    const others = (this.options.value.pinned ?? []).filter((id) => id !== resourceId);
    this.adjust({ pinned: pinned ? [...others, resourceId] : others });
  }

  /** Selects an item, a node's pass or a resource, and brings it into sight. */
  reveal(what: string, leads = true): void {
    const arrive = (id: string | undefined) => {
      this.select(id, leads);
      if (id !== undefined) this.camera.value = { to: "item", id };
      else if (this.narrowed) this.leftOut.value = what;
    };
    const pass = this.shown.value?.cards.find(({ kind, id }) => kind === "pass" && what.startsWith(`${id}/`));
    const known = this.boxes.value.has(what) ? what : pass?.id;
    if (known !== undefined && !this.busy.value) arrive(known);
    else this.load({ reveal: what }, ({ revealed }) => arrive(revealed));
  }

  private holding(id: string | undefined): () => void {
    const was = id === undefined ? undefined : this.boxes.value.get(id);
    return () => {
      if (id !== undefined && was) this.camera.value = { to: "same", id, was };
    };
  }

  /** A newer request cancels the older. */
  private load(request: Request, arrive: (view: DependencyView) => void) {
    this.request?.abort();
    const { signal } = (this.request = new AbortController());
    this.busy.value = true;
    this.failure.value = undefined;
    const settle = (outcome: () => void) =>
      signal.aborted ||
      batch(() => {
        this.busy.value = false;
        outcome();
      });
    const params = { ...request, view: this.options.value };
    this.session.callWithProgress("Laying out", "dependencies/view", params, signal).then(
      (view) =>
        settle(() => {
          if (!this.shown.value?.cards.length) this.camera.value = { to: "start" };
          this.options.value = view.view;
          this.shown.value = view;
          const selected = this.selection.value?.id;
          this.leftOut.value = undefined;
          if (selected !== undefined && !this.boxes.value.has(selected)) this.select(undefined);
          arrive(view);
        }),
      (error: unknown) =>
        settle(() => (this.failure.value = { error: messageOf(error), retry: () => this.load(request, arrive) })),
    );
  }
}
