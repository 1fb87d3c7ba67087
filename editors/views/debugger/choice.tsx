// Chooses the shader of a command, and the invocation of it, that is debugged.
import { useState } from "preact/hooks";
import type { ShaderRun } from "../../generated/methods";
import type { Params } from "../client/methods";
import { numbered, Select } from "../controls/select";

export type Choice = Omit<Params<"shader/debug">, "offset" | "limit" | "line" | "file">;

interface Field {
  key: "pixel" | "sample" | "primitive" | "vertex" | "instance" | "invocation";
  label: string;
  /** How many numbers it takes, where it is a list. */
  counts?: number[];
}

const primitive: Field = { key: "primitive", label: "Primitive" };
const inPrimitive: Field[] = [primitive, { key: "invocation", label: "Invocation", counts: [1] }];
const inGrid: Field[] = [{ key: "invocation", label: "Invocation", counts: [1, 2, 3] }];
/** The first of each names a place, and the others narrow it. */
const forms: Record<string, Field[] | undefined> = {
  vertex: [
    { key: "vertex", label: "Vertex" },
    { key: "instance", label: "Instance" },
  ],
  tessellationControl: inPrimitive,
  tessellationEvaluation: [primitive],
  geometry: inPrimitive,
  fragment: [{ key: "pixel", label: "Pixel", counts: [2] }, primitive, { key: "sample", label: "Sample" }],
};

const numbersIn = (text: string) => text.match(/[^\s,;()[\]]+/g)?.map((word) => Math.floor(Number(word))) ?? [];

function isValid({ counts = [1] }: Field, text: string) {
  const numbers = numbersIn(text);
  return [0, ...counts].includes(numbers.length) && numbers.every((each) => each >= 0 && each < 2 ** 32);
}

interface Props {
  choice: Choice;
  /** The last that could be had, so that a choice that fails can be mended. */
  run?: ShaderRun;
  onChoose: (choice: Choice) => void;
}

export function Chooser({ choice, run, onChoose }: Props) {
  const [draft, setDraft] = useState<{ choice: Choice; texts: Partial<Record<Field["key"], string>> }>();
  const typed = draft?.choice === choice ? draft.texts : {};
  const { node } = choice;
  const shown = run?.runs[run.run];
  const stage = run?.stage ?? (choice.pixel ? "fragment" : choice.vertex === undefined ? choice.stage : "vertex");
  const fields = (forms[stage ?? ""] ?? (run || choice.invocation ? inGrid : [])).filter(
    ({ key }) => key !== "sample" || choice.sample !== undefined || shown?.sampleMask !== undefined,
  );
  const textOf = ({ key }: Field) => {
    const isPlace = key === fields[0]?.key && key !== "sample";
    return typed[key] ?? [choice[key] ?? (isPlace ? shown?.[key] : undefined) ?? []].flat().join(", ");
  };
  const submit = () => {
    if (!fields.every((field) => isValid(field, textOf(field)))) return;
    // Another pixel has other primitives.
    const kept = fields.filter(({ key }) => key !== "primitive" || "primitive" in typed || !("pixel" in typed));
    const given = kept.flatMap((field) => {
      const numbers = numbersIn(textOf(field));
      return numbers.length ? [[field.key, field.counts ? numbers : numbers[0]] as const] : [];
    });
    onChoose({ node, stage: run?.shader ?? choice.stage, ...Object.fromEntries(given) });
  };
  return (
    <>
      {run && (
        <Select
          label="Shader"
          value={run.shaders.some(({ id }) => id === choice.stage) ? choice.stage : run.shader}
          options={run.shaders.map(({ id, label }) => [id, label] as const)}
          onChange={(stage) => onChoose({ node, stage })}
        />
      )}
      {fields.map((field) => (
        <label key={field.key} class="line">
          <span class="faint">{field.label}</span>
          <input
            class="field"
            size={field.counts?.some((count) => count > 1) ? 10 : 4}
            spellcheck={false}
            value={textOf(field)}
            placeholder="Any"
            aria-invalid={!isValid(field, textOf(field))}
            onInput={(event) => setDraft({ choice, texts: { ...typed, [field.key]: event.currentTarget.value } })}
            onKeyDown={(event) => event.key === "Enter" && submit()}
          />
        </label>
      ))}
      {run && (
        <Select
          label="Run"
          title="The invocations that fit"
          value={run.run}
          options={numbered(run.runs.map(({ title, discards }) => title + (discards ? " (discards)" : "")))}
          onChange={(run) => onChoose({ ...choice, run })}
        />
      )}
    </>
  );
}
