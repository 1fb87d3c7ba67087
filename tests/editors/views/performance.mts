// Profiling in the views: the Summary, the navigator, the timeline and the counters. No time is asserted.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  call,
  computeLabelled,
  copyOfDemo,
  first,
  noDriver,
  pass,
  second,
  visit,
  vkscope,
  workersOf,
} from "./browser.mts";

async function open(t, file, options) {
  const view = await visit(t, file, options);
  const { page, row } = view;
  return {
    ...view,
    tracks: page.getByRole("application", { name: "Tracks" }),
    chosen: (node) => page.locator(`.chosen[data-path="${node.path}"]`),
    navigatedTo: (node) => row(node).and(page.locator("[aria-selected=true]")).waitFor(),
    /** Until the page has seen the end of the run. */
    async settled() {
      await page.getByRole("heading", { name: /of GPU time/ }).waitFor();
      await page.locator(".performance").getByRole("progressbar").waitFor({ state: "detached" });
    },
    texts: (selector, wanted) =>
      page.waitForFunction(
        ([selector, wanted]) =>
          wanted.every((text, index) => document.querySelectorAll(selector)[index]?.textContent === text),
        [selector, wanted.slice(0, 5)],
      ),
  };
}

const passes = call("navigator/find", { kind: "pass" }).nodes;
const labels = (rows) => rows.map(({ label }) => label);

