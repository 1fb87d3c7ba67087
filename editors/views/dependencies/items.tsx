// Draws the items of a view. Boxes follow the zoom while text keeps its size, so each level shows what has room.
import type { ViewBox, ViewCard, ViewCluster, ViewEdge, ViewResource, ViewThumbnail } from "../../generated/methods";
import { useThumbnail, type Thumbnails } from "../client/thumbnails";
import { Chevron, Icon } from "../controls/controls";
import type { PanZoom } from "../controls/pan_zoom";
import { grouped } from "../controls/wording";
import { NodeInsights, ResourceInsights } from "../insights/button";
import { cardHeader, clusterHeader, overlap, type Level } from "./geometry";
import type { Graph } from "./graph";
import { Actions, classes, edgeNames, KindIcon, Marks, standsForNode } from "./marks";

export type Role = "selected" | "producer" | "consumer" | "related" | "unrelated" | "";

export interface Drawing {
  graph: Graph;
  panZoom: PanZoom;
  level: Level;
  /** What an item is to the selection. */
  roleOf: (id: string) => Role;
  /** Absent when nothing may be replayed. */
  thumbnails?: Thumbnails;
}

export const elementId = (id: string): string => `dependency-${encodeURIComponent(id)}`;

/** The least height, on the screen, that holds a line of text. */
const lineHeight = 13;

const handled = (act: () => void) => (event: Event) => {
  event.stopPropagation();
  act();
};

const within = (outer: ViewBox, box: ViewBox, scale: number) => ({
  left: `${(box.x - outer.x) * scale}px`,
  top: `${(box.y - outer.y) * scale}px`,
  width: `${box.width * scale}px`,
  height: `${box.height * scale}px`,
});

/** For the pointer alone: the keyboard has Enter, and the side panel. */
function Twisty({ graph, fold, open }: { graph: Graph; fold: { id: string; label: string }; open: boolean }) {
  const label = `${open ? "Close" : "Open"} ${fold.label}`;
  return (
    <span
      class="twisty"
      role="button"
      aria-label={label}
      title={label}
      onClick={handled(() => graph.toggle(fold.id))}
      onDblClick={(event) => event.stopPropagation()}
    >
      <Chevron open={open} />
    </span>
  );
}

export function Cluster({ cluster, drawing }: { cluster: ViewCluster; drawing: Drawing }) {
  const { graph, panZoom, roleOf } = drawing;
  const header = clusterHeader * panZoom.view.k;
  // From afar the headers of nested folds would overlap, so only the outermost have one, above their box.
  const outside = header < lineHeight - 3;
  return (
    <div
      id={elementId(cluster.id)}
      class={classes("cluster", { selected: roleOf(cluster.id) === "selected", outside })}
      role="group"
      aria-label={cluster.label}
      style={panZoom.place(cluster.box)}
    >
      {(!outside || (cluster.parent === undefined && cluster.box.height * panZoom.view.k > 2 * lineHeight)) && (
        <div
          class="heading"
          style={{ height: outside ? "" : `${header}px` }}
          onClick={handled(() => graph.select(cluster.id))}
          onDblClick={handled(() => graph.toggle(cluster.id))}
        >
          <Twisty graph={graph} fold={cluster} open />
          <span class="label">{cluster.label}</span>
        </div>
      )}
    </div>
  );
}

function Picture({ thumbnails, source }: { thumbnails: Thumbnails; source: ViewThumbnail }) {
  const thumbnail = useThumbnail(thumbnails, { ...source, maxWidth: 320, maxHeight: 240 });
  if (thumbnail?.url) return <img alt="" src={thumbnail.url} draggable={false} />;
  return (
    <span title={thumbnail?.error}>
      <Icon name={thumbnail ? "eye-closed" : "file-media"} />
    </span>
  );
}

function Tile({ resource, card, drawing }: { resource: ViewResource; card: ViewCard; drawing: Drawing }) {
  const { graph, panZoom, level, roleOf, thumbnails } = drawing;
  if (!resource.box || !overlap(resource.box, panZoom.visible)) return null;
  return (
    <div
      id={elementId(resource.id)}
      class={classes("tile", { selected: roleOf(resource.id) === "selected", may: resource.mayAccess })}
      role="group"
      aria-label={resource.resource}
      title={`${resource.resource}\n${resource.detail}`}
      style={within(card.box, resource.box, panZoom.view.k)}
      onClick={handled(() => graph.select(resource.id))}
    >
      <div class="picture">
        {resource.thumbnail && thumbnails ? (
          <Picture thumbnails={thumbnails} source={resource.thumbnail} />
        ) : (
          <Icon name={resource.image ? "file-media" : "symbol-array"} />
        )}
      </div>
      <ResourceInsights id={resource.resourceId} label={resource.resource} inRow />
      <div class="name">
        {resource.pinned && <Icon name="pinned" />}
        <span class="label">{resource.resource}</span>
      </div>
      {level.name === "thumbnails" && <div class="detail faint">{resource.detail}</div>}
      <Actions of={resource} />
    </div>
  );
}

