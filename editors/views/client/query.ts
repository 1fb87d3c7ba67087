// Keeps a component's data in step with its parameters, and with edits of shaders. A newer request cancels the older.
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { ShownContext } from "./edits";
import { useHost } from "./host";
import { messageOf, needsDevice, type Method, type Params, type Result } from "./methods";
import { useSession } from "./session";

export interface Query<T> {
  /** While `busy`, the previous answer, so that a view does not flicker. */
  value?: T;
  error?: string;
  busy: boolean;
  /** The same question is being asked again after an edit. That is not `busy`, so that no view loses its place. */
  refreshing: boolean;
  retry: () => void;
}

interface Options {
  /** Milliseconds for which the parameters must rest before anything is asked. */
  delay?: number;
  /** Shows the request's progress under this title. */
  progress?: string;
  /** When this changes, the same question is asked again. */
  version?: number | string;
}

/** That of the edits, as a view last saw it while it was shown. */
export function useRevision(): number {
  const { edits } = useSession();
  const followed = useRef(0);
  if (useContext(ShownContext)) followed.current = edits.revision.value;
  return followed.current;
}

/** Asks nothing while `params` is undefined, and nothing of a device while the host allows no replay. */
export function useQuery<M extends Method>(
  method: M,
  wanted: Params<M> | undefined,
  { delay = 0, progress, version }: Options = {},
): Query<Result<M>> {
  const session = useSession();
  const params = useHost().replayAllowed || !needsDevice(method) ? wanted : undefined;
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key: string; revision: number; value?: Result<M>; error?: string }>();
  // Another device may answer otherwise. Asking for figures again would start a profile, so those follow the profile.
  const device = needsDevice(method) && !method.startsWith("profiling/") && session.device.value;
  const key = JSON.stringify([method, params, attempt, version, device]);
  const revision = useRevision();
  const busy = answer?.key !== key;
  const refreshing = !busy && answer.revision !== revision;

  useEffect(() => {
    if (!refreshing) return;
    ++session.edits.refreshing.value;
    return () => void --session.edits.refreshing.value;
  }, [refreshing]);

  useEffect(() => {
    if (!params) return setAnswer(undefined);
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => {
      const call = progress
        ? session.callWithProgress(progress, method, params, signal)
        : session.call(method, params, signal);
      call.then(
        (value) => signal.aborted || setAnswer({ key, revision, value }),
        (error: unknown) => signal.aborted || setAnswer({ key, revision, error: messageOf(error) }),
      );
    }, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key, revision]);

  const retry = () => setAttempt(attempt + 1);
  if (!params) return { busy: false, refreshing: false, retry };
  return { value: answer?.value, error: busy ? undefined : answer.error, busy, refreshing, retry };
}
