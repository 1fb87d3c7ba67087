// Starts a profile, and shows how the one that is under way goes, whichever client began it.
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Link, Notice } from "./controls";
import "./profiling.css";
import { WhyRestricted } from "./restricted";
import { sentence } from "./wording";

/** Shows nothing once a run has ended well. */
export function ProfileProgress() {
  const session = useSession();
  const { replayAllowed } = useHost();
  const status = session.profile.value;
  const again = (text: string) => replayAllowed && <Link onClick={() => session.startProfile()}>{text}</Link>;
  if (status?.state === "failed")
    return (
      <Notice tone="error">
        {sentence(status.message ?? "Profiling failed")} {again("Try again")}
      </Notice>
    );
  if (status?.state === "cancelled")
    return (
      <Notice tone="info">
        Profiling was cancelled. {status.profile && <>What it had measured is kept. {again("Go on")}</>}
      </Notice>
    );
  if (status?.state !== "running") return null;
  return (
    <div class="profile-progress line">
      <progress aria-label="Profiling" max={100} value={status.percentage ?? 0} />
      <span class="label faint">{sentence(status.message ?? "Profiling").replace(/\.$/, "…")}</span>
      <Link onClick={() => session.cancelProfile()}>Cancel</Link>
    </div>
  );
}

/** Gives the reason in the button's place when nothing can be profiled. */
export function ProfileButton() {
  const session = useSession();
  const { replayAllowed } = useHost();
  const devices = useQuery("devices/list", {});
  if (!replayAllowed) return <WhyRestricted />;
  if (devices.value?.total === 0)
    return (
      <p>
        Profiling needs a Vulkan device, and there is none. <Link onClick={devices.retry}>Check again</Link>
      </p>
    );
  if (session.profile.value?.state === "running") return null;
  return (
    <button class="primary" onClick={() => session.startProfile()}>
      Profile
    </button>
  );
}

export const softwareNote = "This is a software device: its times do not predict a GPU’s.";
