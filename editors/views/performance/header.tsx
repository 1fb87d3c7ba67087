// A profile's totals, how it was measured, and how far it can be trusted.
import type { ProfileInfo, TimingMode } from "../../generated/methods";
import { useSession } from "../client/session";
import { Icon, Tool, type Tone } from "../controls/controls";
import { Mark } from "../controls/figures";
import { ProfileProgress, softwareNote } from "../controls/profiling";
import { optionsOf, Select } from "../controls/select";
import { grouped, humanTime, sentence } from "../controls/wording";

const modes: Record<TimingMode, string> = { isolated: "Each Pass Isolated", overlapped: "The Program’s Overlap" };

function Remark({ tone, children }: { tone: Tone; children: string }) {
  return (
    <p class="remark">
      <Icon name={`${tone} tone-${tone}`} />
      {sentence(children)}
    </p>
  );
}

/** Those of one answer, less what the header says already. */
export function Notes({ notes }: { notes: string[] }) {
  const profile = useSession().profile.value?.profile;
  const own = notes.filter((note) => !profile?.missing.includes(note) && !profile?.notes.includes(note));
  if (own.length === 0) return null;
  return (
    <div class="remarks">
      {own.map((note) => (
        <Remark key={note} tone="info">
          {note}
        </Remark>
      ))}
    </div>
  );
}

export function Header({ profile, outdated }: { profile: ProfileInfo; outdated: boolean }) {
  const session = useSession();
  const { gpuTimeNs, vertices, check } = profile;
  const remarks = (tone: Tone, texts: string[]) =>
    texts.map((text) => (
      <Remark key={text} tone={tone}>
        {text}
      </Remark>
    ));
  return (
    <header>
      <div class="line totals">
        <h1 class="line">
          {gpuTimeNs === undefined ? "GPU time is unavailable" : `${humanTime(gpuTimeNs)} of GPU time`}
          {gpuTimeNs !== undefined && <Mark basis="measured" />}
        </h1>
        {vertices !== undefined && (
          <span class="line">
            {grouped(vertices)} vertices <Mark basis="counted" />
          </span>
        )}
        <div class="line mode">
          <Select
            label="Timing Mode"
            value={profile.mode}
            options={optionsOf(modes)}
            onChange={(mode) => session.startProfile({ mode })}
          />
          <Tool icon="refresh" label="Measure Afresh" onClick={() => session.startProfile({ afresh: true })} />
        </div>
      </div>
      <p class="faint label" title={profile.driver}>
        {profile.device} · the median of {profile.repeats} runs{profile.cached && " · from the cache"}
      </p>
      <div class="remarks">
        {outdated && remarks("warning", ["These figures are from before the last edit of a shader."])}
        {profile.software && remarks("info", [softwareNote])}
        {check && remarks(check.addsUp ? "pass" : "warning", [check.message])}
        {remarks("warning", profile.missing)}
        {remarks("info", profile.notes)}
      </div>
      <ProfileProgress />
    </header>
  );
}
