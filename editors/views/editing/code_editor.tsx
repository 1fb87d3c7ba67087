// A shader's text, to be typed in.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { EditDiagnostic } from "../../generated/methods";
import { useSession } from "../client/session";
import { tokenizer } from "../controls/syntax";
import type { CodeMirror } from "./code_mirror";

interface Props {
  /** This and `language` are read once. */
  label: string;
  language: string;
  text: string;
  /** Each new list is put at its lines. */
  diagnostics: EditDiagnostic[];
  /** Each new object takes the cursor there. Both count from 1. */
  reveal: { line?: number; column?: number };
  onChange: (text: string) => void;
  onApply: () => void;
}

/** The page's style sheets do not reach into a shadow root by themselves. */
function copyStyles(root: ShadowRoot) {
  return [...document.querySelectorAll("link[rel=stylesheet]")].map(
    (link) =>
      new Promise((resolve) => root.append(Object.assign(link.cloneNode(), { onload: resolve, onerror: resolve }))),
  );
}

export function CodeEditor(props: Props) {
  const { text, diagnostics, reveal } = props;
  const session = useSession();
  const element = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<CodeMirror>();
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const root = (element.current as HTMLDivElement).attachShadow({ mode: "open" });
    const made = Promise.all([import("./code_mirror"), ...copyStyles(root)]).then(([{ createCodeMirror }]) =>
      createCodeMirror(root, {
        label: props.label,
        text: latest.current.text,
        tokenizer: (lines) => tokenizer(lines, props.language),
        onChange: (typed) => latest.current.onChange(typed),
        onApply: () => latest.current.onApply(),
      }),
    );
    made.then(setEditor, session.report);
    return () => void made.then((old) => old.destroy()).catch(() => undefined);
  }, []);
  useLayoutEffect(() => editor?.setText(text), [editor, text]);
  useLayoutEffect(() => editor?.setDiagnostics(diagnostics), [editor, diagnostics]);
  useLayoutEffect(() => editor?.goTo(reveal.line ?? 1, reveal.column), [editor, reveal]);
  return <div ref={element} class="code-editor" />;
}
