// A list of insights that follows the backend, a few at first and never very many.
import { useState } from "preact/hooks";
import type { Params } from "../client/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Link } from "../controls/controls";
import { grouped } from "../controls/wording";
import { Finding } from "./finding";
import "./insights.css";

const pageSize = 100;

/** It has the first `few`, until the user asks for more; and from then on a page at a time. */
export function useFindings(only: Params<"insights/list">, few: number) {
  const { revision, showWithdrawn } = useSession().insights;
  const [page, setPage] = useState<number>();
  const range = page === undefined ? { offset: 0, limit: few } : { offset: page * pageSize, limit: pageSize };
  const params = { ...only, ...range, withdrawn: showWithdrawn.value };
  return { ...useQuery("insights/list", params, { version: revision.value }), offset: range.offset, page, setPage };
}

export function Findings({ of, unfolded = false }: { of: ReturnType<typeof useFindings>; unfolded?: boolean }) {
  const { value, offset, page, setPage } = of;
  if (!value) return <Failure of={of} />;
  const after = value.total - offset - value.insights.length;
  return (
    <>
      <ul class="findings">
        {value.insights.map((insight) => (
          <Finding key={insight.id} of={insight} unfolded={unfolded} />
        ))}
      </ul>
      {(offset > 0 || after > 0) && (
        <p class="paging">
          {page !== undefined && page > 0 && <Link onClick={() => setPage(page - 1)}>Previous {pageSize}</Link>}
          {after > 0 && <Link onClick={() => setPage((page ?? -1) + 1)}>{grouped(after)} more</Link>}
        </p>
      )}
    </>
  );
}
