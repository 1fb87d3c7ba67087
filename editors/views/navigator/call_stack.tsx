// Where the program made a call, for a trace that was captured with --stacks.
import { useState } from "preact/hooks";
import type { StackFrame } from "../../generated/methods";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { Failure, Link, Tool } from "../controls/controls";
import { fileName } from "../controls/wording";

function Frame({ frame }: { frame: StackFrame }) {
  const { openSource } = useHost();
  const { file, line, module } = frame;
  const place = file && line ? `${file}:${line}` : file || module;
  // A system library's debug information names files relative to the machine that built it.
  const findable = frame.inProject || file.startsWith("/");
  return (
    <li class={frame.inProject ? "line" : "line faint"} title={`${frame.function}\n${place}`}>
      <span class="label function">{frame.function}</span>
      <span class="label place faint">
        {openSource && findable ? (
          <Link onClick={() => openSource(file, line || 1)}>{fileName(place)}</Link>
        ) : (
          fileName(place)
        )}
      </span>
    </li>
  );
}

/** Shows nothing for a node with no stack, but keeps its toggle for the next that has one. */
export function CallStack({ node, stack }: { node?: string; stack?: StackFrame[] }) {
  const [onlyProject, setOnlyProject] = useState(false);
  const own = useQuery("navigator/node", node && stack && onlyProject ? { node, onlyProject } : undefined);
  if (!stack) return null;
  const frames = own.value ? (own.value.stack ?? []) : stack;
  return (
    <section class="pane stack" aria-label="Call Stack" aria-busy={own.busy}>
      <div class="title">
        <h2>Call Stack</h2>
        <Tool
          icon="filter"
          label="Only My Project’s Frames"
          pressed={onlyProject}
          onClick={() => setOnlyProject(!onlyProject)}
        />
      </div>
      <div class="members">
        <Failure of={own} />
        {frames.length === 0 && (
          <p class="faint">No frame has a source file of your project. Build the program with -g, and capture again.</p>
        )}
        <ol>
          {frames.map((frame, index) => (
            <Frame key={index} frame={frame} />
          ))}
        </ol>
      </div>
    </section>
  );
}
