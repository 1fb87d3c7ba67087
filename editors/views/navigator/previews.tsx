// The navigator's pictures: a thumbnail on each render pass, and a preview of the draw under the pointer.
import type { Node } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useThumbnail, type Thumbnails } from "../client/thumbnails";
import { Icon, Notice, Spinner } from "../controls/controls";
import { describeImage, pictureUrl } from "../controls/wording";

export function PassThumbnail({ thumbnails, at }: { thumbnails: Thumbnails; at: string }) {
  const thumbnail = useThumbnail(thumbnails, { at, maxWidth: 96, maxHeight: 56 });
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
