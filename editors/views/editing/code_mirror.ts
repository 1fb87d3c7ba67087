// CodeMirror, set up for a shader. It is loaded at the first edit, so it shares no code with the other views.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { search, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField, Transaction, type Range, type Text } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  ViewPlugin,
  type DecorationSet,
  type ViewUpdate,
} from "@codemirror/view";
import type { EditDiagnostic } from "../../generated/methods";
import type { Token } from "../controls/syntax";

interface Options {
  label: string;
  text: string;
  tokenizer: (lines: string[]) => (index: number) => Token[];
  onChange: (text: string) => void;
  onApply: () => void;
}

export interface CodeMirror {
  /** Keeps the cursor and the scroll where the text around them stays. It can be undone. */
  setText(text: string): void;
  setDiagnostics(diagnostics: EditDiagnostic[]): void;
  goTo(line: number, column?: number): void;
  destroy(): void;
}

function colouring(tokenizer: Options["tokenizer"]) {
  return ViewPlugin.define(
    (view) => {
      let tokensOf = tokenizer(view.state.doc.toJSON());
      const marks = () => {
        const { doc } = view.state;
        const ranges: Range<Decoration>[] = [];
        for (let line = doc.lineAt(view.viewport.from).number; line <= doc.lineAt(view.viewport.to).number; ++line) {
          let at = doc.line(line).from;
          for (const { text, kind } of tokensOf(line - 1)) {
            if (kind && text)
              ranges.push(Decoration.mark({ attributes: { "data-token": kind } }).range(at, at + text.length));
            at += text.length;
          }
        }
        return Decoration.set(ranges);
      };
      return {
        marks: marks(),
        update(update: ViewUpdate) {
          if (update.docChanged) tokensOf = tokenizer(update.state.doc.toJSON());
          if (update.docChanged || update.viewportChanged) this.marks = marks();
        },
      };
    },
    { decorations: (plugin) => plugin.marks },
  );
}

const lineAt = (doc: Text, line: number) => doc.line(Math.max(1, Math.min(doc.lines, line)));

/** They move with their lines as the user types. Errors come first, so that a line shows its gravest message. */
function marksOf(doc: Text, diagnostics: EditDiagnostic[]): DecorationSet {
  const marks = new Map<number, Decoration>();
  for (const { line, severity, message } of diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity))) {
    const from = line === undefined ? undefined : lineAt(doc, line).from;
    if (from !== undefined && !marks.has(from))
      marks.set(from, Decoration.line({ attributes: { "data-severity": severity, "data-message": message } }));
  }
  return Decoration.set(
    [...marks].map(([from, mark]) => mark.range(from)),
    true,
  );
}

const diagnosed = StateEffect.define<EditDiagnostic[]>();
const diagnosticMarks = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    const fresh = effects.find((effect) => effect.is(diagnosed));
    return fresh ? marksOf(newDoc, fresh.value) : marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** In a shadow root CodeMirror adopts its style sheet. In a document it adds a style element, which our pages forbid. */
export function createCodeMirror(root: ShadowRoot, options: Options): CodeMirror {
  const apply = () => (options.onApply(), true);
  const keys = [
    { key: "Mod-s", run: apply },
    { key: "Mod-Enter", run: apply },
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
    indentWithTab,
  ];
  const view = new EditorView({
    root,
    parent: root,
    doc: options.text,
    extensions: [
      lineNumbers(),
      highlightActiveLine(),
      highlightActiveLineGutter(),
      history(),
      search({ top: true }),
      colouring(options.tokenizer),
      diagnosticMarks,
      // Or the host would act on them too.
      keymap.of(keys.map((key) => ({ ...key, stopPropagation: true }))),
      EditorView.editorAttributes.of({ class: "code" }),
      EditorView.contentAttributes.of({ "aria-label": options.label }),
      EditorView.updateListener.of(({ transactions, state }) => {
        if (transactions.some((each) => each.docChanged && !each.annotation(Transaction.remote)))
          options.onChange(state.doc.toString());
      }),
    ],
  });
  return {
    setText(whole) {
      const [old, text] = [view.state.doc.toString(), view.state.toText(whole).toString()];
      if (old === text) return;
      const most = Math.min(old.length, text.length);
      let [from, kept] = [0, 0];
      while (from < most && old[from] === text[from]) ++from;
      while (from + kept < most && old.at(-1 - kept) === text.at(-1 - kept)) ++kept;
      view.dispatch({
        changes: { from, to: old.length - kept, insert: text.slice(from, text.length - kept) },
        annotations: Transaction.remote.of(true),
      });
    },
    setDiagnostics: (diagnostics) => view.dispatch({ effects: diagnosed.of(diagnostics) }),
    goTo(line, column = 1) {
      const { from, to } = lineAt(view.state.doc, line);
      const anchor = Math.min(to, from + Math.max(0, column - 1));
      view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
