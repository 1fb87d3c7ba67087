// The lines that an invocation ran, indented by their calls, with what each read and wrote.
import type { ShaderStep } from "../../generated/methods";
import type { Column } from "../controls/table";
import { fileName, grouped } from "../controls/wording";

const spell = (value: unknown): string =>
  Array.isArray(value) ? `(${value.map(spell).join(", ")})` : typeof value === "string" ? value : JSON.stringify(value);

export const placeOf = ({ file, line }: Pick<ShaderStep, "file" | "line">): string =>
  `${file ? fileName(file) : "Disassembly"}:${line}`;

function Written({ step }: { step: ShaderStep }) {
  const written = Object.entries(step.values);
  return (
    <span class={written.length || step.discards ? "label step-values" : "label step-values faint"}>
      {step.discards && <strong>discards </strong>}
      {(written.length ? written : Object.entries(step.reads))
        .map(([name, value]) => `${name} = ${spell(value)}`)
        .join("; ")}
    </span>
  );
}

export const stepColumns: Column<ShaderStep>[] = [
  { key: "index", title: "Step", width: 56, numeric: true, cell: (step) => grouped(step.index) },
  {
    key: "line",
    title: "Line",
    width: 130,
    cell: (step) => (
      <span class="label" title={placeOf(step)} style={{ paddingLeft: `${12 * step.depth}px` }}>
        <span class="faint">{step.function}</span> {step.line}
      </span>
    ),
  },
  { key: "loop", title: "Loop", hint: "Iterations, from 0", width: 56, cell: (step) => step.iterations.join(", ") },
  { key: "values", title: "Values", width: 120, grow: 1, cell: (step) => <Written step={step} /> },
];

export function StepValues({ step }: { step: ShaderStep }) {
  const rows = (verb: string, values: Record<string, unknown>) =>
    Object.entries(values).map(([name, value]) => (
      <tr key={verb + name}>
        <td class="faint">{verb}</td>
        <td class="faint">{spell(step.types[name])}</td>
        <th scope="row">{name}</th>
        <td>{spell(value)}</td>
      </tr>
    ));
  return (
    <section class="step-details" aria-label="Step">
      <h3>
        {placeOf(step)} <span class="faint">in {step.function}</span>
      </h3>
      <table class="step-values">
        <tbody>
          {rows("wrote", step.values)}
          {rows("read", step.reads)}
        </tbody>
      </table>
    </section>
  );
}
