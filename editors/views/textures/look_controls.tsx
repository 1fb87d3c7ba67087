// Chooses how values become colours: the channels, the range and the exposure.
import type { TextureAspect } from "../../generated/methods";
import { useSession } from "../client/session";
import type { Look, Source } from "./choices";
import { RangeControl } from "./range_control";

const mostStops = 12;

/** In a render target alpha is often not transparency, so it starts off. */
export const channelsIn = ({ channels: all }: TextureAspect, { channels }: Look): string =>
  channels ?? all.filter((each) => each !== "A" || all.length === 1).join("");

function Channels({ all, chosen, onChange }: { all: string[]; chosen: string; onChange: (letters: string) => void }) {
  if (all.length < 2) return null;
  const isOn = (channel: string) => chosen.includes(channel);
  const choose = (channel: string, alone: boolean) => {
    const next = all.filter((each) => (each === channel ? alone || !isOn(each) : !alone && isOn(each)));
    if (next.length > 0) onChange(next.join(""));
  };
  return (
    <div class="toggles" role="group" aria-label="Channels">
      {all.map((channel) => (
        <button
          key={channel}
          class="tool"
          title={`Channel ${channel}. With Shift, it alone.`}
          aria-pressed={isOn(channel)}
          onClick={(event) => choose(channel, event.shiftKey)}
        >
          {channel}
        </button>
      ))}
    </div>
  );
}

interface Props {
  source: Source;
  aspect: TextureAspect;
  look: Look;
  /** The one in use while the user has chosen none. */
  range: number[];
  onChange: (change: Look) => void;
}

export function LookControls({ source, aspect, look, range, onChange }: Props) {
  const session = useSession();
  const { exposure = 0 } = look;
  const fit = () =>
    void session
      .callWithProgress("Reading the values", "textures/statistics", { ...source, bins: 1 })
      .then((statistics) => onChange({ range: statistics.fit }), session.report);
  return (
    <>
      <Channels
        all={aspect.channels}
        chosen={channelsIn(aspect, look)}
        onChange={(channels) => onChange({ channels })}
      />
      <RangeControl
        key={`${source.resource} ${source.aspect}`}
        range={look.range ?? range}
        chosen={look.range !== undefined}
        onChange={(chosen) => onChange({ range: chosen })}
        onFit={fit}
      />
      <div class="line exposure">
        <input
          type="range"
          aria-label="Exposure"
          title="Exposure"
          min={-mostStops}
          max={mostStops}
          step={0.5}
          value={exposure}
          onInput={(event) => onChange({ exposure: event.currentTarget.valueAsNumber })}
        />
        <button class="tool" title="Reset the Exposure" onClick={() => onChange({ exposure: 0 })}>
          {exposure > 0 && "+"}
          {exposure} EV
        </button>
      </div>
    </>
  );
}
