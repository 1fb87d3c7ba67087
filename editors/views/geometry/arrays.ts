// Fetches a draw's packed positions, colours or primitives, page after page.
import { useEffect, useState } from "preact/hooks";
import { bytesOf } from "../client/bytes";
import { messageOf, type Params } from "../client/methods";
import { useSession } from "../client/session";

export interface Packed {
  /** The question that it answers. */
  key: string;
  buffer?: ArrayBuffer;
  range?: number[];
  error?: string;
}

/** Undefined until the whole array is there. */
export function useArray(params: Params<"geometry/array"> | undefined, version: string): Packed | undefined {
  const session = useSession();
  const [packed, setPacked] = useState<Packed>();
  const key = JSON.stringify([params, version]);
  useEffect(() => {
    if (!params) return;
    const controller = new AbortController();
    const fetchAll = async () => {
      let bytes: Uint8Array<ArrayBuffer> | undefined;
      for (let filled = 0; ;) {
        const { data, total, range } = await session.call(
          "geometry/array",
          { ...params, offset: filled / 4 },
          controller.signal,
        );
        bytes ??= new Uint8Array(4 * total);
        const page = bytesOf(data);
        bytes.set(page, filled);
        filled += page.length;
        if (filled >= bytes.length || page.length === 0) return { key, buffer: bytes.buffer, range };
      }
    };
    fetchAll().then(
      (whole) => controller.signal.aborted || setPacked(whole),
      (error: unknown) => controller.signal.aborted || setPacked({ key, error: messageOf(error) }),
    );
    return () => controller.abort();
  }, [key]);
  return packed?.key === key ? packed : undefined;
}
