// The small parts that every view is made of.
import type { ComponentChildren } from "preact";
import type { Node } from "../../generated/methods";
import type { Query } from "../client/query";
import { useSession } from "../client/session";
import { useTabs, type Tab, type Target } from "../client/tabs";
import { kindIcons, sentence } from "./wording";

export const Icon = ({ name }: { name: string }) => <i class={`codicon codicon-${name}`} aria-hidden="true" />;

export const Spinner = () => <Icon name="loading codicon-modifier-spin" />;

export const Chevron = ({ open }: { open: boolean }) => <Icon name={open ? "chevron-down" : "chevron-right"} />;

export const NodeIcon = ({ node }: { node: Node }) => <Icon name={`${kindIcons[node.kind]} kind-${node.kind}`} />;

interface ToolProps {
  icon: string;
  label: string;
  onClick: () => void;
  /** Makes it a toggle. */
  pressed?: boolean;
  disabled?: boolean;
}

export function Tool({ icon, label, onClick, pressed, disabled }: ToolProps) {
  return (
    <button class="tool" title={label} aria-label={label} aria-pressed={pressed} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Link({ onClick, children }: { onClick: () => void; children: ComponentChildren }) {
  return (
    <button class="link" onClick={onClick}>
      {children}
    </button>
  );
}

export function NodeLink({ path, label = path }: { path: string; label?: string }) {
  const session = useSession();
  return <Link onClick={() => session.goTo(path)}>{label}</Link>;
}

/** A link in a table's row. Tab passes it by, since the keyboard walks the rows. */
export function RowLink({
  title,
  onClick,
  children,
}: {
  title?: string;
  onClick: () => void;
  children: ComponentChildren;
}) {
  return (
    <button class="link label" tabIndex={-1} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

export function RowNodeLink({ path, label }: { path: string; label: string }) {
  const session = useSession();
  return (
    <RowLink title={`${label}\n${path}`} onClick={() => session.goTo(path)}>
      {label}
    </RowLink>
  );
}

/** A table cell's text, whole in its tooltip where the cell cuts it short. */
export const Text = ({ children, faint }: { children?: string; faint?: boolean }) => (
  <span class={faint ? "label faint" : "label"} title={children}>
    {children}
  </span>
);

/** Selects the node and shows it, from a view that a move alone would not leave. */
export function CommandLink({ path, label }: { path: string; label: string }) {
  const session = useSession();
  const tabs = useTabs();
  const show = () => {
    session.goTo(path);
    tabs.open("Attachments");
  };
  return <Link onClick={show}>{label}</Link>;
}

/** Opens another view: at a target, or as it was left. */
export function RevealLink({ tab, target }: { tab: Tab; target?: Target }) {
  const tabs = useTabs();
  if (!tabs.has(tab)) return null;
  return <Link onClick={() => tabs.open(tab, target)}>{target ? `Reveal in ${tab}` : `Show ${tab}`}</Link>;
}

export type Tone = "error" | "warning" | "info" | "pass";

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class="notice" role={tone === "error" ? "alert" : "status"}>
      <Icon name={`${tone} tone-${tone}`} />
      <div>{children}</div>
    </div>
  );
}

export function Notices({ tone, of = [] }: { tone: Tone; of?: readonly string[] }) {
  return of.map((text) => (
    <Notice key={text} tone={tone}>
      {text}
    </Notice>
  ));
}

/** Shows nothing unless the query has failed. */
export function Failure({ of }: { of: { error?: string; retry: () => void } }) {
  if (of.error === undefined) return null;
  return (
    <Notice tone="error">
      {sentence(of.error)} <Link onClick={of.retry}>Try again</Link>
    </Notice>
  );
}

/** Stands in for a query that has no value. */
export const Pending = ({ of }: { of: Query<unknown> }) => (of.busy ? <Spinner /> : <Failure of={of} />);

export function Empty({ icon, children }: { icon: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      {children}
    </div>
  );
}

/** An empty view that says what it is waiting for. */
export const Waiting = ({ children }: { children: ComponentChildren }) => (
  <Empty icon="loading codicon-modifier-spin">{children}</Empty>
);
