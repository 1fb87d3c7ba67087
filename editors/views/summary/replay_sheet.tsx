// Chooses the device that replays, warns when it is not the capture's own kind, and checks the replay on it.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Device } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Link, Notice, Spinner } from "../controls/controls";
import { WhyRestricted } from "../controls/restricted";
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
  const { replayAllowed } = useHost();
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
      {!replayAllowed && (
        <Notice tone="info">
          <WhyRestricted />
        </Notice>
      )}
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
          <select aria-label="Device" value={device?.id ?? ""} onChange={(event) => pick(event.currentTarget.value)}>
            {!device && (
              <option value="" disabled>
                No device is called “{wanted}”; choose one
              </option>
            )}
            {devices.map(({ id, name, fit }) => (
              <option key={id} value={id}>
                {name} · {fit}
              </option>
            ))}
          </select>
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
