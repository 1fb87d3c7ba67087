// Says, above every view, that what it shows comes from edited shaders.
import { useSession } from "../client/session";
import { Icon, Link, Spinner } from "../controls/controls";
import { counted } from "../controls/wording";
import { openedShader } from "../objects/shader_viewer";
import { OpenLink } from "../resource/open_link";
import "./editing.css";

/** It takes no room, and outlasts the banner: the last revert makes results stale too. */
export function Refreshing() {
  if (useSession().edits.refreshing.value === 0) return null;
  return (
    <div class="refreshing" role="progressbar" aria-label="Updating">
      <span class="line widget">
        <Spinner /> Updating results from before the shaders changed
      </span>
    </div>
  );
}

export function EditBanner() {
  const { edits } = useSession();
  const all = edits.all.value;
  if (all.length === 0) return null;
  return (
    <section class="edit-banner line" aria-label="Edited Shaders" aria-busy={edits.refreshing.value > 0}>
      <Icon name="edit tone-warning" />
      <span>{counted(all.length, "shader is", "shaders are")} edited:</span>
      <span class="line names">
        {all.map(({ shader, files }) => (
          <OpenLink key={shader.id} to={{ ...openedShader(shader.id), edit: { file: files[0]?.file } }}>
            {shader.label}
          </OpenLink>
        ))}
      </span>
      <OpenLink to={{ id: "", kind: "difference" }}>Show Difference</OpenLink>
      <Link onClick={() => edits.revert()}>Revert All</Link>
    </section>
  );
}
