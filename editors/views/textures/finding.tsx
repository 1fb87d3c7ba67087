// Finds a pixel by its typed coordinates, or as the next that holds a NaN or an infinity.
import { useState } from "preact/hooks";
import type { ImageLayout, TextureStatistics } from "../../generated/methods";
import { useSession } from "../client/session";
import { Tool } from "../controls/controls";
import type { Pixel } from "../controls/image_viewer";
import { grouped } from "../controls/wording";
import { FirstNanLink } from "../debugger/first_nan";
import type { Source } from "./choices";
import { Swatch } from "./overlays";

/** A fraction, as gl_FragCoord has, lies inside its pixel. */
const number = String.raw`([-+]?\d+(?:\.\d*)?)`;
const pair = new RegExp(
  String.raw`^[\s([{]*(?:x\s*[=:]\s*)?${number}\s*[\s,;x×]\s*(?:y\s*[=:]\s*)?${number}[\s)\]}]*$`,
  "i",
);

/** Gives the pixel, or what is wrong. */
function pixelIn(text: string, { width, height }: ImageLayout): Pixel | string {
  const found = pair.exec(text);
  if (!found) return `“${text.trim()}” is not a pixel such as 12, 40.`;
  const [x, y] = found.slice(1).map((each) => Math.floor(Number(each))) as Pixel;
  if (x >= 0 && y >= 0 && x < width && y < height) return [x, y];
  return `${x}, ${y} is outside the image, whose pixels run from 0, 0 to ${width - 1}, ${height - 1}.`;
}

export function GoToPixel({ size, onPixel }: { size: ImageLayout; onPixel: (pixel: Pixel) => void }) {
  const [problem, setProblem] = useState<string>();
  const go = (text: string) => {
    const found = pixelIn(text, size);
    if (typeof found === "string") setProblem(found);
    else onPixel(found);
  };
  return (
    <>
      <input
        class="field go-to"
        aria-label="Go to Pixel"
        title="Go to Pixel"
        placeholder="x, y"
        spellcheck={false}
        aria-invalid={problem !== undefined}
        onInput={() => setProblem(undefined)}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.value && go(event.currentTarget.value)}
      />
      {problem && (
        <span class="line tone-error" role="alert">
          {problem}
        </span>
      )}
    </>
  );
}

interface NonFiniteProps {
  source: Source;
  statistics: TextureStatistics;
  after?: Pixel;
  onPixel: (pixel: Pixel) => void;
}

/** Shows nothing while every value is finite. The colours are those that `textures/tile` marks with. */
export function NonFinite({ source, statistics, after, onPixel }: NonFiniteProps) {
  const session = useSession();
  const sum = (what: "nans" | "infinities") => statistics.channels.reduce((total, each) => total + each[what], 0);
  const [nans, infinities] = [sum("nans"), sum("infinities")];
  if (nans + infinities === 0) return null;
  const jump = (backwards: boolean) =>
    void session
      .callWithProgress("Searching", "textures/find", { ...source, after, backwards })
      .then(({ pixel }) => pixel && onPixel(pixel as Pixel), session.report);
  return (
    <span class="line">
      {nans > 0 && (
        <>
          <Swatch colour="#ff00ff" /> <span>{grouped(nans)} NaN</span>
        </>
      )}
      {infinities > 0 && (
        <>
          <Swatch colour="linear-gradient(90deg, #ffff00 50%, #00ffff 0)" /> <span>{grouped(infinities)} infinite</span>
        </>
      )}
      <Tool icon="arrow-up" label="Previous NaN or Infinity" onClick={() => jump(true)} />
      <Tool icon="arrow-down" label="Next NaN or Infinity" onClick={() => jump(false)} />
      <FirstNanLink infinities={nans === 0} />
    </span>
  );
}
