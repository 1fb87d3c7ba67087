// "Why is this draw invisible?": the verdict, a funnel of what each stage leaves, and what to look at next.
import type { DrawVisibility, FunnelStage, VisibilityLink } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { Failure, NodeLink, Notice, Notices, Spinner } from "../controls/controls";
import { Mark } from "../controls/figures";
import { WhyRestricted } from "../controls/restricted";
import { grouped, sentence } from "../controls/wording";
import { OpenLink } from "../resource/open_link";
import type { DrawPanelProps } from "../textures/additions";
import "./visibility.css";

/** A bar narrows by the share that its stage loses. Counts in different units cannot be compared, so there it does not. */
function barsOf(stages: FunnelStage[]) {
  let width = 1;
  return stages.map((stage, index) => {
    const previous = stages[index - 1];
    const before = width;
    if (stage.count === 0) width = 0;
    else if (previous?.unit === stage.unit) width = Math.min(1, (width * stage.count) / previous.count);
    return { stage, before, width };
  });
}

const singular: Record<string, string> = {
  vertices: "vertex",
  primitives: "primitive",
  samples: "sample",
  pixels: "pixel",
};

function Funnel({ stages }: { stages: FunnelStage[] }) {
  return (
    <ol class="funnel" aria-label="What each stage leaves">
      {barsOf(stages).map(({ stage: { stage, title, count, unit, off }, before, width }) => (
        <li key={stage} class={count === 0 ? "lost" : off ? "off" : undefined}>
          <span class="label">{title}</span>
          <span class="bars" aria-hidden="true">
            <span class="before" style={{ width: `${100 * before}%` }} />
            {count > 0 && <span class="left" style={{ width: `${100 * width}%` }} />}
          </span>
          <span class="count">{off ? "off" : `${grouped(count)} ${count === 1 ? singular[unit] : unit}`}</span>
        </li>
      ))}
    </ol>
  );
}

function Lead({ to: { label, node, id, stage, aspect, offset } }: { to: VisibilityLink }) {
  if (node) return <NodeLink path={node} label={label} />;
  const kind = id ? stage && "shader" : "geometry";
  return <OpenLink to={{ id: id ?? "", kind: kind || undefined, stage, aspect, offset }}>{label}</OpenLink>;
}

function Answer({ of: { visible, summary, advice, stages, facts, links, warnings } }: { of: DrawVisibility }) {
  return (
    <>
      <Notice tone={visible ? "pass" : "warning"}>{summary}</Notice>
      <Funnel stages={stages} />
      <p class="basis">
        <Mark basis="counted" />
      </p>
      {facts.length + links.length > 0 && (
        <dl>
          {facts.map(({ name, value, node }, index) => (
            <div key={index}>
              <dt>{name}</dt>
              <dd>
                {value} {node && <NodeLink path={node} label="(set here)" />}
              </dd>
            </div>
          ))}
          {links.map((link) => (
            <div key={`${link.role} ${link.id}`}>
              <dt>{link.role}</dt>
              <dd>
                <Lead to={link} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {advice && <p>{advice}</p>}
      <Notices tone="info" of={warnings.map(sentence)} />
    </>
  );
}

export function VisibilityPanel({ draw }: DrawPanelProps) {
  const query = useQuery("draw/visibility", { node: draw.path }, { delay: 150, progress: "Following the draw" });
  if (!useHost().replayAllowed) return <WhyRestricted />;
  return (
    <div class="visibility" aria-busy={query.busy}>
      <Failure of={query} />
      {query.busy ? <Spinner /> : query.value && <Answer of={query.value} />}
    </div>
  );
}
