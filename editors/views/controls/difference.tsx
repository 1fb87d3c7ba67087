// What two runs of a trace have made of one image, and of its time: shared by shader edits and by comparison.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { EditPicture, EditTime, ImageLayout } from "../../generated/methods";
import { stepFor, Tiles, type FullSizeRequest } from "../textures/tiles";
import "./difference.css";
import { Mark } from "./figures";
import { ImageViewer, type Pixel } from "./image_viewer";
import { counted, describeImage, humanTime, percentage, pictureUrl } from "./wording";

/** The whole picture is asked for at this size at most; tiles sharpen a larger one. */
export const wholePicture = { width: 1024, height: 1024 };

export const signedTime = (nanoseconds: number): string =>
  `${nanoseconds < 0 ? "−" : "+"}${humanTime(Math.abs(nanoseconds))}`;

export function timeChange({ verdict, changeNs, beforeNs }: Pick<EditTime, "verdict" | "changeNs" | "beforeNs">) {
  const size = Math.abs(changeNs);
  return `${humanTime(size)} ${verdict}${beforeNs > 0 ? ` (${percentage(size / beforeNs)})` : ""}`;
}

export function TimeVerdict({ time }: { time: EditTime }) {
  const { verdict, beforeNs, lowNs, highNs, pairs } = time;
  return (
    <>
      {verdict === "withinNoise" ? "Any change in time is within noise" : timeChange(time)} <Mark basis="measured" />{" "}
      <span class="faint">
        {signedTime(lowNs)} to {signedTime(highNs)} on {humanTime(beforeNs)}, in {counted(pairs, "pair")} of replays
      </span>
    </>
  );
}

export function usePixel() {
  const [pixel, onPixel] = useState<Pixel>();
  const [reveal, setReveal] = useState<Pixel>();
  const goTo = (to: readonly number[]) => {
    onPixel([...to] as Pixel);
    setReveal([...to] as Pixel);
  };
  return { pixel, onPixel, reveal, goTo };
}

interface Props {
  image: ImageLayout;
  /** The side's name. */
  name: string;
  request: FullSizeRequest;
  /** The answer to that request with `wholePicture`. */
  whole?: EditPicture;
  busy: boolean;
  place: ReturnType<typeof usePixel>;
  tools?: ComponentChildren;
}

/** It keeps its zoom and its place from one side to the next. */
export function SideViewer({ image, name, request, whole, busy, place, tools }: Props) {
  const size = { width: image.width, height: image.height };
  const { pixel, onPixel, reveal } = place;
  return (
    <>
      <ImageViewer {...size} {...{ pixel, onPixel, reveal, tools }}>
        {(viewport) =>
          whole && (
            <>
              <img alt={name} src={pictureUrl(whole.picture)} style={viewport.place({ x: 0, y: 0, ...size })} />
              {whole.step > 1 && stepFor(viewport) === 1 && !busy && (
                <Tiles {...request} class="sharp" viewport={viewport} {...size} />
              )}
            </>
          )
        }
      </ImageViewer>
      <div class="line caption faint">
        <span class="label">
          {pixel && `${pixel.join(", ")} · `}
          {request.params.show === "difference"
            ? "Black is unchanged, and white is the largest change"
            : describeImage(image)}
        </span>
      </div>
    </>
  );
}