/** `room` is the width that its name may take from afar. */
export function Card({ card, room, drawing }: { card: ViewCard; room: number; drawing: Drawing }) {
  const { graph, panZoom, level, roleOf } = drawing;
  const scale = panZoom.view.k;
  const fold = card.kind !== "pass";
  const role = roleOf(card.id);
  const { dead, critical, hazards: hazard } = card;
  const twisty = fold && <Twisty graph={graph} fold={card} open={false} />;
  const insights = standsForNode(card) && <NodeInsights path={card.node} label={card.label} inRow />;
  const wraps = card.box.height * scale > 3.5 * lineHeight && scale > 0.2;
  const widest = wraps ? card.box.width * scale : Math.min(room * scale - 4, 260);
  const afar = card.box.height * scale >= lineHeight - 4 && (
    <div class={classes("nameplate", { wraps })} style={{ maxWidth: `${widest}px` }}>
      {twisty}
      <span class="label">{card.label}</span>
      <Marks of={card} />
      {insights}
      {wraps && card.box.height * scale > 5 * lineHeight && <span class="work faint">{card.detail}</span>}
    </div>
  );
  return (
    <div
      id={elementId(card.id)}
      class={classes(`card ${fold ? "fold" : card.passKind} ${role}`, { dead, critical, hazard })}
      role="group"
      aria-label={card.label}
      title={`${card.label}\n${card.detail}`}
      data-node={card.node}
      style={panZoom.place(card.box)}
      onClick={handled(() => graph.select(card.id))}
      onDblClick={fold ? handled(() => graph.toggle(card.id)) : undefined}
    >
      {level.name === "structure" ? (
        afar
      ) : (
        <>
          {(role === "producer" || role === "consumer") && <span class="role">{role}</span>}
          <div class="heading" style={{ height: `${cardHeader * scale}px` }}>
            {twisty || <KindIcon of={card} />}
            <div class="titles">
              <div class="label">{card.label}</div>
              {cardHeader * scale > 2.5 * lineHeight && <div class="label faint">{card.detail}</div>}
            </div>
            <Marks of={card} />
            {insights}
          </div>
          {card.resources.map((resource) => (
            <Tile key={resource.id} resource={resource} card={card} drawing={drawing} />
          ))}
          {card.pile && (
            <div
              class="pile"
              title={`Lesser resources: ${grouped(card.pile.count)}. The side panel lists them, and can pin them.`}
              style={within(card.box, card.pile.box, scale)}
            >
              <span>+{grouped(card.pile.count)}</span>
            </div>
          )}
        </>
      )}
    </div>
  );
}

export function Edge({ edge, drawing }: { edge: ViewEdge; drawing: Drawing }) {
  const { graph, panZoom, level, roleOf } = drawing;
  const points = edge.points.map(({ x, y }) => panZoom.view.apply([x, y]));
  const tip = points.at(-1);
  if (!tip) return null;
  const before = points.findLast(([x, y]) => Math.hypot(x - tip[0], y - tip[1]) > 1) ?? [tip[0], tip[1] - 1];
  const angle = (Math.atan2(tip[1] - before[1], tip[0] - before[0]) * 180) / Math.PI;
  const path = `M${points[0]?.join()}C${points.slice(1).join(" ")}`;
  const { mayAccess: may, history, critical } = edge;
  return (
    <g
      id={elementId(edge.id)}
      class={classes(`edge ${edge.kind} ${roleOf(edge.id)}`, { may, history, critical })}
      onClick={handled(() => graph.select(edge.id))}
    >
      <title>{`${edgeNames[edge.kind]}${may ? " (may access)" : ""}${edge.label && `: ${edge.label}`}`}</title>
      <path class="reach" d={path} />
      <path class="stroke" d={path} />
      <path
        class="tip"
        d="M1,0L-7,-4V4Z"
        transform={`translate(${tip.join()}) rotate(${angle}) scale(${level.name === "structure" ? 0.7 : 1})`}
      />
    </g>
  );
}
