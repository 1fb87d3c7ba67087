// The shader debugger's view, on the demo.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { captureScene } from "../programs.mts";
import { call, folder, pass, submit, visit } from "./browser.mts";

test("a fragment of a pixel's history opens in the debugger, whose steps and source follow each other", async (t) => {
  const { page, rpc, button, region, tab, attachmentAt } = await visit(t, "demo.vkscope");
  const last = call("navigator/find", { kind: "draw", under: pass.path }).nodes.at(-1);
  await rpc("position/goTo", { node: last.path });
  await tab("Attachments").click();
  await attachmentAt(last);
  await button("Pixel History").click();
  await submit(page.getByLabel("Go to Pixel"), "64, 44");
  const { events } = await rpc("pixel/history", { at: last.path, resource: "color0", pixel: [64, 44] });
  const index = events.findLastIndex((each) => each.kind === "draw" && each.passed);
  const { node, fragments } = events[index];
  const { primitive, output } = fragments.findLast((each) => each.passed);
  await region("Pixel History")
    .locator(".history-event")
    .nth(index)
    .getByRole("button", { name: "Debug" })
    .first()
    .click();

  // Another probe found what that fragment gave.
  const { steps, runs, run } = await rpc("shader/debug", { node, pixel: [64, 44] });
  assert.equal(runs[run].primitive, primitive);
  const gives = (value) => Array.isArray(value) && value.map(Math.fround).join() === output.map(Math.fround).join();
  const giving = steps.findLast((step) => Object.values(step.values).some(gives));
  assert.ok(giving);

  const grid = page.getByRole("grid", { name: "Steps" });
  const source = page.getByRole("grid", { name: "Source" });
  await page.getByText(`${steps.length} steps`, { exact: true }).waitFor();
  await grid.press("End");
  await region("Step")
    .getByText(`:${steps.at(-1).line}`)
    .waitFor();
  await grid.press("ArrowUp");
  await region("Step")
    .getByText(`:${steps.at(-2).line}`)
    .waitFor();
  await source
    .getByRole("row", { selected: true })
    .getByText(String(steps.at(-2).line), { exact: true })
    .waitFor();

  await source.getByText(String(giving.line), { exact: true }).first().click();
  const visits = steps.filter(({ file, line }) => file === giving.file && line === giving.line);
  await page.getByText(new RegExp(`^${visits.length} steps? on .*:${giving.line}`)).waitFor();
  await grid.and(page.locator(":not([aria-busy=true])")).press("End");
  const name = Object.keys(giving.values).find((each) => gives(giving.values[each]));
  await region("Step").getByRole("rowheader", { name, exact: true }).waitFor();

  await submit(page.getByLabel("Pixel", { exact: true }), "(9000, 1)");
  await page
    .getByRole("alert")
    .getByText(/shades no fragment at pixel \[9000, 1\]\. It does shade pixel/)
    .waitFor();
  await page.getByLabel("Shader", { exact: true }).selectOption({ index: 0 });
  await page.getByLabel("Vertex", { exact: true }).waitFor();
  await page
    .getByText(`${(await rpc("shader/debug", { node, stage: "vertex" })).total} steps`, { exact: true })
    .waitFor();
});

test("a dispatch opens at its first invocation, and another can be typed", async (t) => {
  const { page, rpc, button, tab } = await visit(t, "demo.vkscope");
  const [dispatch] = call("navigator/find", { kind: "dispatch" }).nodes;
  await rpc("position/goTo", { node: dispatch.path });
  await tab("Attachments").click();
  await button("Debug").click();
  const run = page.getByLabel("Run", { exact: true });
  await run.filter({ hasText: "Invocation 0, 0, 0" }).waitFor();
  await submit(page.getByLabel("Invocation", { exact: true }), " 3 ");
  await run.filter({ hasText: "Invocation 3, 0, 0" }).waitFor();
  await page
    .getByRole("grid", { name: "Steps" })
    .getByText(/ = 3\b/)
    .first()
    .waitFor();
});

