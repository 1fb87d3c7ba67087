// The attachments at the selected command, above the scrubber.
import { useState } from "preact/hooks";
import type { Attachment, Node } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Empty, Failure, Icon, NodeLink } from "../controls/controls";
import { pictureUrl } from "../controls/wording";
import { TextureViewer } from "../textures/texture_viewer";
import { Scrubber } from "./scrubber";
import "./attachments.css";

function SlotPicture({ at, attachment }: { at: string; attachment: Attachment }) {
  const params = { at, resource: attachment.slot, maxWidth: 96, maxHeight: 56 };
  // Later than the large picture, which so gets the device first.
  const { value, busy } = useQuery("attachments/thumbnail", params, { delay: 250 });
  return (
    <span class="thumbnail" aria-busy={busy}>
      {value ? <img alt="" src={pictureUrl(value.picture)} /> : <Icon name={busy ? "file-media" : "eye-closed"} />}
    </span>
  );
}

function NoAttachments({ node }: { node?: Node }) {
  const inside = useQuery(
    "navigator/find",
    node?.hasChildren ? { kind: "draw", under: node.path, limit: 1 } : undefined,
  );
  const offset = useQuery("navigator/locate", node && { node: node.path }).value?.index ?? 0;
  const following = useQuery("navigator/actions", { offset, limit: 256 });
  const draw = inside.value?.nodes[0] ?? following.value?.nodes.find(({ kind }) => kind === "draw");
  return (
    <Empty icon="layers">
      <p>{node ? `${node.label} is not in a render pass, so it has no attachments.` : "Nothing is selected."}</p>
      <p>
        Select a render pass or a draw in the navigator
        {draw && (
          <>
            , or <NodeLink path={draw.path} label="go to the next draw" />
          </>
        )}
        .
      </p>
    </Empty>
  );
}

export function AttachmentsView() {
  const node = useSession().position.value?.node;
  const query = useQuery("attachments/list", node && { at: node.path });
  const [slot, setSlot] = useState<string>();
  // The list lags behind the selection, and its slots hold only for the node that it was made for.
  const listed = useHeld(node, !query.busy);
  const at = listed?.path;
  const attachments = query.value?.attachments ?? [];
  const chosen = attachments.find((one) => one.slot === slot) ?? attachments[0];

  return (
    <div class="attachments-view" data-at={at}>
      <Failure of={query} />
      {at && chosen ? (
        <>
          <div class="slots" role="group" aria-label="Slots">
            {attachments.map((attachment) => (
              <button
                key={attachment.slot}
                class="slot"
                title={`${attachment.resource} · ${attachment.slot}`}
                aria-pressed={attachment === chosen}
                onClick={() => setSlot(attachment.slot)}
              >
                <SlotPicture at={at} attachment={attachment} />
                <span class="names">
                  <span class="label">{attachment.resource}</span>
                  <span class="label faint">{attachment.slot}</span>
                </span>
              </button>
            ))}
          </div>
          <TextureViewer
            kind="Attachment"
            at={at}
            resource={chosen.slot}
            draw={listed?.kind === "draw" ? listed : undefined}
            caption={`${chosen.loadOp} → ${chosen.storeOp}`}
          />
        </>
      ) : query.busy || query.error ? (
        <div class="empty" />
      ) : (
        <NoAttachments node={node} />
      )}
      <Scrubber />
    </div>
  );
}
