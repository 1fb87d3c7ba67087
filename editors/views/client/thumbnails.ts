// Small replayed pictures, fetched while something shows them and then kept.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { pictureUrl } from "../controls/wording";
import { messageOf, type Params, type Session } from "./session";

type Source = Params<"attachments/thumbnail">;

interface Thumbnail {
  url?: string;
  error?: string;
}

/** Fetches one at a time, so that what the user asks for never waits behind more than one. */
export class Thumbnails {
  /** Why the newest one failed. */
  readonly problem = signal<string | undefined>(undefined);
  private readonly known = new Map<string, Thumbnail>();
  private queue = Promise.resolve();

  constructor(private readonly session: Session) {}

  peek(source: Source): Thumbnail | undefined {
    return this.known.get(JSON.stringify(source));
  }

  /** Resolves when `peek` has the answer, or when it is no longer wanted. */
  fetch(source: Source, signal: AbortSignal): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      if (signal.aborted || this.peek(source)?.url) return;
      const thumbnail: Thumbnail = await this.session.call("attachments/thumbnail", source, signal).then(
        ({ picture }) => ({ url: pictureUrl(picture) }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (thumbnail.error !== undefined && signal.aborted) return;
      this.known.set(JSON.stringify(source), thumbnail);
      this.problem.value = thumbnail.error;
    }));
  }
}

export function useThumbnail(thumbnails: Thumbnails, source: Source): Thumbnail | undefined {
  const [, setFetches] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    void thumbnails.fetch(source, controller.signal).then(() => setFetches((count) => count + 1));
    return () => controller.abort();
  }, [thumbnails, JSON.stringify(source)]);
  return thumbnails.peek(source);
}
