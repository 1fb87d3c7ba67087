// The forms that describe a buffer: a typed layout, a tensor, and the slice of it that is shown.
import { useRef } from "preact/hooks";
import type { BufferView } from "../../generated/methods";
import { Link, Notice } from "../controls/controls";
import { LabelledSelect, numbered } from "../controls/select";
import { sentence } from "../controls/wording";

interface TextProps {
  label: string;
  value: string;
  placeholder?: string;
  size?: number;
  onInput: (value: string) => void;
  onEnter?: (backward: boolean) => void;
}

export function TextField({ label, value, placeholder, size = 10, onInput, onEnter }: TextProps) {
  return (
    <label class="line">
      <span class="faint">{label}</span>
      <input
        type="text"
        spellcheck={false}
        {...{ value, placeholder, size }}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && onEnter?.(event.shiftKey)}
      />
    </label>
  );
}

/** Where a message of the backend points in the layout. */
export function placeOf(error: string | undefined): [line: number, column: number] | undefined {
  const found = /line (\d+), column (\d+) of the layout/.exec(error ?? "");
  return found ? [Number(found[1]), Number(found[2])] : undefined;
}

export function LayoutEditor(props: { text: string; error?: string; onInput: (text: string) => void }) {
  const { text, error = "", onInput } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  const place = placeOf(error);
  const show = ([line, column]: [number, number]) => {
    const lines = text.split("\n").slice(0, line);
    lines.push(
      Array.from(lines.pop() ?? "")
        .slice(0, column - 1)
        .join(""),
    );
    const start = lines.join("\n").length;
    area.current?.focus();
    area.current?.setSelectionRange(start, start + (/^\w+/.exec(text.slice(start))?.[0].length ?? 1));
  };
  return (
    <>
      <textarea
        ref={area}
        aria-label="Declarations"
        aria-invalid={!!place}
        rows={4}
        spellcheck={false}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
      {place && (
        <Notice tone="error">
          {sentence(error)} <Link onClick={() => show(place)}>Go to the place</Link>
        </Notice>
      )}
    </>
  );
}

export const dtypes = ["float32", "float16", "bfloat16", "float64"].concat(
  [8, 16, 32, 64].flatMap((bits) => [`int${bits}`, `uint${bits}`]),
);

export type Slicing = Pick<BufferView, "axes" | "slice">;

export function Slicer({
  shape,
  value,
  onChange,
}: {
  shape: number[];
  value: Slicing;
  onChange: (to: Slicing) => void;
}) {
  if (shape.length < 2) return null;
  const { axes = [shape.length - 2, shape.length - 1], slice = shape.map(() => 0) } = value;
  const options = numbered(shape.map((length, axis) => `Axis ${axis} (${length})`));
  // To take the other's axis is to swap them.
  const choose = (which: number, axis: number) =>
    onChange({
      slice,
      axes: axes.map((each, place) => (place === which ? axis : each === axis ? (axes[which] ?? 0) : each)),
    });
  const setIndex = (axis: number, typed: number) => {
    const index = Math.max(0, Math.min((shape[axis] ?? 1) - 1, Math.floor(typed) || 0));
    onChange({ ...value, slice: slice.map((each, place) => (place === axis ? index : each)) });
  };
  return (
    <>
      {["Rows", "Columns"].map((label, which) => (
        <LabelledSelect key={label} {...{ label, options }} value={axes[which]} onChange={(to) => choose(which, to)} />
      ))}
      {shape.map(
        (length, axis) =>
          !axes.includes(axis) && (
            <label key={axis} class="line">
              <span class="faint">Axis {axis} at</span>
              <input
                type="number"
                min={0}
                max={length - 1}
                value={slice[axis]}
                onInput={(event) => setIndex(axis, event.currentTarget.valueAsNumber)}
              />
            </label>
          ),
      )}
    </>
  );
}
