// Opens the debugger at the invocation that last wrote a value.
import { useEffect, useRef, useState } from "preact/hooks";
import type { OriginKind, ShaderChoice, ValueOrigin, ValuePlace } from "../../generated/methods";
import { useSession } from "../client/session";
import { Link, Spinner } from "../controls/controls";
import { useOpen } from "../resource/open_link";

export function writerOf({ node, shader, invocation: writer }: ValueOrigin): ShaderChoice | undefined {
  if (!node || !writer) return undefined;
  const { pixel, primitive, vertex, instance, sampleMask, invocation } = writer;
  const sample = sampleMask ? 31 - Math.clz32(sampleMask) : undefined;
  return { node, stage: shader, pixel, primitive, sample, vertex, instance, invocation };
}

const transfers: OriginKind[] = ["copy", "blit", "resolve"];

/** It looks through transfers that have one source. `onNone` is told when that leads to no invocation. */
export function DebugWriterLink({ place, onNone }: { place: ValuePlace; onNone: () => void }) {
  const session = useSession();
  const open = useOpen();
  const [state, setState] = useState<"busy" | "none">();
  const search = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => search.current?.abort(), []);
  const find = async (from: ValuePlace, signal: AbortSignal): Promise<ShaderChoice | undefined> => {
    const { origins } = await session.callWithProgress(
      "Finding what wrote it",
      "value/origin",
      { place: from },
      signal,
    );
    const [origin] = origins;
    if (!origin) return undefined;
    const source = transfers.includes(origin.kind) && origin.inputs.length === 1 && origin.inputs[0]?.place;
    return source ? find(source, signal) : writerOf(origin);
  };
  const debug = () => {
    search.current?.abort();
    const { signal } = (search.current = new AbortController());
    setState("busy");
    find(place, signal).then(
      (writer) => {
        if (signal.aborted) return;
        setState(writer ? undefined : "none");
        if (writer) open({ id: "", kind: "debugger", debug: writer });
        else onNone();
      },
      (error: unknown) => {
        if (signal.aborted) return;
        setState(undefined);
        session.report(error);
      },
    );
  };
  return (
    <>
      <Link onClick={debug}>Debug Pixel</Link>
      {state === "busy" && <Spinner />}
      {state === "none" && (
        <span class="faint" role="status">
          No single shader invocation was found to write it.
        </span>
      )}
    </>
  );
}
