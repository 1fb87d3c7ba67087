// What the memory view's three tables share: their props, their words and their first columns.
import type { RefObject } from "preact";
import type { MemoryKind, MemoryOrder, ResourceType } from "../../generated/methods";
import type { Params } from "../client/methods";
import { useSession } from "../client/session";
import { Link, RevealLink, RowLink } from "../controls/controls";
import type { Sort } from "../controls/table";
import { ResourceInsights } from "../insights/button";
import { OpenLink } from "../resource/open_link";

export type Narrowing = Omit<Params<"memory/allocations">, "trace" | "offset" | "limit" | "largest">;
export type Mode = "Resources" | "Allocations" | "Lifetimes";

export interface TableProps {
  element: RefObject<HTMLDivElement | null>;
  narrowing: Narrowing;
  sort: Sort<MemoryOrder>;
  onSort: (sort: Sort<MemoryOrder>) => void;
  /** Turns to a table, with this filter alone. The label names it. */
  show: (mode: Mode, narrowing: Narrowing, label: string) => void;
}

export interface Named {
  id: string;
  name: string;
  type: ResourceType;
  node?: string;
}

export const kindWords: Record<MemoryKind, string> = {
  deviceLocal: "Device-local",
  hostVisible: "Host-visible",
  transient: "Transient",
  swapchain: "Swapchain",
  other: "Other",
};

export const percent = (part: number, whole: number): string => `${(100 * part) / whole}%`;

/** A resource leads to its last pass; one that has none, to its place in its allocation. */
export function useOpen(show: TableProps["show"]) {
  const session = useSession();
  return ({ id, name, node }: Named) => (node ? session.goTo(node) : show("Allocations", { resource: id }, name));
}

export function Name({ of, open }: { of: Named; open: (resource: Named) => void }) {
  return (
    <>
      <span class={`dot ${of.type}`} />
      <RowLink title={`${of.name} (${of.id})`} onClick={() => open(of)}>
        {of.name}
      </RowLink>
      <ResourceInsights id={of.id} label={of.name} inRow />
    </>
  );
}

export function Elsewhere({ of, modes, show }: { of: Named; modes: Mode[]; show: TableProps["show"] }) {
  return (
    <>
      {modes.map((mode) => (
        <Link key={mode} onClick={() => show(mode, { resource: of.id }, of.name)}>
          Show in {mode}
        </Link>
      ))}
      <OpenLink to={{ id: of.id }}>Open in Viewer</OpenLink>
      <RevealLink tab="Dependencies" target={{ resourceId: of.id }} />
      <ResourceInsights id={of.id} label={of.name} />
    </>
  );
}