test("the texture viewer's count of NaNs leads to the step that made the first", async (t) => {
  captureScene("shaders_test", "a NaN that a fragment makes*", "VKSCOPE_TEST_NAN", join(folder, "nan.vkscope"));
  const { page, rpc, button, region, tab } = await visit(t, "nan.vkscope", { host: {} });
  await rpc("position/goTo", { node: (await rpc("navigator/find", { kind: "draw" })).nodes.at(-1).path });
  await tab("Attachments").click();
  await button("Debug First NaN").click();
  await page.getByLabel("Run", { exact: true }).filter({ hasText: "Pixel 5, 3" }).waitFor();
  await region("Step")
    .getByRole("row")
    .filter({ hasText: /direction.*NaN/ })
    .waitFor();
  await page
    .getByRole("grid", { name: "Steps" })
    .getByRole("row", { selected: true })
    .getByText(/direction/)
    .waitFor();
});

test("a picked pixel opens in the debugger, where a value is drawn across its neighbours and switches thread", async (t) => {
  captureScene(
    "shaders_test",
    "the pixels around a fragment*",
    "VKSCOPE_TEST_THREADS",
    join(folder, "threads.vkscope"),
  );
  const { page, rpc, button, region, tab } = await visit(t, "threads.vkscope", { host: {} });
  await rpc("position/goTo", { node: (await rpc("navigator/find", { kind: "draw" })).nodes[0].path });
  await tab("Attachments").click();
  await submit(page.getByLabel("Go to Pixel"), "4, 6");
  await button("Debug Pixel").click();
  const runs = (title) =>
    page.getByLabel("Run", { exact: true }).locator(":checked", { hasText: title }).waitFor({ state: "attached" });
  const settled = () => page.locator(".debugger[aria-busy=false] .threads[aria-busy=false]").waitFor();
  const says = (words) =>
    region("Threads").getByRole("status", { name: "Thread" }).filter({ hasText: words }).waitFor();
  await runs("Pixel 4, 6");
  await page.getByRole("grid", { name: "Steps" }).getByText("root = (2, 1)").click();
  await button("Show root Across Threads").click();
  // Twelve columns are drawn. One row discards but for this pixel, and one column has a NaN.
  for (const words of ["181 ran", "11 did not run", "15 NaN"]) await region("Threads").getByText(words).waitFor();
  const cell = (x, y) => region("Threads").locator(`rect[x="${x}"][y="${y}"]`);
  const fillOf = (x, y) => cell(x, y).evaluate((each) => getComputedStyle(each).fill);
  assert.deepEqual(
    [await fillOf(0, 0), await fillOf(7, 0), await fillOf(9, 0)],
    ["rgb(255, 128, 0)", "rgb(255, 0, 0)", "rgb(255, 0, 255)"],
  );
  await page.getByLabel("Components").selectOption({ label: "y" });
  assert.deepEqual([await fillOf(0, 0), await fillOf(7, 0)], ["rgb(255, 255, 255)", "rgb(0, 0, 0)"]);

  const middleOf = async (x, y) => {
    const box = await cell(x, y).boundingBox();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  await page.mouse.move(...(await middleOf(9, 2)));
  await says(/Pixel 9, 2.*root = \(NaN, 0\)/);
  await page.mouse.click(...(await middleOf(7, 5)));
  await runs("Pixel 7, 5");
  await region("Step")
    .getByRole("row")
    .filter({ hasText: /root.*\(2, 0\)/ })
    .waitFor();
  await settled();

  // The picture has kept the keyboard. The pixel below discards, so it stops where the two part.
  await page.keyboard.press("ArrowDown");
  await says(/Pixel 7, 6.*did not run/);
  await page.keyboard.press("Enter");
  await page.getByText("This invocation did not run that step.").waitFor();
  await region("Step").getByText("shader.frag:5").waitFor();

  await page.getByLabel("Pixel", { exact: true }).fill("1, 1");
  await submit(page.getByLabel("Primitive", { exact: true }), "0");
  await page.getByRole("grid", { name: "Steps" }).getByText("root = (2, 0)").waitFor();
  await runs("Pixel 1, 1, primitive 0");
});

test("a sample is chosen by its number", async (t) => {
  captureScene("shaders_test", "under sample shading*", "VKSCOPE_TEST_SAMPLES", join(folder, "samples.vkscope"));
  const { page, rpc, button, tab } = await visit(t, "samples.vkscope", { host: {} });
  await rpc("position/goTo", { node: (await rpc("navigator/find", { kind: "draw" })).nodes[0].path });
  await tab("Attachments").click();
  await button("Debug").click();
  const sample = page.locator(".debugger").getByLabel("Sample", { exact: true });
  await submit(sample, "2");
  await page.getByRole("grid", { name: "Steps" }).getByText("color = (3, 3, 3, 3)").waitFor();
});
