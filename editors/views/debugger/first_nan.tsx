// Opens the debugger at the operation that made the trace's first NaN, or says why there is none.
import { useState } from "preact/hooks";
import { useSession } from "../client/session";
import { Link } from "../controls/controls";
import { useOpen } from "../resource/open_link";

export function FirstNanLink({ infinities }: { infinities: boolean }) {
  const session = useSession();
  const open = useOpen();
  const [whyNone, setWhyNone] = useState<string>();
  const find = () =>
    void session
      .callWithProgress("Replaying with probes", "shader/firstNaN", { infinities })
      .then(
        ({ debug, step, message, warnings }) =>
          debug ? open({ id: "", kind: "debugger", debug, step }) : setWhyNone([message, ...warnings].join(" ")),
        session.report,
      );
  if (whyNone)
    return (
      <span class="faint" role="status" title={whyNone}>
        No shader was found to make {infinities ? "one" : "a NaN"}
      </span>
    );
  return <Link onClick={find}>Debug First {infinities ? "Infinity" : "NaN"}</Link>;
}
