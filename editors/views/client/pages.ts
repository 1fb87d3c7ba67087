// Fetches the part of a long list that is in view.
import { useRef, useState } from "preact/hooks";
import { useQuery } from "./query";
import type { Method, Params, Result } from "./session";

/** The page that has the first row in view is fetched, with the one before it and the one after. */
export const page = 200;

/** For a method that takes `offset` and `limit`. The rest of the result is that of a query. */
export function usePages<M extends Method, Row>(method: M, params: Params<M>, rowsOf: (result: Result<M>) => Row[]) {
  const [offset, setOffset] = useState(0);
  const query = useQuery(method, { ...params, offset, limit: 3 * page });
  // While the next page is on its way, the value is still the last one's.
  const answered = useRef(0);
  if (!query.busy) answered.current = offset;
  return {
    ...query,
    /** The index of the value's first row. */
    offset: answered.current,
    rowAt: (index: number) => (query.value ? rowsOf(query.value)[index - answered.current] : undefined),
    onScrolledTo: (index: number) => setOffset(Math.max(0, Math.floor(index / page) - 1) * page),
  };
}
