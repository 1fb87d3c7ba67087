// The selected command's attachments, with its bound resources beside them.
import { signal } from "@preact/signals";
import { AttachmentsView } from "../attachments/attachments";
import { useSession } from "../client/session";
import { Tool } from "../controls/controls";
import { BoundList, type Choices } from "./bound_list";
import "./bound.css";

// The view is dropped behind another tab, and these outlast it.
const choices = signal<Choices>({ filter: "", accessed: false, changed: false });
const hidden = signal(false);

export function CommandView() {
  const node = useSession().position.value?.node;
  const isCommand = node?.kind === "draw" || node?.kind === "dispatch" || node?.kind === "transfer";
  const shown = isCommand && !hidden.value;
  return (
    <div class={shown && node.kind === "dispatch" ? "command-view computes" : "command-view"}>
      <AttachmentsView />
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
