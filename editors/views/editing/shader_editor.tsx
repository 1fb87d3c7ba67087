// Edits one text of a shader, with what its compiler said below it and what the edits change beside it.
import { signal } from "@preact/signals";
import { useMemo, useState } from "preact/hooks";
import type { CodeForm, EditDiagnostic, EditLanguage, ShaderCode } from "../../generated/methods";
import { useHost } from "../client/host";
import { messageOf } from "../client/methods";
import { useSession } from "../client/session";
import { Cancelled } from "../client/transport";
import { Icon, Link, Spinner } from "../controls/controls";
import { RestrictedNotice } from "../controls/restricted";
import { fileName } from "../controls/wording";
import { CodeEditor } from "./code_editor";
import { Difference } from "./difference";
import "./editing.css";

interface Draft {
  text: string;
  diagnostics: EditDiagnostic[];
  /** The revision that this very text made. After a later one, the backend's text is the newer. */
  applied?: number;
}

// By shader, form and file. They outlast the editor, so that looking at something else loses no text.
const drafts = signal<Readonly<Record<string, Draft | undefined>>>({});
const none: EditDiagnostic[] = [];
const languages: Partial<Record<CodeForm, EditLanguage>> = { disassembly: "assembly", decompiled: "glsl" };

export const draftKey = ({ shader, form, file }: ShaderCode): string => JSON.stringify([shader.id, form, file]);

interface Props {
  code: ShaderCode;
  /** Each new object takes the cursor to its line. */
  start: { line?: number };
  /** For a diagnostic in another of the shader's files. */
  onFile: (file: string, line?: number) => void;
}

export function ShaderEditor({ code, start, onFile }: Props) {
  const session = useSession();
  const { replayAllowed } = useHost();
  const [applying, setApplying] = useState(false);
  const [chosen, setChosen] = useState<{ after: object; place: EditDiagnostic }>();
  const { file, form } = code;
  const shader = code.shader.id;
  const edit = session.edits.of(shader);

  const key = draftKey(code);
  const store = (next: Draft | undefined) => (drafts.value = { ...drafts.peek(), [key]: next });
  const stored = drafts.value[key];
  const draft = (stored?.applied ?? Infinity) >= session.edits.revision.value ? stored : undefined;
  const text = draft?.text ?? code.text;
  const unapplied = draft !== undefined && draft.applied === undefined && text !== code.text;
  const diagnostics = draft?.diagnostics ?? none;
  const elsewhere = (each: EditDiagnostic) => (file && each.file !== file ? each.file : undefined);
  const own = useMemo(() => diagnostics.filter((each) => !elsewhere(each)), [diagnostics]);

  const apply = async () => {
    if (applying || !replayAllowed) return;
    const sent = { text, diagnostics, ...(draft && drafts.peek()[key]) };
    store(sent);
    setApplying(true);
    const params = { shader, file, text: sent.text, language: languages[form] };
    const outcome = await session.callWithProgress("Applying the edit", "shader/edit", params).catch((error) => ({
      applied: false,
      revision: 0,
      diagnostics: error instanceof Cancelled ? [] : [{ severity: "error", message: messageOf(error) }],
    }));
    setApplying(false);
    // The user may have typed on meanwhile.
    const now = drafts.peek()[key];
    const applied = outcome.applied && now?.text === sent.text ? outcome.revision : undefined;
    if (now) store({ text: now.text, diagnostics: outcome.diagnostics, applied });
  };
  const revert = () => {
    store(undefined);
    if (edit) session.edits.revert({ shader });
  };
  const goTo = (place: EditDiagnostic) => {
    const other = elsewhere(place);
    if (other) onFile(other, place.line);
    else setChosen({ after: start, place: { ...place } });
  };

  let status = edit ? "The replay runs the edited shader." : "The replay runs the trace’s own shader.";
  if (unapplied) status = "Not applied yet.";
  if (diagnostics.some(({ severity }) => severity === "error")) status = "Not applied: the shader stays as it was.";
  return (
    <div class="shader-editor">
      <div class="text">
        <div class="viewer-bar line">
          <button class="primary" title="Ctrl+S" disabled={applying || !replayAllowed} onClick={() => void apply()}>
            Apply
          </button>
          {applying && <Spinner />}
          <span class="label faint spacer" role="status">
            {applying ? "Compiling and replaying…" : status}
          </span>
          {(edit ?? unapplied) && !applying && <Link onClick={revert}>Revert</Link>}
        </div>
        <RestrictedNotice />
        <CodeEditor
          label="Shader Text"
          language={code.language}
          text={text}
          diagnostics={own}
          reveal={chosen?.after === start ? chosen.place : start}
          onChange={(typed) => store({ text: typed, diagnostics })}
          onApply={() => void apply()}
        />
        {diagnostics.length > 0 && (
          <ul class="diagnostics" aria-label="Diagnostics" aria-live="polite">
            {diagnostics.map((each, index) => (
              <li key={index}>
                <Icon name={each.severity === "error" ? "error tone-error" : "warning tone-warning"} />
                <span>
                  {each.message}{" "}
                  {each.line !== undefined && (
                    <Link onClick={() => goTo(each)}>
                      {elsewhere(each) ? `${fileName(each.file ?? "")}:${each.line}` : `Line ${each.line}`}
                    </Link>
                  )}
                </span>
              </li>
            ))}
          </ul>
        )}
      </div>
      {session.edits.all.value.length > 0 && replayAllowed && <Difference beside />}
    </div>
  );
}
