// The side panel for a selected item: what it is, its resources, its producers and its consumers.
import type { ComponentChildren } from "preact";
import type { ViewExplanation, ViewLink, ViewResource } from "../../generated/methods";
import { useTabs } from "../client/tabs";
import { Icon, Link, Tool } from "../controls/controls";
import { grouped, sentence } from "../controls/wording";
import { NodeInsights, ResourceInsights } from "../insights/button";
import { OpenTool } from "../resource/open_link";
import type { Graph } from "./graph";
import { Actions, edgeNames, standsForNode } from "./marks";
import { Stroke } from "./overview";

function List({ title, total, children }: { title: string; total: number; children: ComponentChildren[] }) {
  if (total === 0) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span class="faint">{grouped(total)}</span>
      </h3>
      <ul>{children}</ul>
      {total > children.length && <p class="faint">And {grouped(total - children.length)} more.</p>}
    </section>
  );
}

function ResourceRow({ graph, resource }: { graph: Graph; resource: ViewResource }) {
  const tabs = useTabs();
  const { resourceId, pinned } = resource;
  return (
    <li>
      <div class="line">
        <Icon name={resource.image ? "file-media" : "symbol-array"} />
        <Link onClick={() => graph.reveal(resource.id)}>{resource.resource}</Link>
        <span class="tools">
          <ResourceInsights id={resourceId} label={resource.resource} />
          <OpenTool id={resourceId} />
          {tabs.has("Memory") && (
            <Tool icon="database" label="Reveal in Memory" onClick={() => tabs.open("Memory", { resourceId })} />
          )}
          <Tool
            icon={pinned ? "pinned" : "pin"}
            label="Pin"
            pressed={pinned}
            onClick={() => graph.pin(resourceId, !pinned)}
          />
        </span>
      </div>
      <p class="faint">
        <Actions of={resource} /> {resource.detail}
      </p>
    </li>
  );
}

function LinkRow({ graph, link, of }: { graph: Graph; link: ViewLink; of: ViewExplanation }) {
  const { resource, resourceId } = link;
  // The bare id leads to where the resource is first written, which may be frames away.
  const revealResource = (id: string) => {
    const other = graph.shown.value?.cards.find((card) => card.id === link.node)?.resources ?? [];
    const uses = [...of.resources, ...other].filter((use) => use.resourceId === id);
    graph.reveal((uses.find((use) => graph.boxes.value.has(use.id)) ?? uses[0])?.id ?? id);
  };
  return (
    <li>
      <div class="line">
        <Stroke kind={`${link.kind} ${link.mayAccess ? "may" : ""}`} label={edgeNames[link.kind]} />
        <span>
          <Link onClick={() => graph.reveal(link.node)}>{link.label}</Link>
          {resourceId !== undefined && (
            <>
              <span class="faint"> · </span>
              <Link onClick={() => revealResource(resourceId)}>{resource}</Link>
            </>
          )}
        </span>
      </div>
      {!of.sentences.includes(link.explanation) && <p class="faint">{sentence(link.explanation)}</p>}
    </li>
  );
}

export function Explanation({ graph, id, of }: { graph: Graph; id: string; of: ViewExplanation }) {
  const { leadingTo, followingFrom } = graph.options.value;
  const view = graph.shown.value;
  const open = view?.clusters.some((cluster) => cluster.id === id);
  const closed = view?.cards.some((card) => card.id === id && card.kind !== "pass");
  const card = view?.cards.find((each) => each.id === id && standsForNode(each));
  const focus = (key: "leadingTo" | "followingFrom") => {
    const on = graph.options.value[key] === id;
    const kept = (item: string | undefined) => (item === id ? id : undefined);
    graph.narrow({ leadingTo: kept(leadingTo), followingFrom: kept(followingFrom), [key]: on ? undefined : id });
  };
  const links = (list: ViewLink[]) =>
    list.map((link, index) => <LinkRow key={index} graph={graph} link={link} of={of} />);
  return (
    <>
      <header aria-live="polite">
        <h2>{of.title}</h2>
        <p class="faint">{of.subtitle}</p>
      </header>
      <div class="choices">
        <button
          class="tool"
          title="Show Only What Leads to This"
          aria-pressed={leadingTo === id}
          onClick={() => focus("leadingTo")}
        >
          <Icon name="call-incoming" /> Leads to it
        </button>
        <button
          class="tool"
          title="Show Only What Follows from This"
          aria-pressed={followingFrom === id}
          onClick={() => focus("followingFrom")}
        >
          <Icon name="call-outgoing" /> Follows from it
        </button>
        {card && <NodeInsights path={card.node} label={card.label} />}
        {(open || closed) && (
          <Tool
            icon={open ? "fold" : "unfold"}
            label={open ? "Close the Fold" : "Open the Fold"}
            onClick={() => graph.toggle(id)}
          />
        )}
      </div>
      {of.sentences.map((text, index) => (
        <p key={index}>{sentence(text)}</p>
      ))}
      <List title="Producers" total={of.totalProducers}>
        {links(of.producers)}
      </List>
      <List title="Consumers" total={of.totalConsumers}>
        {links(of.consumers)}
      </List>
      <List title="Resources" total={of.totalResources}>
        {of.resources.map((resource) => (
          <ResourceRow key={resource.id} graph={graph} resource={resource} />
        ))}
      </List>
    </>
  );
}
