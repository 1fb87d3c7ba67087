// Where the items of a laid-out view are, and how much detail each zoom shows.
import type { DependencyView, ViewBox, ViewCard, ViewPoint } from "../../generated/methods";

/** Each level begins at the zoom `from`; its button goes to `scale`. */
export const levels = [
  { name: "structure", label: "Frame Structure", icon: "type-hierarchy", from: 0, scale: 0.3 },
  { name: "resources", label: "Resources and Actions", icon: "symbol-field", from: 0.42, scale: 0.6 },
  { name: "thumbnails", label: "Large Thumbnails", icon: "file-media", from: 0.85, scale: 1.2 },
] as const;

export type Level = (typeof levels)[number];

export const levelAt = (scale: number): Level => levels.findLast(({ from }) => scale >= from) ?? levels[0];

/** The protocol's, in the layout's units. */
export const cardHeader = 56;
export const clusterHeader = 36;

export const overlap = (a: ViewBox, b: ViewBox): boolean =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

function around(points: ViewPoint[]): ViewBox {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

export function boxesOf(view: DependencyView | undefined): ReadonlyMap<string, ViewBox> {
  const boxes = new Map<string, ViewBox>();
  if (!view) return boxes;
  for (const { id, box } of [...view.clusters, ...view.cards, ...view.cards.flatMap((card) => card.resources)])
    if (box) boxes.set(id, box);
  for (const { id, points } of view.edges) if (points.length > 0) boxes.set(id, around(points));
  return boxes;
}

/** How wide each card's name can be, centred on the card, before it could meet a neighbour's. */
export function roomForNames(cards: ViewCard[]): ReadonlyMap<string, number> {
  const room = ({ box }: ViewCard) =>
    cards.reduce((least, { box: other }) => {
      if (other === box || other.y >= box.y + box.height || box.y >= other.y + other.height) return least;
      return Math.min(least, box.width + Math.max(other.x - box.x - box.width, box.x - other.x - other.width));
    }, Infinity);
  return new Map(cards.map((card) => [card.id, room(card)]));
}
