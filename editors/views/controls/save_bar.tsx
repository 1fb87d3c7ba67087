// Saves what a viewer shows. The backend writes the file, since it can be larger than any reply.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf, type Params } from "../client/methods";
import { useSession } from "../client/session";
import { Notice, Tool, type Tone } from "./controls";
import "./save_bar.css";
import { optionsOf, Select } from "./select";
import { humanBytes, sentence } from "./wording";

const ending = /\.([^./]*)$/;

interface Props {
  name: string;
  /** Titles by extension. The first is the default. */
  formats: Record<string, string>;
  paramsFor: (extension?: string) => Omit<Params<"resource/save">, "file">;
  onClose: () => void;
}

export function SaveBar({ name, formats, paramsFor, onClose }: Props) {
  const session = useSession();
  // A name comes from the trace, so it must not choose the folder.
  const beside = `${session.trace.path.replace(ending, "")}-${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.${Object.keys(formats)[0]}`;
  const [typed, setTyped] = useState<string>();
  const [outcome, setOutcome] = useState<{ tone: Tone; text: string }>();
  const file = typed ?? beside;
  const format = ending.exec(file.trim())?.[1]?.toLowerCase();
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);

  const save = () => {
    setOutcome(undefined);
    session.callWithProgress("Saving", "resource/save", { ...paramsFor(format), file: file.trim() }).then(
      (saved) => {
        const text = [`Saved ${saved.file} (${humanBytes(saved.bytes)}).`, ...saved.warnings].join(" ");
        setOutcome({ tone: saved.warnings.length > 0 ? "warning" : "pass", text });
      },
      (error: unknown) => setOutcome({ tone: "error", text: sentence(messageOf(error)) }),
    );
  };
  return (
    <>
      <div class="save-bar" onKeyDown={(event) => event.key === "Escape" && onClose()}>
        <input
          ref={input}
          class="field"
          aria-label="File"
          spellcheck={false}
          value={file}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && save()}
        />
        <Select
          label="Format"
          value={format}
          options={optionsOf(formats)}
          onChange={(extension) => setTyped(`${file.trim().replace(ending, "")}.${extension}`)}
        />
        <button class="primary" onClick={save}>
          Save
        </button>
        <Tool icon="close" label="Close" onClick={onClose} />
      </div>
      {outcome && <Notice tone={outcome.tone}>{outcome.text}</Notice>}
    </>
  );
}
