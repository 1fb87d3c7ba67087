// Fetches the part of a long list that is in view.
import { useState } from "preact/hooks";
import { useHeld } from "./held";
import type { Method, Params, Result } from "./methods";
import { useQuery } from "./query";

/** The page that has the first row in view is fetched, with the one before it and the one after. */
export const page = 200;

type PagedMethod = { [M in Method]: Result<M> extends { total: number } ? M : never }[Method];

/** For a method that takes `offset` and `limit`. The result is a query, and the `rows` of a `Table`. */
export function usePages<M extends PagedMethod, Row>(
  method: M,
  params: Params<M>,
  rowsOf: (result: Result<M>) => Row[],
) {
  const [offset, setOffset] = useState(0);
  const query = useQuery(method, { ...params, offset, limit: 3 * page });
  // While the next page is on its way, the value is still the last one's.
  const answered = useHeld(offset, !query.busy);
  return {
    ...query,
    /** The index of the value's first row. */
    offset: answered,
    count: query.value?.total ?? 0,
    rowAt: (index: number) => (query.value ? rowsOf(query.value)[index - answered] : undefined),
    onScrolledTo: (index: number) => setOffset(Math.max(0, Math.floor(index / page) - 1) * page),
  };
}
