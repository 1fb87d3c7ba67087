// A resource's name, which leads to the last command that may write it, if there is one, and a way to its viewer.
import { useQuery } from "../client/query";
import { NodeLink } from "../controls/controls";
import { OpenTool } from "../resource/open_link";

interface Props {
  of: { resource: string; resourceId: string };
  /** Looks no further than the end of this node. Without it, than the trace's end. */
  upTo?: string;
}

export function ResourceLink({ of, upTo }: Props) {
  const breakpoints = [{ write: of.resourceId }];
  const end = useQuery("navigator/run", { from: upTo, motion: upTo ? "over" : "forward" }).value;
  const earlier = useQuery("navigator/run", end && { from: end.node.path, motion: "reverse", breakpoints }).value;
  // A run never stops where it starts, and the trace's last node may be a write too.
  const atEnd = end?.reason === "end" && earlier;
  const last = useQuery("navigator/run", atEnd ? { from: atEnd.node.path, motion: "forward", breakpoints } : undefined);
  const write = [last.value, earlier].find((stop) => stop?.breakpoints.length);
  return (
    <span class="resource-link">
      {write ? <NodeLink path={write.node.path} label={of.resource} /> : of.resource}
      <OpenTool id={of.resourceId} />
    </span>
  );
}
