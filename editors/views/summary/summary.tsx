// A whole trace at a glance: its picture, its work, its memory, its replay and its insights.
import type { MemorySummary, Overview, Summary } from "../../generated/methods";
import { useQuery } from "../client/query";
import { useSession } from "../client/session";
import type { ViewProps } from "../client/tabs";
import { Empty, Failure, Notice, Notices, Pending, RevealLink, Spinner } from "../controls/controls";
import { describeImage, grouped, humanBytes, pictureUrl, sentence } from "../controls/wording";
import { FaultsSection } from "../faults/faults_section";
import { FailedPlugins } from "../plugins/plugin_view";
import { InsightsSection } from "./insights_section";
import { PerformanceSection } from "./performance_section";
import { ReplaySheet } from "./replay_sheet";
import { ResourceLink } from "./resource_link";
import "./summary.css";

const counts: [keyof Overview, string][] = [
  ["frames", "Frames"],
  ["submits", "Submits"],
  ["commandBuffers", "Command buffers"],
  ["renderPasses", "Render passes"],
  ["computePasses", "Compute passes"],
  ["transferPasses", "Transfer passes"],
  ["draws", "Draws"],
  ["dispatches", "Dispatches"],
  ["transfers", "Transfers"],
];

const memoryKinds: [keyof MemorySummary, string][] = [
  ["buffers", "Buffers"],
  ["textures", "Textures"],
  ["attachments", "Attachments"],
];

function PreviewFigure({ preview }: Pick<Summary, "preview">) {
  const picture = useQuery(
    "summary/preview",
    preview ? { maxWidth: 1280, maxHeight: 1280, encoding: "png" } : undefined,
  );
  if (!preview)
    return (
      <figure class="preview">
        <Empty icon="file-media">This trace presents and writes no image. Its work is in the navigator.</Empty>
      </figure>
    );
  return (
    <figure class="preview">
      {picture.value && <img alt="Preview" src={pictureUrl(picture.value)} />}
      {picture.busy && <Spinner />}
      <Failure of={picture} />
      <figcaption class="faint">
        <ResourceLink of={preview} /> · {describeImage(preview.image)} · the last image{" "}
        {preview.presented ? "presented" : "written"}
      </figcaption>
    </figure>
  );
}

function MemorySection({ memory }: { memory: MemorySummary }) {
  const row = (kind: keyof MemorySummary, label: string) => (
    <tr key={kind} class={kind}>
      <th scope="row">
        {kind !== "total" && kind !== "unused" && <span class={`swatch ${kind}`} />}
        {label}
      </th>
      <td class="faint">{grouped(memory[kind].count)}</td>
      <td>{humanBytes(memory[kind].bytes)}</td>
    </tr>
  );
  return (
    <section aria-label="Memory">
      <h2>Memory</h2>
      <div class="shares" aria-hidden="true">
        {memoryKinds.map(
          ([kind]) =>
            memory[kind].bytes > 0 && (
              <span key={kind} class={`swatch ${kind}`} style={{ flexGrow: memory[kind].bytes }} />
            ),
        )}
      </div>
      <table>
        <tbody>
          {memoryKinds.map(([kind, label]) => row(kind, label))}
          {row("total", "Total")}
          {memory.unused.count > 0 && row("unused", "of which unused")}
        </tbody>
      </table>
      <RevealLink tab="Memory" />
    </section>
  );
}

export function SummaryView({ target }: ViewProps) {
  const query = useQuery("summary/get", { insights: false }, { version: useSession().profileRevision.value });
  const summary = query.value;
  if (!summary)
    return (
      <div class="summary">
        <Pending of={query} />
      </div>
    );
  return (
    <div class="summary">
      <header>
        <h1>{summary.program}</h1>
        <p class="faint">
          Captured {summary.scope}
          {summary.devices.map((device) => ` · ${device.name} · ${device.driver}`)}
        </p>
        {summary.hidden.length > 0 && (
          <details class="faint">
            <summary>Extensions and features hidden from the program: {summary.hidden.length}</summary>
            {summary.hidden.join(", ")}
          </details>
        )}
        {summary.cutShort && (
          <Notice tone="warning">This trace is cut short. What it holds can still be explored.</Notice>
        )}
        <Notices tone="info" of={summary.notes.map(sentence)} />
        <FailedPlugins />
      </header>
      <div>
        <PreviewFigure preview={summary.preview} />
        <ReplaySheet />
        <FaultsSection />
      </div>
      <div>
        <section aria-label="Overview">
          <h2>Overview</h2>
          <table>
            <tbody>
              {counts.map(([name, label]) => (
                <tr key={name} class={summary.overview[name] ? undefined : "faint"}>
                  <th scope="row">{label}</th>
                  <td>{grouped(summary.overview[name])}</td>
                </tr>
              ))}
            </tbody>
          </table>
          <RevealLink tab="Dependencies" />
        </section>
        <PerformanceSection />
        <MemorySection memory={summary.memory} />
      </div>
      <InsightsSection target={target} />
    </div>
  );
}
