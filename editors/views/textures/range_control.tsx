// The values that a picture shows as black and as white, which make depth and HDR images readable.
import { useState } from "preact/hooks";
import { Tool } from "../controls/controls";
import { shortNumber } from "../controls/wording";

interface Props {
  /** The user's choice, else what the backend chose. */
  range: number[];
  chosen: boolean;
  /** Undefined leaves the choice to the backend. */
  onChange: (range: number[] | undefined) => void;
  onFit: () => void;
}

const numberIn = (text: string) => (text.trim() === "" ? NaN : Number(text));

function problemWith(texts: string[]): string | undefined {
  const wrong = texts.find((text) => !Number.isFinite(numberIn(text)));
  if (wrong !== undefined) return `“${wrong}” is not a number such as 0.25.`;
  const [low, high] = texts.map(numberIn);
  return low === high ? "Black and white must differ." : undefined;
}

export function RangeControl({ range, chosen, onChange, onFit }: Props) {
  // What has been typed, until it is taken.
  const [draft, setDraft] = useState<string[]>();
  const [problem, setProblem] = useState<string>();
  const texts = draft ?? range.map(shortNumber);
  const take = (next: number[] | undefined) => {
    setDraft(undefined);
    setProblem(undefined);
    onChange(next);
  };
  const fit = () => {
    take(chosen ? range : undefined);
    onFit();
  };
  const submit = () => {
    if (!draft) return;
    const found = problemWith(draft);
    if (found) setProblem(found);
    else take(draft.map(numberIn));
  };
  return (
    <div class="range line" role="group" aria-label="Range">
      {["Black", "White"].map((name, index) => (
        <label key={name} class="line">
          <span class="faint">{name}</span>
          <input
            class="field"
            inputMode="decimal"
            spellcheck={false}
            aria-invalid={problem !== undefined}
            value={texts[index]}
            onInput={(event) => setDraft(texts.with(index, event.currentTarget.value))}
            onBlur={submit}
            onKeyDown={(event) => event.key === "Enter" && submit()}
          />
        </label>
      ))}
      <Tool icon="wand" label="Fit the Range to the Values" onClick={fit} />
      <Tool icon="discard" label="Reset the Range" disabled={!chosen && !draft} onClick={() => take(undefined)} />
      {problem && (
        <span class="label tone-error" role="alert" title={problem}>
          {problem}
        </span>
      )}
    </div>
  );
}
