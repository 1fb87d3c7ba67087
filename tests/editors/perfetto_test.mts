// Reads the exported timeline with the trace engine of Chrome's DevTools, and compares with what the backend says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { built } from "./programs.mts";

const { analyzeEvents } = await import(
  new URL("../../editors/node_modules/@paulirish/trace_engine/analyze-trace.mjs", import.meta.url).href
);
const vkscope = (...words) => execFileSync(built("vkscope"), words, { encoding: "utf8" });

test("another parser finds every track and span of the timeline in its export", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "vkscope-perfetto-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [trace, exported] = [join(folder, "demo.vkscope"), join(folder, "demo.json")];
  const demo = [built("vkscope-demo"), "--frames", "2", "--size", "64x36", "--output", join(folder, "own.png")];
  vkscope("capture", "-o", trace, "--frames", "2", "--", ...demo);
  vkscope("profile", trace, "--perfetto", exported);
  const timeline = JSON.parse(vkscope("call", trace, "profiling/timeline"));

  const { traceEvents } = JSON.parse(readFileSync(exported, "utf8"));
  const { Meta, Renderer } = (await analyzeEvents(traceEvents)).parsedTrace.data;
  const ns = (microseconds) => Math.round(microseconds * 1000);
  const found = [...Renderer.processes].flatMap(([pid, { threads }]) =>
    [...threads.values()].flatMap(({ name, entries }) =>
      entries
        .filter((entry) => entry.ph === "X")
        .map((entry) => [Meta.processNames.get(pid).args.name, name, entry.name, ns(entry.ts), ns(entry.dur)]),
    ),
  );
  const expected = [{ group: "Frames", label: "Frames", spans: timeline.frames }, ...timeline.tracks].flatMap((track) =>
    track.spans.map((span) => [track.group, track.label, span.label, span.startNs, span.timeNs]),
  );
  assert.ok(expected.some(([, track, name]) => track === "Render" && name === "Shadows"));
  assert.deepEqual(found.sort(), expected.sort());

  const vertices = traceEvents.filter((event) => event.ph === "C" && event.name === "Vertices");
  assert.equal(
    vertices.reduce((sum, event) => sum + event.args.count, 0),
    timeline.profile.vertices,
  );
});
