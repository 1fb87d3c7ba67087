// Small replayed pictures, fetched while something shows them and then kept within a budget.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { pictureUrl } from "../controls/wording";
import { KeptPictures, thumbnailBudget } from "./kept_pictures";
import { messageOf, type Params } from "./methods";
import type { Session } from "./session";

type Source = Params<"attachments/thumbnail">;

interface Thumbnail {
  url?: string;
  error?: string;
}

/** Fetches one at a time, so that what the user asks for never waits behind more than one. */
export class Thumbnails {
  /** Why the newest one failed. */
  readonly problem = signal<string | undefined>(undefined);
  private readonly known = new KeptPictures<Thumbnail>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Session) {}

  peek(source: Source): Thumbnail | undefined {
    return this.known.get(JSON.stringify(source));
  }

  /** Undefined if it is no longer wanted. */
  fetch(source: Source, signal: AbortSignal): Promise<Thumbnail | undefined> {
    const known = this.peek(source);
    if (known?.url) return Promise.resolve(known);
    const fetched = this.queue.then(() => (signal.aborted ? undefined : this.replay(source, signal)));
    this.queue = fetched;
    return fetched;
  }

  private async replay(source: Source, signal: AbortSignal) {
    const known = this.peek(source);
    if (known?.url) return known;
    const budget = thumbnailBudget(this.session.call("cache/get", {}));
    const thumbnail: Thumbnail = await this.session.call("attachments/thumbnail", source, signal).then(
      ({ picture }) => ({ url: pictureUrl(picture) }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    if (thumbnail.error !== undefined && signal.aborted) return undefined;
    this.known.keep(JSON.stringify(source), thumbnail, (thumbnail.url ?? thumbnail.error ?? "").length, await budget);
    this.problem.value = thumbnail.error;
    return thumbnail;
  }
}

/** One that is shown stays, whatever the budget. */
export function useThumbnail(thumbnails: Thumbnails, source: Source): Thumbnail | undefined {
  const key = JSON.stringify(source);
  const [shown, setShown] = useState<{ thumbnails: Thumbnails; key: string; thumbnail?: Thumbnail }>();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    void thumbnails
      .fetch(source, signal)
      .then((thumbnail) => signal.aborted || setShown({ thumbnails, key, thumbnail }));
    return () => controller.abort();
  }, [thumbnails, key]);
  return shown?.thumbnails === thumbnails && shown.key === key ? shown.thumbnail : thumbnails.peek(source);
}
