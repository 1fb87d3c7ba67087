// The selected command's attachments, with its bound resources beside them. Outside a render pass, a call's arguments.
import { signal } from "@preact/signals";
import { AttachmentsView } from "../attachments/attachments";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Tool } from "../controls/controls";
import { Members } from "../navigator/call_details";
import { BoundList, type Choices } from "./bound_list";
import "./bound.css";

// The view is dropped behind another tab, and these outlast it.
const choices = signal<Choices>({ filter: "", accessed: false, changed: false });
const hidden = signal(false);

function Call({ path }: { path: string }) {
  const details = useQuery("navigator/node", { node: path }).value;
  return (
    <section class="call pane arguments" aria-label="Call">
      <div class="title">
        <h2>Arguments</h2>
        <span class="label faint">{details?.call?.name}</span>
      </div>
      <div class="members">
        {details?.call && <Members key={details.node.path} of={details.call.arguments} depth={4} />}
      </div>
    </section>
  );
}

export function CommandView() {
  const node = useSession().position.value?.node;
  const isCall = node?.kind === "call" || node?.kind === "transfer";
  const named = useQuery("bindings/list", isCall ? { at: node.path, limit: 1 } : undefined).value?.total;
  const inPass = useQuery("attachments/list", isCall ? { at: node.path } : undefined).value?.attachments.length !== 0;
  const isCommand = node?.kind === "draw" || node?.kind === "dispatch" || (isCall && !!named);
  const shown = isCommand && !hidden.value;
  const stacked = isCall ? !inPass : shown && node.kind === "dispatch";
  return (
    <div class={stacked ? "command-view stacked" : "command-view"}>
      <AttachmentsView />
      {isCall && !inPass && <Call path={node.path} />}
      {shown && (
        <BoundList
          node={node}
          choices={choices.value}
          onChoose={(chosen) => (choices.value = chosen)}
          onHide={() => (hidden.value = true)}
        />
      )}
      {isCommand && hidden.value && (
        <div class="folded">
          <Tool icon="layout-sidebar-right-off" label="Show Bound Resources" onClick={() => (hidden.value = false)} />
        </div>
      )}
    </div>
  );
}
