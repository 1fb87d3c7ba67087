// One step across the neighbours of an invocation: which of them ran it, and a value as a picture.
import { useId, useMemo, useState } from "preact/hooks";
import type { ShaderChoice, ShaderStep, ShaderThread, ShaderThreads } from "../../generated/methods";
import { useHeld } from "../client/held";
import { useQuery } from "../client/query";
import { Failure, Notices, Spinner, Tool } from "../controls/controls";
import { ImageViewer, type Pixel } from "../controls/image_viewer";
import { numbered, Select } from "../controls/select";
import { grouped, sentence } from "../controls/wording";
import { useKept } from "../resource/kept";
import { RangeControl } from "../textures/range_control";
import { spell, type Watched } from "./steps";

/** Which of a thread's numbers are red, green and blue. One alone is grey. */
function componentsOf(count: number): { title: string; indices: number[]; apart?: boolean }[] {
  const nameOf = (index: number) => (count <= 4 ? "xyzw".charAt(index) : `Number ${index}`);
  const alone = Array.from({ length: count }, (_, index) => ({ title: nameOf(index), indices: [index] }));
  if (count < 2 || count > 4) return alone;
  const indices = [0, 1, 2].slice(0, count);
  const names = indices.map(nameOf).join("");
  return [{ title: `${names} as colour`, indices }, { title: `${names}, each fitted`, indices, apart: true }, ...alone];
}

const shownOf = ({ numbers }: ShaderThread, indices: number[]) =>
  numbers ? indices.map((index) => Number(numbers[index])) : [];

/** Unless it must fit, values that could be a colour are shown as that. */
function rangeOf(values: number[], mustFit: boolean): number[] {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...finite), Math.max(...finite)];
  if (!finite.length || (low >= 0 && high <= 1 && !(mustFit && low < high))) return [0, 1];
  return low < high ? [low, high] : [Math.min(low, 0), Math.max(high, 0)];
}

function kindOf(thread: ShaderThread, values: number[]) {
  if (!thread.ran) return "skipped";
  if (values.some(Number.isNaN)) return "nan";
  if (values.includes(Infinity)) return "infinite";
  return values.includes(-Infinity) ? "minus-infinite" : "ran";
}

/** Each value has a range of its own. */
function colourOf(values: number[], ranges: number[][]): string {
  const levels = values.map((value, index) => {
    const [black = 0, white = 1] = ranges[index] ?? [];
    return Math.round(255 * Math.min(1, Math.max(0, (value - black) / (white - black))));
  });
  const [red, green = red, blue = levels.length === 1 ? red : 0] = levels;
  return `rgb(${red} ${green} ${blue})`;
}

interface PictureProps {
  of: ShaderThreads;
  variable?: string;
  onSwitch: (choice: ShaderChoice) => void;
}

