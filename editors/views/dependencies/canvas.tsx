// The surface on which a view is panned, zoomed and walked with the keyboard. Only what is in sight has elements.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { DependencyView, ViewBox, ViewExplanation } from "../../generated/methods";
import type { Thumbnails } from "../client/thumbnails";
import { Tool } from "../controls/controls";
import { arrows, usePanZoom, ZoomTools, type PanZoom, type Point } from "../controls/pan_zoom";
import { levelAt, levels, overlap, roomForNames, type Level } from "./geometry";
import type { Camera, Graph } from "./graph";
import { Card, Cluster, Edge, elementId, type Drawing, type Role } from "./items";

interface Props {
  graph: Graph;
  view: DependencyView;
  /** Of the selection. */
  explanation?: ViewExplanation;
  thumbnails?: Thumbnails;
}

/** A view that would have to be smaller than this to fit opens at its start instead, where names can be read. */
const leastOpeningScale = 0.22;
const inset = 32;
const panStep = 80;

const topOf = (box: ViewBox): Point => [box.x + box.width / 2, box.y];

/** Centres a box, or shows its top left, where its name is, if it is too large. */
function lookAt(panZoom: PanZoom, box: ViewBox, scale: number) {
  const top = Math.max(inset, (panZoom.size.height - box.height * scale) / 2);
  const left = Math.max(inset / 2, (panZoom.size.width - box.width * scale) / 2);
  panZoom.moveTo([box.x, box.y], scale, [left, top]);
}

function aim(panZoom: PanZoom, camera: Camera, view: DependencyView, boxes: ReadonlyMap<string, ViewBox>) {
  const { visible, view: transform } = panZoom;
  const box = camera.to === "start" ? undefined : boxes.get(camera.id);
  const tooSmall = panZoom.fitted && panZoom.fitScale < leastOpeningScale;
  if (!box) {
    const first = view.cards[0]?.box;
    if (!first || panZoom.fitScale >= leastOpeningScale) return panZoom.fit();
    const { scale } = levels[0];
    const x = view.width * scale < panZoom.size.width ? view.width / 2 : topOf(first)[0];
    panZoom.moveTo([x, 0], scale, [panZoom.middle[0], inset]);
  } else if (tooSmall) lookAt(panZoom, box, levels[0].scale);
  else if (panZoom.fitted) return;
  else if (camera.to === "same") panZoom.moveTo(topOf(box), transform.k, transform.apply(topOf(camera.was)));
  else {
    const inSight =
      box.x >= visible.x &&
      box.y >= visible.y &&
      box.x + box.width <= visible.x + visible.width &&
      box.y + box.height <= visible.y + visible.height;
    if (!inSight) lookAt(panZoom, box, transform.k);
  }
}

function rolesOf(view: DependencyView, selected: string | undefined, explanation: ViewExplanation | undefined) {
  const roles = new Map<string, Role>();
  const give = (role: Role, ids: string[] = []) => ids.forEach((id) => roles.set(id, role));
  give("related", explanation?.edges);
  give("producer", explanation?.producerCards);
  give("consumer", explanation?.consumerCards);
  // What holds the selection, or lies inside it, is not dimmed. Outer clusters come first.
  const inside = new Set([selected]);
  for (const { id, parent } of [...view.clusters, ...view.cards]) if (parent && inside.has(parent)) inside.add(id);
  for (const { id, resources } of view.cards)
    if (inside.has(id) || resources.some((resource) => resource.id === selected)) roles.set(id, "related");
  if (selected !== undefined) roles.set(selected, "selected");
  return (id: string): Role => roles.get(id) ?? (explanation ? "unrelated" : "");
}

