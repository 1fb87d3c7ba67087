// The lines that an invocation ran, indented by their calls, with what each read and wrote.
import type { ShaderStep } from "../../generated/methods";
import { Tool } from "../controls/controls";
import type { Column } from "../controls/table";
import { fileName, grouped } from "../controls/wording";

export const spell = (value: unknown): string =>
  Array.isArray(value) ? `(${value.map(spell).join(", ")})` : typeof value === "string" ? value : JSON.stringify(value);

export const placeOf = ({ file, line }: Pick<ShaderStep, "file" | "line">): string =>
  `${file ? fileName(file) : "Disassembly"}:${line}`;

/** What is shown across threads. With no variable, it is only who ran the step. */
export interface Watched {
  variable?: string;
  read?: boolean;
}

/** The same variable, whatever its indices; else what the step has. */
export function watchedIn(step: ShaderStep, { variable, read = false }: Watched): Watched {
  if (variable === undefined) return {};
  const plain = (name: string) => name.replace(/\[.*?]/g, "[]");
  const all = [
    ...Object.keys(step.values).map((name) => ({ variable: name, read: false })),
    ...Object.keys(step.reads).map((name) => ({ variable: name, read: true })),
  ];
  const alike = all.filter((each) => each.read === read && plain(each.variable) === plain(variable));
  return alike.find((each) => each.variable === variable) ?? alike[0] ?? all[0] ?? {};
}

/** To four digits, and at least one decimal. What is rounded keeps its zeros, so that 0.99999 does not pass for 1. */
function rounded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(rounded);
  if (typeof value !== "number" || Number.isInteger(value)) return value;
  const text = Math.abs(value) < 1000 ? value.toPrecision(4) : value.toFixed(1);
  return Number(text) === value ? value : text;
}

function Written({ step }: { step: ShaderStep }) {
  const written = Object.entries(step.values);
  const listed = (shown: (value: unknown) => unknown) =>
    (written.length ? written : Object.entries(step.reads)).map(([name, value]) => `${name} = ${spell(shown(value))}`);
  return (
    <span
      class={written.length || step.discards ? "label step-values" : "label step-values faint"}
      title={listed((value) => value).join("\n")}
    >
      {step.discards && <strong>discards </strong>}
      {listed(rounded).join("; ")}
    </span>
  );
}

export const stepColumns: Column<ShaderStep>[] = [
  { key: "index", title: "Step", width: 56, numeric: true, cell: (step) => grouped(step.index) },
  {
    key: "function",
    title: "Function",
    width: 96,
    cell: (step) => (
      <span class="label" title={step.function} style={{ paddingLeft: `${10 * Math.min(step.depth, 5)}px` }}>
        {step.function}
      </span>
    ),
  },
  {
    key: "line",
    title: "Line",
    width: 52,
    numeric: true,
    cell: (step) => <span title={placeOf(step)}>{step.line}</span>,
  },
  { key: "loop", title: "Loop", hint: "Iterations, from 0", width: 60, cell: (step) => step.iterations.join(", ") },
  { key: "values", title: "Values", width: 120, grow: 1, cell: (step) => <Written step={step} /> },
];

interface Props {
  step: ShaderStep;
  watched?: Watched;
  /** Undefined closes the picture. */
  onWatch: (watched: Watched | undefined) => void;
}

export function StepValues({ step, watched, onWatch }: Props) {
  const toggle = (icon: string, label: string, what: Watched) => {
    const pressed = !!watched && watched.variable === what.variable && watched.read === what.read;
    return <Tool {...{ icon, label, pressed }} onClick={() => onWatch(pressed ? undefined : what)} />;
  };
  const rows = (read: boolean) =>
    Object.entries(read ? step.reads : step.values).map(([name, value]) => (
      <tr key={`${read} ${name}`}>
        <td>{toggle("file-media", `Show ${name} Across Threads`, { variable: name, read })}</td>
        <td class="faint">{read ? "read" : "wrote"}</td>
        <td class="faint">{spell(step.types[name])}</td>
        <th scope="row">{name}</th>
        <td>{spell(value)}</td>
      </tr>
    ));
  const all = [...rows(false), ...rows(true)];
  return (
    <section class="step-details" aria-label="Step">
      <div class="line">
        {toggle("table", "Show Which Threads Ran This Step", {})}
        <h3 class="label">
          {placeOf(step)}{" "}
          <span class="faint">
            in {step.function}
            {step.iterations.length > 0 && `, iteration ${step.iterations.join(", ")}`}
          </span>
        </h3>
      </div>
      {all.length ? (
        <table class="step-values">
          <tbody>{all}</tbody>
        </table>
      ) : (
        <p class="faint">
          {step.discards ? "The invocation discards here." : "It writes nothing, and reads only local variables."}
        </p>
      )}
    </section>
  );
}
