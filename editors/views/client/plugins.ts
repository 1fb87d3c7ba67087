// What the views share about third-party plugins: their views, and which of them have failed.
import { computed, signal } from "@preact/signals";
import type { PluginInfo, PluginView } from "../../generated/methods";
import type { Session } from "./session";

export class Plugins {
  readonly all = signal<readonly PluginInfo[]>([]);
  readonly failed = computed(() => this.all.value.filter(({ state }) => state === "failed"));
  /** A view stays when its plugin fails, so that its tab can say why it is empty. */
  readonly views = signal<readonly PluginView[]>([]);
  private questions = 0;

  constructor(private readonly session: Session) {}

  changed(): void {
    const question = ++this.questions;
    this.session.call("plugins/list", {}).then(({ plugins }) => {
      if (question !== this.questions) return;
      const known = this.views.peek();
      const offered = plugins.flatMap(({ state, views }) => (state === "running" ? views : []));
      this.views.value = [...known, ...offered.filter(({ id }) => !known.some((view) => view.id === id))];
      this.all.value = plugins;
    }, this.session.report);
  }

  of(view: PluginView): PluginInfo | undefined {
    return this.all.value.find(({ name }) => name === view.plugin);
  }
}

/** A plugin's rule is `PLUGIN/RULE`. */
export const pluginOfRule = (rule: string): string | undefined => /^[^/]+(?=\/)/.exec(rule)?.[0];
