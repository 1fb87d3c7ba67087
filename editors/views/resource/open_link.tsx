// A name that opens its resource or object in the Resource tab.
import type { ComponentChildren } from "preact";
import type { Params } from "../client/methods";
import { useTabs, type Opened } from "../client/tabs";
import { Link, Tool } from "../controls/controls";

export function useOpen(): (opened: Opened) => void {
  const tabs = useTabs();
  return (opened) => tabs.open("Resource", { opened });
}

/** Stands beside a name that leads elsewhere. */
export function OpenTool({ id }: { id: string }) {
  const open = useOpen();
  return <Tool icon="inspect" label="Open in Viewer" onClick={() => open({ id })} />;
}

export function OpenLink({ to, children }: { to: Opened; children?: ComponentChildren }) {
  const open = useOpen();
  return <Link onClick={() => open(to)}>{children ?? to.id}</Link>;
}

export function DebugLink({ of, label = "Debug" }: { of: Params<"shader/debug">; label?: string }) {
  return <OpenLink to={{ id: "", kind: "debugger", debug: of }}>{label}</OpenLink>;
}
