// Stands where a replayed picture or a device would be, in a workspace that is not trusted.
import { useHost } from "../client/host";
import { Empty, Link, Notice } from "./controls";

export function WhyRestricted() {
  const { manageTrust } = useHost();
  return (
    <p>
      A replay runs the trace’s shaders on your driver, so it is off until you trust this workspace.{" "}
      {manageTrust && <Link onClick={() => manageTrust()}>Manage Workspace Trust</Link>}
    </p>
  );
}

/** In place of a whole view. */
export const Restricted = () => (
  <Empty icon="workspace-untrusted">
    <WhyRestricted />
  </Empty>
);

/** Beside what is of use without a replay. It shows nothing while one is allowed. */
export function RestrictedNotice() {
  if (useHost().replayAllowed) return null;
  return (
    <Notice tone="info">
      <WhyRestricted />
    </Notice>
  );
}
