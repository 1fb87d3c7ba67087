// Keeps a component's data in step with its parameters. A newer request cancels the older.
import { useEffect, useState } from "preact/hooks";
import { useHost } from "./host";
import { messageOf, needsDevice, useSession, type Method, type Params, type Result } from "./session";

export interface Query<T> {
  /** While `busy`, the previous answer, so that a view does not flicker. */
  value?: T;
  error?: string;
  busy: boolean;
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

/** Asks nothing while `params` is undefined, and nothing of a device while the host allows no replay. */
export function useQuery<M extends Method>(
  method: M,
  wanted: Params<M> | undefined,
  { delay = 0, progress, version }: Options = {},
): Query<Result<M>> {
  const session = useSession();
  const params = useHost().replayAllowed || !needsDevice(method) ? wanted : undefined;
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key: string; value?: Result<M>; error?: string }>();
  // Another device may answer otherwise. Asking for figures again would start a profile, so those follow the profile.
  const device = needsDevice(method) && !method.startsWith("profiling/") && session.device.value;
  const key = JSON.stringify([method, params, attempt, version, device]);

  useEffect(() => {
    if (!params) return setAnswer(undefined);
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => {
      const call = progress
        ? session.callWithProgress(progress, method, params, signal)
        : session.call(method, params, signal);
      call.then(
        (value) => signal.aborted || setAnswer({ key, value }),
        (error: unknown) => signal.aborted || setAnswer({ key, error: messageOf(error) }),
      );
    }, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);

  const retry = () => setAttempt(attempt + 1);
  if (!params) return { busy: false, retry };
  const busy = answer?.key !== key;
  return { value: answer?.value, error: busy ? undefined : answer.error, busy, retry };
}
