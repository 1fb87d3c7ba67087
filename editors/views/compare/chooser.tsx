// Chooses what the trace is compared with: another trace, or itself on another device.
import { useState } from "preact/hooks";
import { useHost, type Comparing, type OtherChoice } from "../client/host";
import { messageOf } from "../client/methods";
import { useQuery } from "../client/query";
import { Empty, Failure, Notice, Spinner } from "../controls/controls";
import "../controls/field.css";
import { Select } from "../controls/select";
import { sentence } from "../controls/wording";

export function Chooser({ comparing }: { comparing: Comparing }) {
  const { replayAllowed } = useHost();
  const query = useQuery("devices/list", {});
  const devices = query.value?.devices.filter(({ fit }) => fit !== "incompatible") ?? [];
  const [path, setPath] = useState("");
  // The best fit is first, and most likely replays side A.
  const [device = devices[1]?.id, setDevice] = useState<string>();
  const [busy, setBusy] = useState(false);
  const [problem = comparing.problem, setProblem] = useState<string>();
  const choose = (choice: OtherChoice) => {
    setBusy(true);
    setProblem(undefined);
    comparing
      .choose(choice)
      .catch((error: unknown) => setProblem(messageOf(error)))
      .finally(() => setBusy(false));
  };
  const typed = path.trim();
  return (
    <Empty icon="git-compare">
      <p>Compare this trace with another, to see what changed in its commands, its output and its time.</p>
      <div class="line">
        {comparing.takesPath && (
          <input
            class="field"
            aria-label="Other trace"
            placeholder="The path of a .vkscope file"
            spellcheck={false}
            onInput={(event) => setPath(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && typed && !busy && choose({ path: typed })}
          />
        )}
        <button
          class="primary"
          disabled={busy || (comparing.takesPath && !typed)}
          onClick={() => choose({ path: typed })}
        >
          {comparing.takesPath ? "Compare" : "Choose a Trace…"}
        </button>
        {busy && <Spinner />}
      </div>
      {problem && <Notice tone="error">{sentence(problem)}</Notice>}
      {devices.length > 1 ? (
        <>
          <p>Or replay it on a second device, to find where the drivers disagree.</p>
          <div class="line">
            <Select
              label="Other device"
              value={device}
              options={devices.map(({ id, name }) => [id, name] as const)}
              onChange={setDevice}
            />
            <button class="primary" disabled={busy} onClick={() => device && choose({ device })}>
              Compare Devices
            </button>
          </div>
        </>
      ) : (
        replayAllowed &&
        query.value && <p>With a second device that can replay it, you could also find where the drivers disagree.</p>
      )}
      <Failure of={query} />
    </Empty>
  );
}
