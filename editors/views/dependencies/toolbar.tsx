// The controls above the graph: its mode, the filter, finding, folding and export.
import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ViewFolding, ViewMode } from "../../generated/methods";
import { bytesOf } from "../client/bytes";
import { useHost } from "../client/host";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import { Tool } from "../controls/controls";
import { FilterBar, type Filter } from "../controls/filter_bar";
import { optionsOf, Select } from "../controls/select";
import { fileName, grouped } from "../controls/wording";
import type { Graph } from "./graph";

const modes: Record<ViewMode, string> = { all: "All", dataFlow: "Data Flow", synchronisation: "Synchronisation" };
const formats = ["svg", "png", "dot", "json"] as const;
const typingPause = 200;

function GraphFilter({ graph, onLeave }: { graph: Graph; onLeave: () => void }) {
  const { filter = "", match = "all" } = graph.options.value;
  const [typed, setTyped] = useState<Filter>();
  useEffect(() => {
    if (!typed) return;
    const timer = setTimeout(() => {
      graph.narrow(typed);
      setTyped((newest) => (newest === typed ? undefined : newest));
    }, typingPause);
    return () => clearTimeout(timer);
  }, [typed]);
  return <FilterBar value={typed ?? { filter, match }} onChange={setTyped} onLeave={onLeave} />;
}

function Find({
  graph,
  input,
  onLeave,
}: {
  graph: Graph;
  input: RefObject<HTMLInputElement | null>;
  onLeave: () => void;
}) {
  const [search, setSearch] = useState<{ text: string; after?: string; backwards?: boolean; steps?: number }>({
    text: "",
  });
  const { text, after, backwards, steps } = search;
  // Folds and pins are left out: they change no match, and revealing one changes them.
  const { mode, filter, match, leadingTo, followingFrom } = graph.options.value;
  const view = { mode, filter, match, leadingTo, followingFrom };
  const query = useQuery("dependencies/find", text.trim() ? { view, text, after, backwards } : undefined, {
    delay: steps ? 0 : typingPause,
  });
  const found = query.value;
  // Only the user's own search moves the selection, and not a change of the filter under it.
  const revealed = useRef(search);
  useEffect(() => {
    if (query.busy || revealed.current === search) return;
    revealed.current = search;
    if (found?.id !== undefined) graph.reveal(found.id);
  }, [query.busy, search]);
  const step = (back: boolean) =>
    query.busy || setSearch({ text, after: found?.id, backwards: back, steps: (steps ?? 0) + 1 });

  return (
    <div class="filter-bar find" role="search" aria-busy={query.busy}>
      <input
        ref={input}
        aria-label="Find"
        placeholder="Find"
        spellcheck={false}
        value={text}
        onInput={(event) => setSearch({ text: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key === "Enter") step(event.shiftKey);
          if (event.key === "Escape") setSearch({ text: "" });
          if (event.key === "Escape" || event.key === "ArrowDown") onLeave();
        }}
      />
      <output class={found?.total ? "faint" : "tone-error"} title={query.error}>
        {found && (found.total ? `${grouped((found.index ?? 0) + 1)} of ${grouped(found.total)}` : "No results")}
        {query.error && "Failed"}
      </output>
      <Tool icon="arrow-up" label="Previous Match" disabled={!found?.total} onClick={() => step(true)} />
      <Tool icon="arrow-down" label="Next Match" disabled={!found?.total} onClick={() => step(false)} />
    </div>
  );
}

function Export({ graph }: { graph: Graph }) {
  const session = useSession();
  const { saveFile } = useHost();
  const [open, setOpen] = useState(false);
  if (!saveFile) return null;
  const shown = graph.shown.value;
  const save = async (format: (typeof formats)[number]) => {
    setOpen(false);
    const { data = "" } = await session.callWithProgress("Exporting", "dependencies/export", {
      view: shown?.view,
      format,
    });
    const name = `${fileName(session.trace.path).replace(/\.vkscope$/, "")}-dependencies.${format}`;
    saveFile(name, bytesOf(data));
  };
  return (
    <div
      class="export"
      onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget as Node | null) || setOpen(false)}
      onKeyDown={(event) => event.key === "Escape" && setOpen(false)}
    >
      <Tool
        icon="desktop-download"
        label="Export"
        pressed={open}
        disabled={!shown?.cards.length}
        onClick={() => setOpen(!open)}
      />
      {open && (
        <div class="widget">
          {formats.map((format) => (
            <button key={format} onClick={() => void save(format).catch(session.report)}>
              Save as {format.toUpperCase()}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

interface Props {
  graph: Graph;
  findInput: RefObject<HTMLInputElement | null>;
  /** The user has left a text for the graph. */
  onLeave: () => void;
  children: ComponentChildren;
}

export function Toolbar({ graph, findInput, onLeave, children }: Props) {
  const { mode = "all", folding } = graph.options.value;
  const foldingTool = (wanted: ViewFolding, icon: string, label: string) => (
    <Tool
      icon={icon}
      label={label}
      pressed={folding === wanted}
      onClick={() => graph.narrow({ folding: folding === wanted ? "automatic" : wanted, open: [], closed: [] })}
    />
  );
  return (
    <div class="toolbar">
      <Select label="Mode" value={mode} options={optionsOf(modes)} onChange={(mode) => graph.adjust({ mode })} />
      <GraphFilter graph={graph} onLeave={onLeave} />
      <Find graph={graph} input={findInput} onLeave={onLeave} />
      <div class="tools">
        {foldingTool("open", "expand-all", "Open All Folds")}
        {foldingTool("closed", "collapse-all", "Close All Folds")}
        <Export graph={graph} />
        {children}
      </div>
    </div>
  );
}
