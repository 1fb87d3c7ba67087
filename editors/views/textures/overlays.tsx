// Chooses an overlay of the selected draw, and says what its colours mean.
import type { Overlay, OverlayTile } from "../../generated/methods";
import { Select } from "../controls/select";
import { counted } from "../controls/wording";

type Key = [colour: string, meaning: string];

const tested = { passed: ["#30e070", "passed"] as Key, failed: ["#e02030", "failed"] as Key };
/** The colours are those that `overlays/tile` paints. */
const overlays: Record<Overlay, { name: string; passed: Key; failed?: Key }> = {
  touched: { name: "Touched by This Draw", passed: ["#ff9020", "touched"], failed: ["#3060e0", "hidden by a test"] },
  wireframe: { name: "Wireframe", passed: ["#e0ff20", "on edges"] },
  depthTest: { name: "Depth Test", ...tested },
  stencilTest: { name: "Stencil Test", ...tested },
};

export function OverlayChoice({ value, onChange }: { value?: Overlay; onChange: (overlay?: Overlay) => void }) {
  return (
    <Select
      label="Overlay"
      value={value ?? ""}
      options={[
        ["", "No Overlay"],
        ...(Object.keys(overlays) as Overlay[]).map((each) => [each, overlays[each].name] as const),
      ]}
      onChange={(overlay) => onChange(overlay || undefined)}
    />
  );
}

export const Swatch = ({ colour }: { colour: string }) => <span class="swatch-of" style={{ background: colour }} />;

export function OverlayLegend({ overlay, of }: { overlay: Overlay; of: OverlayTile }) {
  const entry = (key: Key | undefined, count: number) =>
    key && (
      <span class="line">
        <Swatch colour={key[0]} /> {counted(count, "pixel")} {key[1]}
      </span>
    );
  return (
    <>
      {entry(overlays[overlay].passed, of.passed)}
      {entry(overlays[overlay].failed, of.failed)}
      {of.notes.map((note) => (
        <span key={note} class="faint">
          {note}
        </span>
      ))}
    </>
  );
}
