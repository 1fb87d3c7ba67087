// Narrows "may access" with a probe run in the background, and says how far that has come.
import { useEffect } from "preact/hooks";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Link, Notice } from "../controls/controls";
import { sentence } from "../controls/wording";
import type { Graph } from "./graph";

const title = "Finding what the shaders really access";

export function Probe({ graph }: { graph: Graph }) {
  const session = useSession();
  const { replayAllowed } = useHost();
  const wanted = replayAllowed && graph.shown.value?.canProbe === true;
  // The outline costs no layout, and the graph's own requests do not wait for it.
  const run = useQuery("dependencies/outline", wanted ? { view: { probe: true, folding: "closed" } } : undefined, {
    progress: title,
  });
  const narrowed = run.value?.canProbe === false;
  const idle = !graph.busy.value;
  useEffect(() => {
    if (narrowed && idle && !graph.options.value.probe) graph.adjust({ probe: true });
  }, [narrowed, idle]);

  if (!wanted || narrowed) return null;
  const work = session.workTitled(title);
  return (
    <Notice tone={run.busy ? "info" : "warning"}>
      {run.busy ? (
        <>
          Dashed edges may access. {title}… {work && <Link onClick={() => work.cancel()}>Cancel</Link>}
        </>
      ) : (
        <>
          Dashed edges may access, since no probe run has finished.{" "}
          {(run.error === undefined ? (run.value?.notes ?? []) : [run.error]).map(sentence).join(" ")}{" "}
          <Link onClick={run.retry}>Try again</Link>
        </>
      )}
    </Notice>
  );
}
