// What a replay found when it compared itself with the program.
import type { Difference, Verdict, Verification } from "../../generated/methods";
import { NodeLink, Notice, type Tone } from "../controls/controls";
import { grouped, humanBytes } from "../controls/wording";
import { ResourceLink } from "./resource_link";

const verdicts: Record<Verdict, [Tone, string, string]> = {
  identical: ["pass", "Identical", "The replay matches what the program produced."],
  withinTolerance: ["pass", "Within tolerance", "On this device the replay is close, but not identical."],
  mismatch: ["error", "Mismatch", "The replay differs from what the program produced."],
  invalid: ["error", "Invalid", "The validation layer reported an error."],
  unverified: ["warning", "Unverified", "The program's results could not be checked."],
};

function Differences({ title, list }: { title: string; list: Difference[] }) {
  return list.map((difference, index) => (
    <li key={index}>
      {title}: <ResourceLink of={difference} upTo={difference.node} />{" "}
      {difference.subresource && `(${difference.subresource}) `}
      {difference.node && (
        <>
          after <NodeLink path={difference.node} />{" "}
        </>
      )}
      <span class="faint">{difference.detail}</span>
    </li>
  ));
}

export function VerdictNotice({ verification }: { verification: Verification }) {
  const [tone, name, meaning] = verdicts[verification.verdict];
  return (
    <Notice tone={tone}>
      <strong>{name}.</strong> {meaning}
      <div class="faint">
        Verified {grouped(verification.resourcesVerified)} of {grouped(verification.resourcesWritten)} written
        resources, {humanBytes(verification.bytesVerified)}, on {verification.device.name}
      </div>
      <ul>
        <Differences title="Differs" list={verification.mismatches} />
        <Differences title="Unstable between replays" list={verification.unstable} />
        <Differences title="Within tolerance" list={verification.tolerated} />
        {verification.inconclusive.length > 0 && (
          <li>
            Inconclusive: {verification.inconclusive.join(", ")}.{" "}
            <span class="faint">Only their hashes are stored; those differ, as they may on another device.</span>
          </li>
        )}
        {verification.tolerance && verification.verdict !== "identical" && (
          <li class="faint">Tolerance: {verification.tolerance}</li>
        )}
        {verification.unchecked.length > 0 && <li>Not checked: {verification.unchecked.join(", ")}</li>}
        {verification.validation?.map(({ id, message, node }, index) => (
          <li key={index}>
            {id}{" "}
            {node && (
              <>
                at <NodeLink path={node} />{" "}
              </>
            )}
            <span class="faint">{message}</span>
          </li>
        ))}
        {verification.warnings.map((warning) => (
          <li key={warning}>{warning}</li>
        ))}
      </ul>
    </Notice>
  );
}
