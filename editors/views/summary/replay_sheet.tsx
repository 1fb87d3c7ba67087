// Chooses the device that replays, warns when it is not the capture's own kind, and checks the replay on it.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Device } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Link, Notice, Spinner } from "../controls/controls";
import { RestrictedNotice } from "../controls/restricted";
import { Select } from "../controls/select";
import { VerdictNotice } from "./verdict";

function FitWarning({ device }: { device: Device }) {
  if (device.fit === "exact") return null;
  const unable = device.fit === "incompatible";
  return (
    <Notice tone={unable ? "error" : "warning"}>
      {unable
        ? "This device lacks what the trace needs. Choose another, or open the trace on a machine that has one."
        : "This device can replay the trace, but its results may differ."}
      <ul>
        {device.reasons.map((reason) => (
          <li key={reason}>It {reason}.</li>
        ))}
      </ul>
    </Notice>
  );
}

export function ReplaySheet() {
  const session = useSession();
  const query = useQuery("devices/list", {});
  const [started, setStarted] = useState(false);
  const replay = useQuery("replay/verify", started ? {} : undefined, { progress: "Checking the replay" });
  const devices = query.value?.devices ?? [];
  // A client may have chosen by an id or a part of a name. Otherwise the best fit, which is first, replays.
  const wanted = (session.device.value ?? "").trim().toLowerCase();
  const device =
    devices.find(({ id }) => id.toLowerCase() === wanted) ??
    devices.find(({ name }) => name.toLowerCase().includes(wanted));

  const verification = session.verification.value;
  useLayoutEffect(() => setStarted(false), [wanted]);
  const [thenProfile, setThenProfile] = useState(false);
  useEffect(() => {
    if (thenProfile && replay.value) session.startProfile();
  }, [replay.value]);
  const pick = (id: string) => void session.call("replay/useDevice", { device: id }).catch(session.report);

  return (
    <section aria-label="Replay">
      <h2>Replay</h2>
      <RestrictedNotice />
      {query.busy && <Spinner />}
      <Failure of={query} />
      {query.value?.total === 0 && (
        <Notice tone="warning">
          There is no Vulkan device, so attachments cannot be shown. Install a Vulkan driver, then{" "}
          <Link onClick={query.retry}>look again</Link>.
        </Notice>
      )}
      {devices.length > 0 && (
        <div class="line">
          <Select
            label="Device"
            value={device?.id ?? ""}
            options={[
              ...(device ? [] : [["", `No device is called “${wanted}”; choose one`, true] as const]),
              ...devices.map(({ id, name, fit }) => [id, `${name} · ${fit}`] as const),
            ]}
            onChange={pick}
          />
          <button class="primary" disabled={replay.busy} onClick={() => (started ? replay.retry() : setStarted(true))}>
            Replay
          </button>
          {replay.busy && <Spinner />}
        </div>
      )}
      {devices.length > 0 && (
        <label class="line option">
          <input type="checkbox" checked={thenProfile} onChange={() => setThenProfile(!thenProfile)} />
          Profile after replay
        </label>
      )}
      {device && <FitWarning device={device} />}
      <Failure of={replay} />
      {verification && !replay.busy && <VerdictNotice verification={verification} />}
    </section>
  );
}
