// What every section of a comparison is given, and the names that lead to either side.
import type { ComparedNode, ComparedStatus } from "../../generated/methods";
import { useHost } from "../client/host";
import { CommandLink, Icon, Link } from "../controls/controls";
import { kindIcons } from "../controls/wording";

export type Side = "a" | "b";

export interface Pair {
  /** B's id. */
  other: string;
  /** Changes when B's device or shaders do. A query follows A's by itself. */
  version: number;
  /** Turns to the two trees, at that node. */
  showRow: (of: { nodeA?: ComparedNode; nodeB?: ComparedNode }) => void;
}

const statusIcons = { changed: "diff-modified", added: "diff-added", removed: "diff-removed" };

export function Status({ of }: { of: ComparedStatus }) {
  if (of === "same") return null;
  return (
    <span class={`status ${of}`} role="img" aria-label={of} title={of}>
      <Icon name={statusIcons[of]} />
    </span>
  );
}

export const SideMark = ({ side }: { side: Side }) => <span class="side-mark">{side.toUpperCase()}</span>;

export const KindIcon = ({ of }: { of: ComparedNode }) => <Icon name={`${kindIcons[of.kind]} kind-${of.kind}`} />;

/** Opens the node in its own trace's views. */
export function SideLink({ side, node }: { side: Side; node?: ComparedNode }) {
  const show = useHost().comparing?.showOther;
  if (!node) return null;
  return (
    <span class="line" title={node.path}>
      <SideMark side={side} />
      <span class="label">
        {side === "a" ? (
          <CommandLink path={node.path} label={node.label} />
        ) : show ? (
          <Link onClick={() => show(node.path)}>{node.label}</Link>
        ) : (
          node.label
        )}
        {node.within && <span class="faint"> in {node.within}</span>}
      </span>
    </span>
  );
}
