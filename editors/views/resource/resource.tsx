// The Resource tab: whatever was opened last, in the viewer of its kind, above its uses.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Inspected } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { Opened, ViewProps } from "../client/tabs";
import { Icon, Notice, RevealLink, Tool } from "../controls/controls";
import { sentence } from "../controls/wording";
import { Catalogue } from "./catalogue";
import { KeptContext, keptFor } from "./kept";
import { kinds } from "./kinds";
import "./resource.css";
import { Uses } from "./uses";
import { viewers } from "./viewers";

/** The history begins with nothing open, which shows the list of everything. */
function useHistory() {
  const [{ all, index }, set] = useState<{ all: (Opened | undefined)[]; index: number }>({
    all: [undefined],
    index: 0,
  });
  return {
    opened: all[index],
    open: (opened: Opened | undefined) =>
      set((now) => {
        const again = JSON.stringify(now.all[now.index]) === JSON.stringify(opened);
        const kept = now.all.slice(0, again ? now.index : now.index + 1);
        return { all: [...kept, opened && { ...opened }], index: kept.length };
      }),
    canMove: (by: number) => index + by >= 0 && index + by < all.length,
    move: (by: number) => set({ all, index: index + by }),
  };
}

function Shown({ opened, about, at }: { opened: Opened; about?: Inspected; at?: string }) {
  const kind = opened.kind ?? about?.kind;
  const Viewer = kind && viewers[kind];
  // A view or a slot names a part, unless the link names another.
  const whole = useMemo(() => {
    const { mip, layer, slice, aspect, format, offset, size } = about ?? {};
    return { mip, layer, slice, aspect, format, offset, size, ...opened };
  }, [opened, JSON.stringify(about)]);
  return (
    <>
      <div class="viewer" data-opened={about?.id ?? kind}>
        <KeptContext.Provider value={keptFor(opened)}>
          {Viewer && <Viewer opened={whole} id={about?.id ?? ""} name={about?.name ?? ""} at={at} />}
        </KeptContext.Provider>
      </div>
      {about && <Uses id={about.id} at={at} hasContents={["image", "buffer", "structure"].includes(about.kind)} />}
    </>
  );
}

export function ResourceView({ target, active }: ViewProps) {
  const { opened, open, canMove, move } = useHistory();
  const [typed, setTyped] = useState("");
  const list = useRef<HTMLDivElement>(null);
  const show = (next: Opened | undefined) => {
    setTyped("");
    open(next);
  };
  useLayoutEffect(() => {
    const asked = target?.opened ?? (target?.resourceId ? { id: target.resourceId } : undefined);
    if (asked) show(asked);
  }, [target]);

  // Behind another tab it stays as it was. A pipeline is no moment of the trace.
  const node = useSession().position.value?.node;
  const moment = useRef<string | undefined>(undefined);
  if (active && node?.kind !== "pipeline" && node?.kind !== "shader") moment.current = node?.path;
  const at = moment.current;

  const query = useQuery("resource/describe", opened?.id ? { resource: opened.id, at } : undefined);
  // The last thing stays until the next is known.
  const known = useRef<{ opened?: Opened; about?: Inspected; at?: string }>({});
  if (!query.busy) known.current = query.error ? {} : { opened, about: query.value, at };
  const shown = known.current;
  const kind = shown.opened?.kind ?? shown.about?.kind;
  const listing = typed !== "" || !opened || query.error !== undefined;
  const inMemory = shown.about && (kind === "image" || kind === "buffer") && { resourceId: shown.about.id };

  return (
    <div class="resource-view">
      <header class="line">
        <Tool icon="chevron-left" label="Previous Resource" disabled={!canMove(-1)} onClick={() => move(-1)} />
        <Tool icon="chevron-right" label="Next Resource" disabled={!canMove(1)} onClick={() => move(1)} />
        <Tool icon="list-unordered" label="List All Resources" disabled={!opened} onClick={() => show(undefined)} />
        <div class="line about">
          {kind && !listing && (
            <>
              <Icon name={kinds[kind].icon} />
              <h2 class="label">{shown.about?.name ?? kinds[kind].word}</h2>
              <span class="label faint">
                {[shown.about?.id !== shown.about?.name && shown.about?.id, shown.about?.detail]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
            </>
          )}
        </div>
        {inMemory && !listing && (
          <span class="line elsewhere">
            <RevealLink tab="Dependencies" target={inMemory} />
            <RevealLink tab="Memory" target={inMemory} />
          </span>
        )}
        <div class="filter-bar">
          <input
            aria-label="Open by name"
            placeholder="Open by name, id or slot"
            spellcheck={false}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key === "Escape") setTyped("");
              if (event.key === "ArrowDown") list.current?.focus();
              if (event.key === "Enter" && event.currentTarget.value.trim()) show({ id: event.currentTarget.value });
            }}
          />
        </div>
      </header>
      {query.error !== undefined && !typed && <Notice tone="error">{sentence(query.error)}</Notice>}
      {listing && <Catalogue filter={typed || (opened?.id ?? "")} element={list} onOpen={(id) => show({ id })} />}
      <div class="shown" hidden={listing}>
        {shown.opened && <Shown opened={shown.opened} about={shown.about} at={shown.at} />}
      </div>
    </div>
  );
}
