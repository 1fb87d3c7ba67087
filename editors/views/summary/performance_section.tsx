// The Summary's way into a profile, and its totals once there is one.
import { useHost } from "../client/host";
import { useSession } from "../client/session";
import { RevealLink } from "../controls/controls";
import { Mark, type Basis } from "../controls/figures";
import { ProfileButton, ProfileProgress, softwareNote } from "../controls/profiling";
import { grouped, humanTime, sentence } from "../controls/wording";

export function PerformanceSection() {
  const { replayAllowed } = useHost();
  const profile = useSession().profile.value?.profile;
  const row = (title: string, basis: Basis, value: number | undefined, words: (value: number) => string) => (
    <tr>
      <th scope="row">
        {title} {value !== undefined && <Mark basis={basis} />}
      </th>
      <td>{value === undefined ? "unavailable" : words(value)}</td>
    </tr>
  );
  // The Replay section says why nothing can be measured.
  if (!profile && !replayAllowed) return null;
  return (
    <section class="totals" aria-label="Performance">
      <h2>Performance</h2>
      {profile && (
        <table>
          <tbody>
            {row("GPU time", "measured", profile.gpuTimeNs, humanTime)}
            {row("Vertices", "counted", profile.vertices, grouped)}
          </tbody>
        </table>
      )}
      {profile &&
        [...(profile.software ? [softwareNote] : []), ...profile.missing].map((note) => (
          <p key={note} class="faint">
            {sentence(note)}
          </p>
        ))}
      <ProfileProgress />
      {profile ? <RevealLink tab="Performance" /> : <ProfileButton />}
    </section>
  );
}
