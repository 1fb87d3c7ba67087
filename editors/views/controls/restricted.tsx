// Stands where a replayed picture or a device would be, in a workspace that is not trusted.
import { useHost } from "../client/host";
import { Link } from "./controls";

export function WhyRestricted() {
  const { manageTrust } = useHost();
  return (
    <p>
      A replay runs the trace’s shaders on your driver, so it is off until you trust this workspace.{" "}
      {manageTrust && <Link onClick={() => manageTrust()}>Manage Workspace Trust</Link>}
    </p>
  );
}
