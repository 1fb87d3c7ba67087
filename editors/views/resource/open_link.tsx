// A name that opens its resource or object in the Resource tab.
import type { ComponentChildren } from "preact";
import { useTabs, type Opened } from "../client/tabs";
import { Link } from "../controls/controls";

export function useOpen(): (opened: Opened) => void {
  const tabs = useTabs();
  return (opened) => tabs.open("Resource", { opened });
}

export function OpenLink({ to, children }: { to: Opened; children?: ComponentChildren }) {
  const open = useOpen();
  return <Link onClick={() => open(to)}>{children ?? to.id}</Link>;
}
