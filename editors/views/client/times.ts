// The times that are measured already, by path. Asking for them starts no replay.
import { useEffect, useState } from "preact/hooks";
import type { Result } from "./methods";
import { useSession } from "./session";

type Timing = "profiling/passes" | "profiling/pipelines";
type Row<M extends Timing> = Result<M>["rows"][number];

const none = new Map<string, never>();

/** In the method's order. It is empty with no profile. */
export function useTimes<M extends Timing>(method: M, wanted = true): ReadonlyMap<string, Row<M>> {
  const session = useSession();
  const revision = session.profileRevision.value;
  const [times, setTimes] = useState<ReadonlyMap<string, Row<M>>>(none);
  useEffect(() => {
    if (revision === undefined || !wanted) return setTimes(none);
    const request = new AbortController();
    const { signal } = request;
    session.call<Timing>(method, { measure: false }, signal).then(
      ({ rows }) => signal.aborted || setTimes(new Map(rows.map((row) => [row.path, row]))),
      (error: unknown) => signal.aborted || session.report(error),
    );
    return () => request.abort();
  }, [method, revision, wanted]);
  return times;
}