test("a profile after the replay fills the Summary, the navigator, the timeline and the counters", async (t) => {
  const view = await open(t, copyOfDemo("profiled.vkscope"));
  const { page, rpc, tab, button, region, row, saved, tracks, chosen, navigatedTo, settled, texts } = view;

  await t.test("the Summary and the navigator", async () => {
    await row(pass).waitFor();
    assert.equal(await page.locator(".node-time").count(), 0);
    await page.getByRole("checkbox", { name: "Profile after replay" }).check();
    await button("Replay").click();
    await button("Show Performance").waitFor();
    const { vertices } = (await rpc("profiling/status")).profile;
    await region("Performance").getByText(vertices.toLocaleString("en-US"), { exact: true }).waitFor();
    await region("Performance").getByText("do not predict a GPU’s").waitFor();
    await row(pass)
      .locator(".node-time")
      .getByText(/\d [nµm]?s$/)
      .waitFor();
    await button("Show Performance").click();
    await settled();

    await button("Group by Pipeline").click();
    const { rows } = await rpc("profiling/pipelines");
    await texts("[role=treeitem][aria-level='1'] > .label", labels(rows));
    await row(rows[0])
      .getByText(`${(100 * rows[0].share).toFixed(1)}%`)
      .waitFor();
    await button("Outline").click();
  });

  await t.test("the timeline leads and follows the navigator, and opens a pass", async () => {
    await row(pass).click();
    await chosen(pass).waitFor();
    await tracks.press("Enter");
    await page.locator(".lane-commands").waitFor();
    await tracks.press("ArrowDown");
    await tracks.press("Home");
    await navigatedTo(first);
    await tracks.press("ArrowRight");
    await navigatedTo(second);
    await region("Selected Span").getByText("of its pass").waitFor();
    await row(first).click();
    await page.locator(".lane-commands").locator(chosen(first)).waitFor();

    const box = await page.locator(`.span[data-path="${pass.path}"]`).boundingBox();
    await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
    await navigatedTo(pass);
    await button("Hide Commands").click();
    await page.locator(".lane-commands").waitFor({ state: "detached" });
  });

  await t.test("the timeline zooms, measures a range and exports", async () => {
    const fitted = (pressed) => page.getByRole("button", { name: "Fit", pressed }).waitFor();
    await tracks.press("0");
    await fitted(true);
    const ruler = await page.locator(".ruler .plot").boundingBox();
    await page.mouse.move(ruler.x + ruler.width / 2, ruler.y + 60);
    await page.mouse.wheel(0, -300);
    await fitted(false);
    await button("Fit").click();

    await page.mouse.move(ruler.x + ruler.width / 2, ruler.y + 8);
    await page.mouse.down();
    await page.mouse.move(ruler.x - 20, ruler.y + 8);
    await page.mouse.up();
    const { durationNs } = await rpc("profiling/timeline");
    const half = await rpc("profiling/range", { startNs: 0, endNs: Math.round(durationNs / 2) });
    await texts("[aria-label='In the Range'][aria-busy=false] .link", labels(half.passes).slice(0, 1));
    await tracks.press("Escape");
    await region("Range").waitFor({ state: "detached" });
    await tracks.press("m");
    await texts("[aria-label='In the Range'][aria-busy=false] .link", [pass.label]);
    await region("Range").getByText("100%").first().waitFor();

    const { name, bytes } = await saved(() => button("Export for Perfetto").click());
    const names = JSON.parse(bytes).traceEvents.map((event) => event.name);
    assert.equal(name, "timeline.json");
    for (const { label } of passes) assert.ok(names.includes(label), label);
  });

  await t.test("the counters sort, narrow, open a pass, compare and export", async () => {
    const shows = (rows) =>
      texts(".counters > .table[aria-busy=false] [role=gridcell]:first-child .link", labels(rows));
    await region("Selected Span").getByRole("button", { name: "Counters" }).click();
    await shows(passes);
    const table = page.getByRole("grid", { name: "Passes" });
    await table.getByRole("row", { selected: true }).getByText(pass.label).waitFor();
    assert.equal(await page.locator(".counter-graph .bars > div").count(), passes.length);

    await page.getByLabel("Counter Set").selectOption("geometry");
    await table.getByRole("columnheader", { name: "Overdraw" }).waitFor({ state: "detached" });
    const vertices = table.getByRole("columnheader", { name: "Vertices", exact: true });
    await vertices.getByRole("img", { name: "counted" }).waitFor();
    await vertices.getByRole("button").click();
    const query = { set: "geometry", sortBy: "vertices" };
    await shows((await rpc("profiling/counters", query)).rows);
    assert.equal(await page.getByLabel("Counter in the Graph").inputValue(), "vertices");
    const csv = await saved(() => button("Export CSV").click());
    assert.equal(csv.bytes.toString(), (await rpc("profiling/exportCounters", query)).text);
    await vertices.getByRole("button").click();
    await vertices.getByRole("button").click();
    await shows(passes);

    const filter = page.locator(".counters").getByRole("textbox", { name: "Filter" });
    await filter.fill("nothing is called this");
    await page.getByText("Nothing matches.").waitFor();
    await filter.fill(pass.label);
    await shows([pass]);
    await table.press("Home");
    await table.press("Enter");
    await shows([first, second]);
    await page.getByRole("grid", { name: "Commands" }).press("ArrowDown");
    await navigatedTo(first);

    // The device must have counted what the draw asked for.
    const { indexCount, instanceCount } = call("navigator/node", { node: first.path }).call.arguments;
    await region("Detail").getByRole("columnheader", { name: "Its Pass" }).waitFor();
    const counted = region("Detail").getByRole("row", { name: /^Vertices counted/ });
    assert.equal(
      await counted.getByRole("gridcell").nth(1).textContent(),
      (indexCount * instanceCount).toLocaleString("en-US"),
    );
    await region("Detail").getByRole("button", { name: "Timeline" }).click();
    await tab("Timeline", true).waitFor();
    await page.locator(".lane-commands").locator(chosen(first)).waitFor();
  });

  await t.test("the mode and Measure Afresh ask for another profile", async () => {
    const started = async (action) => {
      const asked = page.waitForRequest((request) => request.postData()?.includes("profiling/start"));
      await action();
      return (await asked).postDataJSON().params;
    };
    assert.equal((await started(() => button("Measure Afresh").click())).afresh, true);
    assert.equal((await started(() => page.getByLabel("Timing Mode").selectOption("overlapped"))).mode, "overlapped");
    const { profile } = await rpc("profiling/passes", { mode: "overlapped" });
    await page.locator(".performance > header").getByText(profile.check.message.slice(1, -1)).waitFor();
    assert.equal(await page.getByLabel("Timing Mode").inputValue(), profile.mode);
  });
});