function Picture({ of, variable, onSwitch }: PictureProps) {
  const { width, height, threads } = of;
  const hatch = useId();
  const [pointed, setPointed] = useState<{ of: ShaderThreads; pixel?: Pixel }>();
  const [kept, setKept] = useKept<{ type?: string; component?: number; range?: number[] }>("look", {});
  const look = kept.type === of.type ? kept : { type: of.type };
  const components = componentsOf(threads.find(({ numbers }) => numbers)?.numbers?.length ?? 0);
  const { indices = [], apart } = components[look.component ?? 0] ?? {};
  const values = threads.map((thread) => shownOf(thread, indices));
  const kinds = threads.map((thread, index) => kindOf(thread, values[index] ?? []));
  const range = look.range ?? rangeOf(values.flat(), false);
  const ranges = indices.map((_, at) =>
    apart
      ? rangeOf(
          values.map((each) => each[at] ?? NaN),
          true,
        )
      : range,
  );
  const cells = useMemo(
    () =>
      threads.map(({ x, y }, index) => {
        const isColour = kinds[index] === "ran" && indices.length > 0;
        const fill = isColour ? colourOf(values[index] ?? [], ranges) : undefined;
        return (
          <rect
            key={`${x} ${y}`}
            {...{ x, y }}
            width={1}
            height={1}
            class={kinds[index]}
            style={{ fill: kinds[index] === "skipped" ? `url(#${hatch})` : fill }}
          />
        );
      }),
    [of, indices.join(), ranges.join()],
  );
  const current = threads[of.current];
  const pixel = (pointed?.of === of ? pointed.pixel : undefined) ?? (current && ([current.x, current.y] as Pixel));
  const threadAt = (at?: Pixel) => threads.find(({ x, y }) => x === at?.[0] && y === at[1]);
  const under = threadAt(pixel);
  const key = (kind: (typeof kinds)[number], words: string) =>
    kinds.includes(kind) && (
      <span class="line">
        {(kind !== "ran" || !indices.length) && <span class={`swatch ${kind}`} />}
        {grouped(kinds.filter((each) => (kind === "ran" ? each !== "skipped" : each === kind)).length)} {words}
      </span>
    );
  return (
    <>
      {indices.length > 0 && (
        <div class="line look">
          {components.length > 1 && (
            <Select
              label="Components"
              value={look.component ?? 0}
              options={numbered(components.map(({ title }) => title))}
              onChange={(component) => setKept({ ...look, component })}
            />
          )}
          {!apart && (
            <RangeControl
              range={range}
              chosen={!!look.range}
              onChange={(next) => setKept({ ...look, range: next })}
              onFit={() => setKept({ ...look, range: rangeOf(values.flat(), true) })}
            />
          )}
        </div>
      )}
      <ImageViewer
        {...{ width, height, pixel }}
        onPixel={(next) => setPointed({ of, pixel: next })}
        onPick={(at) => {
          const choice = threadAt(at)?.choice;
          if (choice) onSwitch(choice);
        }}
        tools={
          <span class="line legend faint">
            {key("ran", "ran")}
            {key("skipped", "did not run")}
            {key("nan", "NaN")}
            {key("infinite", "+∞")}
            {key("minus-infinite", "−∞")}
          </span>
        }
      >
        {({ place }) => (
          <>
            <svg viewBox={`0 0 ${width} ${height}`} style={place({ x: 0, y: 0, width, height })} aria-hidden="true">
              <pattern id={hatch} width={1} height={1} patternUnits="userSpaceOnUse">
                <path class="ground" d="M0 0h1v1H0z" />
                <path d="M-.5 .5l1-1M0 1l1-1M.5 1.5l1-1" />
              </pattern>
              {cells}
            </svg>
            {current && <div class="current" style={place({ x: current.x, y: current.y, width: 1, height: 1 })} />}
          </>
        )}
      </ImageViewer>
      <div class="reading step-values" role="status" aria-label="Thread">
        <span class="faint">{under ? `${under.title}: ` : "No invocation"}</span>
        {under?.numbers
          ? `${variable ?? ""} = ${spell(under.numbers.length > 1 ? under.numbers : under.numbers[0])}`
          : under && (under.ran ? "ran this step" : "did not run this step")}
      </div>
    </>
  );
}

interface Props {
  choice: ShaderChoice;
  step: ShaderStep;
  watched: Watched;
  hasWindow: boolean;
  onSwitch: (choice: ShaderChoice) => void;
  onClose: () => void;
}

export function Threads({ choice, step, watched, hasWindow, onSwitch, onClose }: Props) {
  const [side, setSide] = useKept("side", 16);
  const query = useQuery("shader/threads", { choice, step: step.index, ...watched, side }, { delay: 150 });
  // While the next is on its way, the picture is still of the last variable.
  const named = useHeld(watched.variable, !query.busy);
  const { value } = query;
  return (
    <section class="threads" aria-label="Threads" aria-busy={query.busy}>
      <div class="line">
        <h3 class="label">
          {watched.variable ?? "Who ran this step"} <span class="faint">{value?.title}</span>
        </h3>
        {query.busy && <Spinner />}
        <span class="spacer" />
        {hasWindow && (
          <Select
            label="Window"
            value={side}
            options={[8, 16, 32, 64].map((each) => [each, `${each} × ${each}`] as const)}
            onChange={setSide}
          />
        )}
        <Tool icon="close" label="Close Threads" onClick={onClose} />
      </div>
      <Failure of={query} />
      <Notices tone="warning" of={value?.warnings.map(sentence)} />
      {value && <Picture of={value} variable={named} onSwitch={onSwitch} />}
    </section>
  );
}
