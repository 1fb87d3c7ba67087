// What the user has chosen in a texture viewer. It outlasts the viewer, which goes whenever there is nothing to show.
import { signal } from "@preact/signals";
import type { Overlay } from "../../generated/methods";
import { useSession, type Session } from "../client/session";
import type { Pixel, Places } from "../controls/image_viewer";

/** One plane of texels. */
export interface Part {
  mip: number;
  layer: number;
  aspect: string;
  slice: number;
  sample: number;
}

/** A part of an image at a command, as the methods take it. */
export interface Source extends Part {
  at?: string;
  resource: string;
}

/** How values become colours, as the methods take it. */
export interface Look {
  channels?: string;
  range?: number[];
  exposure?: number;
}

/** A pixel to compare others with. It keeps its image and its command. */
export interface Pinned {
  source: Source;
  name: string;
  pixel: Pixel;
}

export class Choices {
  readonly places: Places = new Map();
  /** By image and aspect. */
  readonly looks = signal<Record<string, Look | undefined>>({});
  readonly flipped = signal(false);
  readonly overlay = signal<Overlay | undefined>(undefined);
  readonly picked = signal<Pixel | undefined>(undefined);
  readonly pinned = signal<Pinned | undefined>(undefined);
  /** The titles of the side panels that are on. */
  readonly panels = signal<readonly string[]>([]);

  shows(panel: string): boolean {
    return this.panels.value.includes(panel);
  }

  /** Turns it on, or brings it to the top. */
  show(panel: string): void {
    this.panels.value = [...this.panels.value.filter((each) => each !== panel), panel];
  }

  toggle(panel: string): void {
    if (this.shows(panel)) this.panels.value = this.panels.value.filter((each) => each !== panel);
    else this.show(panel);
  }
}

const kept = new WeakMap<Session, Record<string, Choices>>();

/** Each kind of viewer has its own. */
export function useChoices(kind: string): Choices {
  const session = useSession();
  const all = kept.get(session) ?? {};
  kept.set(session, all);
  return (all[kind] ??= new Choices());
}
