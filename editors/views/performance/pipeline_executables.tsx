// What the driver compiles a pipeline to: its statistics and its assembly, or why it does not say.
import { useMemo, useState } from "preact/hooks";
import type { ExecutableRepresentation, PipelineStatistics } from "../../generated/methods";
import { bytesOf } from "../client/bytes";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { Empty, Failure, Tool, Waiting } from "../controls/controls";
import { numbered, Select } from "../controls/select";
import { Table, type Column } from "../controls/table";
import { Notes } from "./header";

function Listing({ name, text }: { name: string; text: string }) {
  const lines = useMemo(() => text.replace(/\n$/, "").replaceAll("\t", "    ").split("\n"), [text]);
  const longest = useMemo(() => lines.reduce((most, line) => Math.max(most, line.length), 0), [lines]);
  const columns: Column<{ number: number; line: string }>[] = [
    {
      key: "number",
      title: "Line",
      width: 64,
      numeric: true,
      cell: ({ number }) => <span class="faint">{number}</span>,
    },
    { key: "line", title: name, width: Math.max(200, 8 * longest), grow: 1, cell: ({ line }) => <code>{line}</code> },
  ];
  return (
    <Table
      label={name}
      columns={columns}
      rows={{ count: lines.length, rowAt: (index) => ({ number: index + 1, line: lines[index] ?? "" }) }}
      rowHeight={19}
    />
  );
}

const contentsOf = ({ text, data = "" }: ExecutableRepresentation) => text ?? bytesOf(data);

export function PipelineExecutables({ pipeline }: { pipeline: PipelineStatistics }) {
  const { saveFile } = useHost();
  const query = useQuery("profiling/executables", { node: pipeline.path }, { delay: 150, progress: "Compiling" });
  const [place, setPlace] = useState(0);
  const [formName, setFormName] = useState<string>();
  if (!query.value) return query.busy ? <Waiting>Compiling…</Waiting> : <Failure of={query} />;

  const { executables, unavailable, notes } = query.value;
  const executable = executables[place];
  if (!executable)
    return (
      <Empty icon="circle-slash">
        <p>Registers, spills and assembly are unavailable.</p>
        <p>{unavailable}</p>
      </Empty>
    );

  const names = executables.map(({ name, shaders }) => {
    const titles = new Set(pipeline.stages.filter(({ path }) => shaders.includes(path)).map(({ title }) => title));
    return [...titles].every((title) => name.includes(title)) ? name : `${name} (${[...titles].join(", ")})`;
  });
  const forms = executable.representations;
  // Drivers list them in the order of compiling, so the last text is the nearest to the machine.
  const form = forms.find(({ name }) => name === formName) ?? forms.findLast(({ text }) => text) ?? forms[0];
  const save = (of: ExecutableRepresentation) =>
    saveFile?.(`${pipeline.path}-${place + 1}.${of.text === undefined ? "bin" : "txt"}`, contentsOf(of));
  return (
    <>
      <div class="toolbar">
        <Select label="Executable" options={numbered(names)} value={place} onChange={setPlace} />
        {form && (
          <Select
            label="Representation"
            options={numbered(forms.map(({ name }) => name))}
            value={forms.indexOf(form)}
            onChange={(index) => setFormName(forms[index]?.name)}
          />
        )}
        {form && saveFile && <Tool icon="desktop-download" label={`Save ${form.name}`} onClick={() => save(form)} />}
        <span class="faint label">{executable.description}</span>
      </div>
      <dl class="statistics" aria-label="The Driver’s Statistics" tabIndex={0}>
        {executable.subgroupSize !== undefined && (
          <div>
            <dt class="label faint">Subgroup size</dt>
            <dd>{executable.subgroupSize}</dd>
          </div>
        )}
        {executable.statistics.map(({ name, description, text }, index) => (
          <div key={index} title={`${name}\n${description}`}>
            <dt class="label faint">{name}</dt>
            <dd class="label">{text}</dd>
          </div>
        ))}
      </dl>
      <Notes notes={notes} />
      {!form && <Empty icon="circle-slash">The driver gives no assembly.</Empty>}
      {form?.text !== undefined && <Listing key={`${place} ${form.name}`} name={form.name} text={form.text} />}
      {form && form.text === undefined && (
        <Empty icon="file-binary">
          <p>{form.description}</p>
          <p>It is not text. Save it to read it with the vendor’s tools.</p>
        </Empty>
      )}
    </>
  );
}
