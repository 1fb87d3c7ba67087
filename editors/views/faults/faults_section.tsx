// The Summary's searches for the first NaN and for accesses out of bounds, each of which opens in the debugger.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { BoundsFault, FirstNan } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Failure, Icon, Link, NodeLink, Notice, Notices, Pending, Spinner } from "../controls/controls";
import { counted, fileName, sentence } from "../controls/wording";
import { useOpen } from "../resource/open_link";
import "./faults.css";

const progress = "Replaying with probes";
const pageSize = 16;

interface FaultProps {
  of: BoundsFault | FirstNan;
  message: string;
  onDebug: () => void;
  children?: ComponentChildren;
}

function Fault({ of: { file, line, text, title, node, nodeLabel }, message, onDebug, children }: FaultProps) {
  return (
    <li class="fault">
      <Icon name="error tone-error" />
      <div>
        <p>{message}</p>
        <p class="fault-line">
          <span class="faint" title={file}>
            {file ? fileName(file) : "disassembly"}:{line}
          </span>{" "}
          <code>{text}</code>
        </p>
        {children}
        <p>
          {title} <span class="faint">of</span> {node && <NodeLink path={node} label={nodeLabel} />}
          <span class="faint"> · </span>
          <Link onClick={onDebug}>Debug</Link>
        </p>
      </div>
    </li>
  );
}

function First({ infinities }: { infinities: boolean }) {
  const open = useOpen();
  const query = useQuery("shader/firstNaN", { infinities }, { progress });
  const first = query.value;
  if (query.busy || query.refreshing) return <Spinner />;
  if (!first) return <Failure of={query} />;
  const { debug, step, operation, operands = [], direct, copiedBy } = first;
  return (
    <>
      {debug ? (
        <ul>
          <Fault
            of={first}
            message={`${operation} makes the first NaN${infinities ? " or infinity" : ""} that reaches a resource.`}
            onDebug={() => open({ id: "", kind: "debugger", debug, step })}
          >
            {operands.map(({ type, name, value }, index) => (
              <p key={index}>
                <span class="faint">Operand</span> <code>{`${name ?? type} = ${value.join(", ")}`}</code>
              </p>
            ))}
            {!direct && <p class="faint">It passes the value on. The one that arrived may be another invocation’s.</p>}
          </Fault>
        </ul>
      ) : (
        <Notice tone={copiedBy ? "warning" : "pass"}>{first.message}</Notice>
      )}
      {debug && copiedBy && (
        <Notice tone="warning">
          Before that, <NodeLink path={copiedBy} /> stores one that it read, or whose making is not followed.
        </Notice>
      )}
      <Notices tone="warning" of={first.warnings.map(sentence)} />
    </>
  );
}

function OutOfBounds() {
  const session = useSession();
  const open = useOpen();
  const [commands, setCommands] = useState(pageSize);
  const query = useQuery("shader/outOfBounds", { commands }, { progress });
  const found = query.value;
  // An old access's number would locate another.
  if (query.refreshing) return <Spinner />;
  if (!found) return <Pending of={query} />;
  const debug = (locate: number) =>
    void session.callWithProgress("Running the shader", "shader/outOfBounds", { commands, locate }).then((answer) => {
      const { debug, step } = answer.accesses[locate] ?? {};
      const news = answer.warnings.filter((warning) => !found.warnings.includes(warning));
      if (news.length > 0) session.problem.value = news.join(" ");
      open({ id: "", kind: "debugger", debug, step });
    }, session.report);
  return (
    <>
      {found.accesses.length === 0 && (
        <Notice tone="pass">No access was found out of bounds, in {counted(found.checked, "command")}.</Notice>
      )}
      <ul>
        {found.accesses.map((access, index) => (
          <Fault
            key={index}
            of={access}
            message={access.message + (access.count > 1 ? ` The first of ${counted(access.count, "time")}.` : "")}
            onDebug={() => debug(index)}
          />
        ))}
      </ul>
      {query.busy && <Spinner />}
      {found.more && !query.busy && <Link onClick={() => setCommands(2 * commands)}>Search Later Commands</Link>}
      <Notices tone="warning" of={found.warnings.map(sentence)} />
    </>
  );
}

const searches = {
  "Find First NaN": <First infinities={false} />,
  "Find First NaN or Infinity": <First infinities />,
  "Check Bounds": <OutOfBounds />,
};

export function FaultsSection() {
  const [shown, setShown] = useState<keyof typeof searches>();
  if (!useHost().replayAllowed) return null;
  return (
    <section class="faults" aria-label="Shader Faults">
      <h2>Shader Faults</h2>
      <div class="line">
        {(Object.keys(searches) as (keyof typeof searches)[]).map((name) => (
          <button key={name} class="link" aria-pressed={name === shown} onClick={() => setShown(name)}>
            {name}
          </button>
        ))}
      </div>
      {shown ? searches[shown] : <p class="faint">Each replays the trace with probes in every shader.</p>}
    </section>
  );
}