export function Canvas({ graph, view, explanation, thumbnails }: Props) {
  const { width, height } = view;
  const panZoom = usePanZoom({ width, height, scales: [1 / 256, 2.5], largestFit: 1, step: 1.4 });
  const level = levelAt(panZoom.view.k);
  const boxes = graph.boxes.value;
  const selected = graph.selection.value?.id;
  const rooms = useMemo(() => roomForNames(view.cards), [view]);
  const roleOf = useMemo(() => rolesOf(view, selected, explanation), [view, selected, explanation]);

  const camera = graph.camera.value;
  const aimed = useRef<Camera>(undefined);
  useLayoutEffect(() => {
    if (!camera || camera === aimed.current || !panZoom.measured) return;
    aimed.current = camera;
    aim(panZoom, camera, view, boxes);
  });

  const inSight = ({ id }: { id: string }) => {
    const box = boxes.get(id);
    return box !== undefined && overlap(box, panZoom.visible);
  };

  /** Zooms on the selection, or else on the card nearest to the middle, where there may be nothing. */
  const showLevel = ({ scale }: Level) => {
    const [x, y] = panZoom.view.invert(panZoom.middle);
    const distance = (box: ViewBox) => Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y);
    const nearest = view.cards.map(({ box }) => box).sort((a, b) => distance(a) - distance(b))[0];
    const box = boxes.get(selected ?? "") ?? nearest;
    if (box) lookAt(panZoom, box, scale);
  };

  const card = view.cards.find(({ id, resources }) => id === selected || resources.some((r) => r.id === selected));
  const cluster = view.clusters.find(({ id }) => id === selected);
  const walk = ([across, down]: Point) => {
    const row = card ? [card, ...(level.name === "structure" ? [] : card.resources)] : [];
    const edge = view.edges.find(({ id }) => id === selected);
    let next: string | undefined;
    if (card && down) next = view.cards[view.cards.indexOf(card) + down]?.id;
    else if (card) next = row[row.findIndex(({ id }) => id === selected) + across]?.id;
    else if (edge) next = across + down < 0 ? edge.from : edge.to;
    else next = (view.cards.find(({ box }) => overlap(box, cluster?.box ?? panZoom.visible)) ?? view.cards[0])?.id;
    if (next !== undefined) graph.reveal(next);
  };
  const fold = cluster?.id ?? (card?.kind === "pass" ? undefined : card?.id);
  const around = (cluster ?? card)?.parent;
  const keys: PanZoom["keys"] = {
    ...panZoom.keys,
    ...Object.fromEntries(levels.map((each, index) => [index + 1, () => showLevel(each)])),
    Home: () => graph.reveal(view.cards[0]?.id ?? ""),
    End: () => graph.reveal(view.cards.at(-1)?.id ?? ""),
    Enter: () => fold && graph.toggle(fold),
    Backspace: () => around && graph.toggle(around),
    Escape: () => graph.select(undefined),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = arrows[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step ?? keys[event.key])) return;
    event.preventDefault();
    const [x, y] = panZoom.middle;
    if (!step) keys[event.key]?.();
    else if (event.shiftKey) panZoom.moveTo(panZoom.view.invert([x + step[0] * panStep, y + step[1] * panStep]));
    else walk(step);
  };

  const drawing: Drawing = { graph, panZoom, level, roleOf, thumbnails };
  return (
    <div class="canvas">
      <div
        ref={panZoom.surface}
        class="surface"
        data-level={level.name}
        tabIndex={0}
        role="application"
        aria-label="Dependency graph. Arrow keys select; Enter opens a fold; 1, 2 and 3 choose the detail."
        aria-activedescendant={selected && elementId(selected)}
        onKeyDown={onKeyDown}
        onClick={() => graph.select(undefined)}
      >
        {view.clusters.filter(inSight).map((each) => (
          <Cluster key={each.id} cluster={each} drawing={drawing} />
        ))}
        {view.cards.filter(inSight).map((each) => (
          <Card key={each.id} card={each} room={rooms.get(each.id) ?? 0} drawing={drawing} />
        ))}
        <svg>
          {view.edges.filter(inSight).map((each) => (
            <Edge key={each.id} edge={each} drawing={drawing} />
          ))}
        </svg>
      </div>
      <div class="zooming widget">
        {levels.map((each) => (
          <Tool
            key={each.name}
            icon={each.icon}
            label={each.label}
            pressed={each === level}
            onClick={() => showLevel(each)}
          />
        ))}
        <ZoomTools of={panZoom} />
      </div>
    </div>
  );
}
