// The Summary's insights, by category, and what the list leaves out.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { InsightCategory, InsightList } from "../../generated/methods";
import { useHost } from "../client/host";
import { everyInsight } from "../client/insights";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { Target } from "../client/tabs";
import { Chevron, Empty, Failure, Link, Spinner } from "../controls/controls";
import { grouped, sentence } from "../controls/wording";
import { Findings, useFindings } from "../insights/findings";
import { Prove } from "../insights/prove";
import { categoryNames } from "../insights/wording";

const categories = Object.keys(categoryNames) as InsightCategory[];

function Category({ category }: { category: InsightCategory }) {
  const findings = useFindings({ category }, 6);
  const [open, setOpen] = useState(true);
  const total = findings.value?.total;
  if (!total && !findings.error) return null;
  return (
    <section aria-label={`${categoryNames[category]} Insights`}>
      <h3>
        <button class="line" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron open={open} />
          {categoryNames[category]} <span class="faint">{total && grouped(total)}</span>
        </button>
      </h3>
      {open && <Findings of={findings} />}
    </section>
  );
}

function LeftOut({ list: { withdrawn, notRun } }: { list: InsightList }) {
  const { showWithdrawn } = useSession().insights;
  const reasons = [...new Set(notRun.map(({ reason }) => reason))];
  return (
    <>
      {withdrawn > 0 && (
        <p class="faint">
          Withdrawn, since the fix changed the outputs: {grouped(withdrawn)}.{" "}
          <Link onClick={() => (showWithdrawn.value = !showWithdrawn.value)}>
            {showWithdrawn.value ? "Hide Withdrawn" : "Show Withdrawn"}
          </Link>
        </p>
      )}
      {notRun.length > 0 && (
        <details class="faint" open={notRun.some(({ tried }) => tried)}>
          <summary>Rules that have not run: {notRun.length}</summary>
          {reasons.map((reason) => (
            <p key={reason}>
              <code>{notRun.flatMap((each) => (each.reason === reason ? each.rule : [])).join(", ")}</code>:{" "}
              {sentence(reason)}
            </p>
          ))}
        </details>
      )}
    </>
  );
}

export function InsightsSection({ target }: { target?: Target }) {
  const { insights } = useSession();
  const { replayAllowed } = useHost();
  const query = useQuery("insights/list", { limit: 0 }, { version: insights.revision.value });
  const list = query.value;
  const waiting = list && (list.untried > 0 || list.notRun.length > 0);

  // The section grows as its lists arrive, and can only then be brought to the top.
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const section = element.current;
    if (!target?.insights || !section) return;
    // `scrollIntoView` would also move an editor's frame around the page.
    const page = section.closest(".page");
    const growth = new ResizeObserver(() =>
      page?.scrollBy(0, section.getBoundingClientRect().top - page.getBoundingClientRect().top - 12),
    );
    growth.observe(section);
    const stop = new AbortController();
    stop.signal.onabort = () => growth.disconnect();
    for (const event of ["pointerdown", "wheel", "keydown"])
      window.addEventListener(event, () => stop.abort(), { signal: stop.signal, passive: true });
    return () => stop.abort();
  }, [target]);

  return (
    <section ref={element} class="insights" aria-label="Insights">
      <header class="line">
        <h2>Insights</h2>
        {!list && query.busy && <Spinner />}
        {waiting && !replayAllowed && <span class="faint">Proving needs a trusted workspace.</span>}
        <Prove id={everyInsight} done={!waiting} />
      </header>
      <Failure of={query} />
      {list?.total === 0 && (
        <Empty icon="pass">
          <p>{list.notRun.length > 0 ? "The rules that have run" : "The rules"} find nothing to improve.</p>
          {replayAllowed && list.notRun.some(({ tried }) => !tried) && <p>Prove All runs those that need a replay.</p>}
        </Empty>
      )}
      {list && categories.map((category) => <Category key={category} category={category} />)}
      {list && <LeftOut list={list} />}
    </section>
  );
}
