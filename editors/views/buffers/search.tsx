// Finds the next value in a buffer that passes a test.
import { useEffect, useRef, useState } from "preact/hooks";
import type { BufferMatch } from "../../generated/methods";
import { messageOf, type Params } from "../client/methods";
import { useSession } from "../client/session";
import { Spinner, Tool } from "../controls/controls";
import { sentence } from "../controls/wording";
import type { Cell } from "./cells";
import { TextField } from "./fields";

interface Props {
  subject: Pick<Params<"buffers/find">, "resource" | "at" | "view">;
  from?: Cell;
  onFound: (match: BufferMatch) => void;
}

export function Search({ subject, from, onFound }: Props) {
  const session = useSession();
  const [test, setTest] = useState("");
  const [outcome, setOutcome] = useState<{ busy?: boolean; words?: string }>({});
  const running = useRef<AbortController | undefined>(undefined);
  const stop = () => {
    running.current?.abort();
    setOutcome({});
  };
  useEffect(() => stop, [JSON.stringify(subject)]);

  const find = (backward: boolean) => {
    stop();
    const { signal } = (running.current = new AbortController());
    const params = { ...subject, test: test.trim() || "nonfinite", backward, after: from && [from.row, from.column] };
    setOutcome({ busy: true });
    session.callWithProgress("Searching the buffer", "buffers/find", params, signal).then(
      ({ matches: [match] }) => {
        if (signal.aborted) return;
        setOutcome({ words: match ? undefined : "No results" });
        if (match) onFound(match);
      },
      (error: unknown) => signal.aborted || setOutcome({ words: sentence(messageOf(error)) }),
    );
  };
  const onInput = (typed: string) => {
    stop();
    setTest(typed);
  };

  return (
    <div class="line" role="search" onKeyDown={(event) => event.key === "Escape" && stop()}>
      <TextField
        label="Find"
        size={18}
        value={test}
        placeholder="nan, > 0.5, abs > 9"
        onInput={onInput}
        onEnter={find}
      />
      <Tool icon="arrow-up" label="Previous Match" onClick={() => find(true)} />
      <Tool icon="arrow-down" label="Next Match" onClick={() => find(false)} />
      {outcome.busy && <Spinner />}
      <span role="status" class="tone-error">
        {outcome.words}
      </span>
    </div>
  );
}
