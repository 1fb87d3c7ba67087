// The button that proves one insight or all, and that proof's progress.
import { useHost } from "../client/host";
import { everyInsight } from "../client/insights";
import { useSession } from "../client/session";
import "../controls/profiling.css";

interface Props {
  id: string;
  /** There is nothing left to prove. A run that is under way still shows. */
  done: boolean;
}

/** Prove and Cancel are one element, which so keeps the keyboard's focus. */
export function Prove({ id, done }: Props) {
  const { insights } = useSession();
  const { replayAllowed } = useHost();
  const work = insights.proofOf(id);
  const all = id === everyInsight;
  if (!replayAllowed || (!work && (done || insights.proofOf(everyInsight)))) return null;
  return (
    <span class="prove profile-progress line">
      {work && <progress aria-label="Proving" max={100} value={work.percentage} />}
      <button
        class={all && !work ? "primary" : "link"}
        title={work ? undefined : "Replay with the fix, compare the outputs, and measure what it saves"}
        onClick={() => (work ? work.cancel() : void insights.prove(id))}
      >
        {work ? "Cancel" : all ? "Prove All" : "Prove"}
      </button>
    </span>
  );
}
