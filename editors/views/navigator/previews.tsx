// The navigator's pictures: a thumbnail on each render pass, and a preview of the draw under the pointer.
import { useEffect, useState } from "preact/hooks";
import type { Node } from "../../generated/methods";
import { useQuery } from "../client/query";
import { messageOf, type Session } from "../client/session";
import { Icon, Notice, Spinner } from "../controls/controls";
import { describeImage, pictureUrl } from "../controls/wording";

interface Thumbnail {
  url?: string;
  error?: string;
}

/** Fetches one at a time, so that what the user asks for never waits behind more than one. */
export class Thumbnails {
  private readonly known = new Map<string, Thumbnail>();
  private queue = Promise.resolve();

  constructor(private readonly session: Session) {}

  peek(at: string): Thumbnail | undefined {
    return this.known.get(at);
  }

  /** Resolves when `peek` has the answer, or when the row is no longer wanted. */
  fetch(at: string, signal: AbortSignal): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      if (signal.aborted || this.known.get(at)?.url) return;
      try {
        const { picture } = await this.session.call(
          "attachments/thumbnail",
          { at, maxWidth: 96, maxHeight: 56 },
          signal,
        );
        this.known.set(at, { url: pictureUrl(picture) });
      } catch (error) {
        if (!signal.aborted) this.known.set(at, { error: messageOf(error) });
      }
    }));
  }
}

export function PassThumbnail({ thumbnails, at }: { thumbnails: Thumbnails; at: string }) {
  const [, setFetches] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    void thumbnails.fetch(at, controller.signal).then(() => setFetches((count) => count + 1));
    return () => controller.abort();
  }, [thumbnails, at]);
  const thumbnail = thumbnails.peek(at);
  return (
    <span class="thumbnail" title={thumbnail?.error}>
      {thumbnail?.url ? <img alt="" src={thumbnail.url} /> : <Icon name={thumbnail ? "eye-closed" : "layers"} />}
    </span>
  );
}

export interface Hover {
  node: Node;
  row: DOMRect;
}

export function HoverPreview({ node, row }: Hover) {
  const query = useQuery("attachments/thumbnail", { at: node.path, maxWidth: 320, maxHeight: 240 }, { delay: 80 });
  const top = Math.max(8, Math.min(row.top - 16, window.innerHeight - 320));
  return (
    <div
      class="hover widget"
      role="tooltip"
      aria-busy={query.busy}
      style={{ left: `${row.right + 16}px`, top: `${top}px` }}
    >
      <div class="line">
        <span class="label">{node.label}</span>
        {query.busy && <Spinner />}
      </div>
      {query.value && (
        <>
          <img alt={`After ${node.label}`} src={pictureUrl(query.value.picture)} />
          <div class="label faint">
            {query.value.source.resource} · {describeImage(query.value.source.image)}
          </div>
        </>
      )}
      {query.error && <Notice tone="warning">{query.error}</Notice>}
    </div>
  );
}
