// A shader as its embedded source and includes, as disassembly, or decompiled. Each of them can be edited.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { CodeForm } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import type { Opened } from "../client/tabs";
import { Empty, Failure, Link, Notice, Tool } from "../controls/controls";
import { optionsOf, Select } from "../controls/select";
import { SourceView } from "../controls/source_view";
import { fileName, grouped } from "../controls/wording";
import { draftKey, ShaderEditor } from "../editing/shader_editor";
import { OpenLink, useOpen } from "../resource/open_link";
import type { ViewerProps } from "../resource/viewer";
import "./objects.css";
import { Properties } from "./properties";

/** Of a `ShaderName`'s id. */
export function openedShader(shader: string): Opened {
  const [id = "", stage] = shader.split("/");
  return { id, kind: "shader", stage };
}

export function EditLink({ shader, ...edit }: { shader: string } & Opened["edit"]) {
  return <OpenLink to={{ ...openedShader(shader), edit }}>Edit Shader</OpenLink>;
}

const pageLines = 50_000;
const forms: Record<CodeForm, string> = {
  source: "Source",
  disassembly: "SPIR-V Disassembly",
  decompiled: "Decompiled GLSL",
};
const extensions: Partial<Record<CodeForm, string>> = { disassembly: "spvasm", decompiled: "glsl" };

interface Props {
  shader: string;
  opened: Opened;
  form?: CodeForm;
  onForm: (form: CodeForm) => void;
}

function Code({ shader, opened, form, onForm }: Props) {
  const [editing, setEditing] = useState<{ line?: number }>();
  const [file, setFile] = useState<string>();
  const [limit, setLimit] = useState(pageLines);
  const [line, setLine] = useState<number>();
  const [properties, setProperties] = useState(false);
  const { saveFile } = useHost();
  const open = useOpen();
  const progress = form === "decompiled" ? "Decompiling" : undefined;
  const query = useQuery("shader/code", { shader, form, file, limit }, { progress });
  const code = query.value;
  const edit = (place: NonNullable<Opened["edit"]>) => {
    setEditing({ line: place.line });
    if (place.file !== undefined) onForm(place.file ? "source" : "disassembly");
    if (place.file) setFile(place.file);
  };
  useLayoutEffect(() => opened.edit && edit(opened.edit), [opened]);
  // Only a whole text can be applied.
  const isWhole = code !== undefined && code.total <= limit && !query.busy;
  useEffect(() => {
    if (editing && code && code.total > limit) setLimit(code.total);
  }, [editing, code]);
  if (!code) return <Failure of={query} />;

  const [owner = ""] = code.shader.id.split("/");
  const name = code.file ? fileName(code.file) : `${code.shader.id.replace("/", "-")}.${extensions[code.form]}`;
  return (
    <>
      <div class="viewer-bar line">
        <Select
          label="Shader"
          value={code.shader.id}
          options={code.shaders.map(({ id, label }) => [id, label] as const)}
          onChange={(id) => open(openedShader(id))}
        />
        <Select label="Show" value={form ?? code.form} options={optionsOf(forms)} onChange={onForm} />
        {code.file && <Select label="File" value={file ?? code.file} options={code.files} onChange={setFile} />}
        <span class="spacer" />
        <Tool icon="edit" label="Edit" pressed={!!editing} onClick={() => setEditing(editing ? undefined : { line })} />
        <Tool icon="list-tree" label="Properties" pressed={properties} onClick={() => setProperties(!properties)} />
        {saveFile && (
          <Tool
            icon="save"
            label="Save Text"
            disabled={!code.text || code.total > limit}
            onClick={() => saveFile(name, code.text)}
          />
        )}
      </div>
      {code.unavailable ? (
        <Empty icon="file-code">
          <p>{code.unavailable}</p>
          {code.form !== "disassembly" && <Link onClick={() => onForm("disassembly")}>Show the disassembly</Link>}
        </Empty>
      ) : editing ? (
        isWhole ? (
          <ShaderEditor
            key={draftKey(code)}
            code={code}
            start={editing}
            onFile={(to, at) => edit({ file: to, line: at })}
          />
        ) : (
          <div class="empty" />
        )
      ) : (
        <SourceView
          key={name}
          label={forms[code.form]}
          text={code.text}
          language={code.language}
          selected={line}
          onSelect={setLine}
        />
      )}
      {code.total > limit && (
        <Notice tone="info">
          These are the first {grouped(limit)} of {grouped(code.total)} lines.{" "}
          <Link onClick={() => setLimit(limit + pageLines)}>Show more</Link>
        </Notice>
      )}
      {properties && <Properties id={owner} />}
    </>
  );
}

export function ShaderViewer({ id, opened }: ViewerProps) {
  const [form, setForm] = useState<CodeForm>();
  const shader = opened.stage ? `${id}/${opened.stage}` : id;
  return <Code key={shader} shader={shader} opened={opened} form={form} onForm={setForm} />;
}
