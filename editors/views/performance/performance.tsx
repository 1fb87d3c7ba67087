// The Performance tab: the profile's state, and one section at a time.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useHost } from "../client/host";
import { useSession } from "../client/session";
import type { Section, Target, ViewProps } from "../client/tabs";
import { Empty } from "../controls/controls";
import { ProfileButton, ProfileProgress } from "../controls/profiling";
import { Sections } from "../controls/sections";
import { Header } from "./header";
import "./performance.css";
import { sections } from "./sections";

/**
 * After an edit of a shader the backend profiles again. The last profile stays meanwhile, and the sections' `key` stays
 * for good, so that the user keeps their place.
 */
function useProfile() {
  const session = useSession();
  const status = session.profile.value;
  const [measurement, revision] = [session.measurement.value, session.edits.revision.value];
  const last = useRef({ profile: status?.profile, measurement, revision, key: measurement });
  const edited = last.current.revision !== revision && last.current.profile !== undefined;
  if (status?.profile && measurement !== last.current.measurement)
    last.current = { profile: status.profile, measurement, revision, key: edited ? last.current.key : measurement };
  else if (!status?.profile && !edited) last.current = { profile: undefined, measurement, revision, key: measurement };
  const outdated = edited && !status?.profile;
  return { profile: status?.profile ?? last.current.profile, outdated, key: last.current.key };
}

export function PerformanceView({ target, active }: ViewProps) {
  const { replayAllowed } = useHost();
  const [section, setSection] = useState<Section>(target?.section ?? "Timeline");
  const [targets, setTargets] = useState<Partial<Record<Section, Target>>>({ [section]: target });
  useLayoutEffect(() => {
    const wanted = target?.section ?? section;
    if (!target) return;
    setSection(wanted);
    setTargets((known) => ({ ...known, [wanted]: target }));
  }, [target]);

  const { profile, outdated, key } = useProfile();
  if (!profile || !replayAllowed)
    return (
      <div class="performance">
        <Empty icon="pulse">
          <p>A profile replays the trace several times, and tells where its GPU time goes.</p>
          <ProfileProgress />
          <ProfileButton />
        </Empty>
      </div>
    );

  return (
    <div class="performance">
      <Header profile={profile} outdated={outdated} />
      <Sections {...{ sections, active }} chosen={section} onChoose={setSection}>
        {(name, shown) => {
          const { View } = sections[name];
          return <View key={key} target={targets[name]} active={shown} />;
        }}
      </Sections>
    </div>
  );
}