test("another client's profile reaches the open views, and its labels stay text", async (t) => {
  const label = '<script>";x';
  vkscope("capture", "-o", "marked.vkscope", "--label", "Prefix sum", "--", computeLabelled(label));
  const { page, rpc, tab, button, region, settled } = await open(t, "marked.vkscope");
  await tab("Performance").click();
  await button("Profile").waitFor();
  await tab("Dependencies").click();
  await page.locator(".card").first().waitFor();
  assert.equal(await page.locator(".card.critical").count(), 0);

  await rpc("profiling/start");
  await page.locator(".card.critical").first().waitFor();
  await tab("Performance").click();
  await settled();
  await page.getByRole("treeitem", { name: label }).first().click();
  await tab("Counters").click();
  await page.getByRole("grid", { name: "Passes" }).getByRole("button", { name: label }).first().click();
  await tab("Timeline").click();
  await region("Selected Span").getByText(label).waitFor();
  await button("Zoom to Selection").click();
  await page.locator(".span").getByText(label).first().waitFor();
  assert.equal(await page.locator("body script").count(), 0);
});

test("a run shows its progress and can be cancelled, and the next one works", async (t) => {
  const { page, server, tab, button, settled } = await open(t, copyOfDemo("cancelled.vkscope"));
  // The first thumbnail has started the worker. While that is stopped, no run can end.
  await page.locator(".thumbnail img").first().waitFor();
  await tab("Performance").click();
  await button("Profile").waitFor();
  const workers = workersOf(server).map(Number);
  const signal = (name) =>
    workers.filter((id) => workersOf(server).includes(`${id}`)).map((id) => process.kill(id, name));
  signal("SIGSTOP");
  try {
    await button("Profile").click();
    await page.locator(".status-bar").getByText("Profiling").waitFor();
    await page.locator(".performance").getByRole("progressbar").waitFor();
    const answered = page.waitForResponse((answer) => answer.request().postData()?.includes("profiling/cancel"));
    await page.locator(".performance").getByRole("button", { name: "Cancel" }).click();
    await answered;
  } finally {
    signal("SIGCONT");
  }
  await page.locator(".performance").getByText("Profiling was cancelled.").waitFor();
  await button("Profile").click();
  await settled();
});

test("the Performance tab says why there is no profile, with no device or no trust", async (t) => {
  const host = { replayAllowed: false, show: { tab: "Performance", target: { section: "Counters" } } };
  const { page, asked, button } = await open(t, copyOfDemo("unprofiled.vkscope"), { env: noDriver, host });
  const panel = page.getByRole("tabpanel", { name: "Performance" });
  await panel.getByText("until you trust this workspace").waitFor();
  assert.deepEqual(
    [...asked].filter((method) => /^(profiling|devices)/.test(method)),
    ["profiling/status"],
  );
  await page.evaluate("host({ replayAllowed: true })");
  await panel.getByText("Profiling needs a Vulkan device").waitFor();
  assert.equal(await button("Profile").count(), 0);
});

test("a timeline of 5,000 passes makes few elements, stacks what overlaps, and reaches its last pass", async (t) => {
  const { page, answer, tab, button, region, tracks } = await open(t, "demo.vkscope");
  const span = (index) => ({
    path: index === 4999 ? pass.path : `made/up${index}`,
    label: `Pass ${index}`,
    startNs: 1000 * index,
    timeNs: index === 10 ? 1500 : 1000,
    commands: 1,
    basis: "measured",
  });
  const spans = Array.from({ length: 5000 }, (_, index) => span(index));
  const missing = ["This device has no pipeline statistics."];
  const profile = { device: "A GPU", mode: "overlapped", repeats: 5, gpuTimeNs: 5e6, missing, notes: [] };
  const lanes = [{ kind: "render", label: "Render", group: "Queue 0", spans }];
  await answer("profiling/status", { state: "ready", revision: 1, profile });
  await answer("profiling/timeline", { durationNs: 5e6, frames: [], tracks: lanes, counters: [], profile });
  await page.reload();
  await region("Performance").getByText("unavailable").waitFor();
  await tab("Performance").click();
  await page.locator(".performance").getByText(missing[0]).waitFor();
  await page.locator(".lane-render").nth(1).waitFor();
  assert.ok((await tracks.locator("*").count()) < 100);
  await page.locator(`[role=treeitem][data-path="${pass.path}"]`).click();
  await button("Zoom to Selection").click();
  await page.locator(".span").getByText("Pass 4999").waitFor();
});
