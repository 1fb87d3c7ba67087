// The Compare tab: this trace, A, beside another, B, or beside itself on another device.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ComparedChange } from "../../generated/methods";
import { useHost } from "../client/host";
import type { Trace } from "../client/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Empty, Failure, Icon, Link, Notice, Tool, Waiting } from "../controls/controls";
import { Restricted } from "../controls/restricted";
import { Sections } from "../controls/sections";
import { counted, fileName, percentage, sentence } from "../controls/wording";
import { Chooser } from "./chooser";
import { Commands, type Place } from "./commands";
import "./compare.css";
import { Output } from "./output";
import { Resources } from "./resources";
import { Shaders } from "./shaders";
import { SideMark, type Pair } from "./sides";
import { Times } from "./times";

const sections = {
  Commands: { icon: "list-tree" },
  Shaders: { icon: "file-code" },
  Resources: { icon: "database" },
  Output: { icon: "diff" },
  Time: { icon: "pulse" },
};
type Section = keyof typeof sections;

/** The most that Next Change walks through. The trees and their lists have all. */
const mostChanges = 10_000;

function Comparison({ other, active, onEnd }: { other: Trace; active: boolean; onEnd: () => void }) {
  const session = useSession();
  const { replayAllowed } = useHost();
  const onDevices =
    other.path === session.trace.path && other.trace !== session.trace.trace && other.device !== undefined;
  const nameOf = (path: string, device?: string) =>
    onDevices
      ? `${fileName(path)} on ${device ?? "the best fit"}`
      : fileName(other.path) === fileName(session.trace.path)
        ? path
        : fileName(path);
  const names = { a: nameOf(session.trace.path, session.device.value), b: nameOf(other.path, other.device) };

  const [section, setSection] = useState<Section>(onDevices ? "Output" : "Commands");
  const [place, setPlace] = useState<Place>();
  const [shader, setShader] = useState<ComparedChange>();
  const query = useQuery("compare/changes", { other: other.trace, limit: mostChanges }, { progress: "Aligning" });
  const resources = useQuery("compare/resources", query.value && { other: other.trace, limit: 0 }).value?.total;
  const list = query.value;
  const shaders = useMemo(() => list?.changes.filter(({ shaderA, shaderB }) => shaderA && shaderB) ?? [], [list]);

  const pair: Pair = {
    other: other.trace,
    version: session.otherReplays.value[other.trace] ?? 0,
    showRow({ nodeA, nodeB }) {
      if (nodeA) setPlace({ side: "a", node: nodeA.path });
      else if (nodeB) setPlace({ side: "b", node: nodeB.path });
      setSection("Commands");
    },
  };
  const showShader = (change?: ComparedChange) => {
    setShader(change);
    setSection("Shaders");
  };
  const replayed = (view: ComponentChildren) => (replayAllowed ? view : <Restricted />);
  const views: Record<Section, ComponentChildren> | undefined = list && {
    Commands: <Commands changes={list.changes} total={list.total} onShader={showShader} {...{ pair, names, place }} />,
    Shaders: <Shaders pair={pair} changes={shaders} chosen={shader} onChoose={showShader} />,
    Resources: <Resources pair={pair} />,
    Output: replayed(<Output pair={pair} />),
    Time: replayed(<Times pair={pair} />),
  };
  const counts: Partial<Record<Section, number>> = {
    Commands: list?.total,
    Shaders: shaders.length,
    Resources: resources,
  };

  return (
    <div class="compare">
      <header class="line">
        <h2 class="line" title={session.trace.path}>
          <SideMark side="a" /> <span class="label">{names.a}</span>
        </h2>
        <Icon name="arrow-right" />
        <h2 class="line" title={other.path}>
          <SideMark side="b" /> <span class="label">{names.b}</span>
        </h2>
        <Tool icon="close" label="End the Comparison" onClick={onEnd} />
      </header>
      <Failure of={query} />
      {!list && query.busy && <Waiting>Aligning the two traces…</Waiting>}
      {list?.related === false && (
        <Empty icon="circle-slash">
          <p role="status">
            These traces are unrelated: {list.likeness > 0 ? `only ${percentage(list.likeness)}` : "none"} of their work
            has a partner, so there is nothing to align.
          </p>
          <Link onClick={onEnd}>Choose another trace</Link>
        </Empty>
      )}
      {list?.related && views && (
        <>
          {list.total === 0 && resources === 0 && !onDevices && (
            <Notice tone="pass">
              No command, state, shader or resource differs.{" "}
              {section !== "Output" && <Link onClick={() => setSection("Output")}>Compare the outputs</Link>}
            </Notice>
          )}
          {list.notes.length > 0 && (
            <details class="notes faint">
              <summary>{counted(list.notes.length, "note")} on what was not compared</summary>
              {list.notes.map((note) => (
                <p key={note}>{sentence(note)}</p>
              ))}
            </details>
          )}
          <Sections {...{ sections, counts, active }} chosen={section} onChoose={setSection}>
            {(name) => views[name]}
          </Sections>
        </>
      )}
    </div>
  );
}

export function CompareView({ active }: ViewProps) {
  const { comparing } = useHost();
  const session = useSession();
  if (!comparing) return null;
  if (!comparing.other)
    return (
      <div class="compare">
        <Chooser comparing={comparing} />
      </div>
    );
  const onEnd = () => void comparing.choose(undefined).catch(session.report);
  return <Comparison key={comparing.other.trace} other={comparing.other} {...{ active, onEnd }} />;
}
