// A pass's time or a pipeline's share, at the end of its row.
import type { PipelineTime, TimeRow } from "../../generated/methods";
import { intervalOf, Mark } from "../controls/figures";
import { humanTime, percentage } from "../controls/wording";

export function NodeTime({ of }: { of: TimeRow | PipelineTime | undefined }) {
  if (!of) return null;
  const time = humanTime(of.timeNs);
  const share = percentage(of.share);
  const isPipeline = !("lowNs" in of);
  const how = isPipeline ? of.basis : `${of.basis} (${intervalOf(of)})`;
  return (
    <span class="node-time line" title={`${time}, ${how}: ${share} of the time of all passes`}>
      {of.basis === "estimated" && <Mark basis="estimated" short />}
      {isPipeline ? share : time}
      <span class="share">
        <span style={{ width: `${100 * of.share}%` }} />
      </span>
    </span>
  );
}
