// Chooses the shader of a command, and the invocation of it, that is debugged.
import { useState } from "preact/hooks";
import type { ShaderRun } from "../../generated/methods";
import type { Params } from "../client/session";

export type Choice = Omit<Params<"shader/debug">, "offset" | "limit" | "line" | "file">;

interface Form {
  label: string;
  /** How many numbers it takes. */
  counts: number[];
  choose: (numbers: number[]) => Partial<Choice>;
}

const ofPrimitive: Form = {
  label: "Primitive",
  counts: [1],
  choose: ([primitive]) => ({ primitive }),
};
const forms: Record<string, Form | undefined> = {
  vertex: { label: "Vertex", counts: [1, 2], choose: ([vertex, instance]) => ({ vertex, instance }) },
  tessellationControl: ofPrimitive,
  tessellationEvaluation: ofPrimitive,
  geometry: ofPrimitive,
  fragment: { label: "Pixel", counts: [2], choose: (pixel) => ({ pixel }) },
};
const inGrid: Form = { label: "Invocation", counts: [1, 2, 3], choose: (invocation) => ({ invocation }) };

interface Props {
  choice: Choice;
  /** The last that could be had, so that a choice that fails can be mended. */
  run?: ShaderRun;
  onChoose: (choice: Choice) => void;
}

export function Chooser({ choice: { node, ...choice }, run, onChoose }: Props) {
  const [typed, setTyped] = useState("");
  const form = forms[run?.stage ?? (choice.pixel ? "fragment" : "")] ?? inGrid;
  const numbers = typed.match(/[^\s,;()[\]]+/g)?.map((word) => Math.floor(Number(word))) ?? [];
  const isValid = form.counts.includes(numbers.length) && numbers.every((each) => each >= 0);
  const shown = run?.runs[run.run];
  const place = shown?.pixel ?? shown?.vertex ?? shown?.primitive ?? shown?.invocation;
  return (
    <>
      {run && (
        <select
          aria-label="Shader"
          value={choice.stage ?? run.shader}
          onChange={({ currentTarget }) => {
            setTyped("");
            onChoose({ node, stage: currentTarget.value });
          }}
        >
          {run.shaders.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      )}
      <label class="line">
        <span class="faint">{form.label}</span>
        <input
          class="field"
          size={12}
          spellcheck={false}
          value={typed}
          placeholder={[place ?? []].flat().join(", ")}
          aria-invalid={typed.trim() !== "" && !isValid}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) =>
            event.key === "Enter" && isValid && onChoose({ node, stage: run?.shader, ...form.choose(numbers) })
          }
        />
      </label>
      {run && (
        <select
          aria-label="Run"
          value={run.run}
          onChange={({ currentTarget }) => onChoose({ node, ...choice, run: Number(currentTarget.value) })}
        >
          {run.runs.map(({ title, discards }, index) => (
            <option key={index} value={index}>
              {title + (discards ? " (discards)" : "")}
            </option>
          ))}
        </select>
      )}
    </>
  );
}
