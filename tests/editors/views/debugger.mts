// The shader debugger's view, on the demo.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { call, folder, pass, programs, visit } from "./browser.mts";

test("a fragment of a pixel's history opens in the debugger, whose steps and source follow each other", async (t) => {
  const { page, rpc, button, region, tab, attachmentAt } = await visit(t, "demo.vkscope");
  const last = call("navigator/find", { kind: "draw", under: pass.path }).nodes.at(-1);
  await rpc("position/goTo", { node: last.path });
  await tab("Attachments").click();
  await attachmentAt(last);
  await button("Pixel History").click();
  await page.getByLabel("Go to Pixel").fill("64, 44");
  await page.getByLabel("Go to Pixel").press("Enter");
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

  await page.getByLabel("Pixel", { exact: true }).fill("(9000, 1)");
  await page.getByLabel("Pixel", { exact: true }).press("Enter");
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
  await page.getByLabel("Invocation", { exact: true }).fill(" 3 ");
  await page.getByLabel("Invocation", { exact: true }).press("Enter");
  await run.filter({ hasText: "Invocation 3, 0, 0" }).waitFor();
  await page
    .getByRole("grid", { name: "Steps" })
    .getByText(/ = 3\b/)
    .first()
    .waitFor();
});

test("the texture viewer's count of NaNs leads to the step that made the first", async (t) => {
  const env = { ...process.env, VKSCOPE_TEST_NAN: join(folder, "nan.vkscope") };
  execFileSync(join(programs, "shaders_test"), ["--test-case=a NaN that a fragment makes*"], { env });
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
