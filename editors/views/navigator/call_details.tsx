// The selected node's Vulkan call, with its arguments as the program gave them, and its call stack.
import { useState } from "preact/hooks";
import type { Node } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Chevron, Failure, Link, NodeLink } from "../controls/controls";
import { grouped } from "../controls/wording";
import { OpenLink } from "../resource/open_link";
import { CallStack } from "./call_stack";

const pageSize = 100;

/** They begin unfolded to `depth` levels. */
export function Members({ of, depth = 0 }: { of: object; depth?: number }) {
  const [shown, setShown] = useState(pageSize);
  const members: [string, unknown][] = Object.entries(of);
  return (
    <>
      {members.slice(0, shown).map(([name, value]) => (
        <Member key={name} name={name} value={value} depth={depth} />
      ))}
      {members.length > shown && (
        <Link onClick={() => setShown(shown + pageSize)}>{grouped(members.length - shown)} more</Link>
      )}
    </>
  );
}

function Member({ name, value, depth }: { name: string; value: unknown; depth: number }) {
  const [open, setOpen] = useState(depth > 0 && !(Array.isArray(value) && value.length > 8));
  if (typeof value !== "object" || value === null)
    return (
      <div class="member" title={String(value)}>
        <span class="name">{name}:</span> <span class={typeof value}>{String(value)}</span>
      </div>
    );
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="member">
        <Chevron open={open} />
        <span class="name">{name}:</span>{" "}
        <span class="faint">{Array.isArray(value) ? `[${value.length}]` : "{…}"}</span>
      </summary>
      {open && <Members of={value} depth={depth - 1} />}
    </details>
  );
}

/** What a call names, or the pipeline or shader that a node is, leads to its viewer. */
function Viewable({ node }: { node: Node }) {
  const names = node.kind === "call" || node.kind === "transfer";
  const items = useQuery("bindings/list", names ? { at: node.path, limit: pageSize } : undefined).value?.items ?? [];
  const resources = new Map(
    items.filter(({ kind }) => kind !== "attachment").map((one) => [one.resourceId, one.resource]),
  );
  const [, pipeline, stage] = /^(pipeline\d+)(?:\/(shader\d+))?$/.exec(node.path) ?? [];
  const shader = node.shader?.module;
  return (
    <>
      {(pipeline ?? shader) && (
        <div class="member">
          <OpenLink to={{ id: pipeline ?? shader ?? "", kind: node.shader && "shader", stage }}>
            Open in Viewer
          </OpenLink>
        </div>
      )}
      {[...resources].map(
        ([id, name]) =>
          id && (
            <div key={id} class="member">
              <span class="faint">Resource</span> <OpenLink to={{ id }}>{name}</OpenLink>
            </div>
          ),
      )}
    </>
  );
}

export function CallDetails() {
  const node = useSession().position.value?.node;
  const query = useQuery("navigator/node", node && { node: node.path });
  const details = query.value;
  const members = details?.call?.arguments ?? details?.node.shader;
  return (
    <div class="call-details">
      <section class="pane arguments" aria-label="Arguments">
        <div class="title">
          <h2>Arguments</h2>
          <span class="label faint">{details?.call?.name}</span>
        </div>
        <div class="members">
          <Failure of={query} />
          {!members && !query.error && <p class="faint">Select a draw or another call to see them.</p>}
          {details?.pipeline && (
            <div class="member">
              <span class="faint">Pipeline</span>{" "}
              <NodeLink path={details.pipeline.path} label={details.pipeline.label} />
            </div>
          )}
          {details && <Viewable node={details.node} />}
          {members && <Members of={members} />}
        </div>
      </section>
      <CallStack node={details?.node.path} stack={details?.stack} />
    </div>
  );
}
