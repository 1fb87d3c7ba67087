// The Performance tab's Shaders and Cost Graph, on the demo.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { lineWith } from "../source_lines.mts";
import { call, copyOfDemo, markup, submit, visit } from "./browser.mts";

copyOfDemo("costs.vkscope");
const [lighting] = call("navigator/find", { kind: "pass", filter: '"Deferred lighting"' }).nodes;
const shader = (name) => readFileSync(new URL(`../../../examples/demo/shaders/${name}`, import.meta.url), "utf8");
const source = shader("lighting.frag");
const pixels = 128 * 72;

async function profiled(t, options) {
  const visitor = await visit(t, "costs.vkscope", options);
  await visitor.rpc("profiling/passes");
  const view = visitor.page.getByRole("grid", { name: "Source" });
  return {
    ...visitor,
    view,
    line: (number) => view.locator(`[data-line="${number}"]`),
    selects: (number) => view.locator(`[data-line="${number}"][aria-selected=true]`).waitFor(),
  };
}

test("Shaders gives the selection's lines their counts, and the Cost Graph leads back to them", async (t) => {
  const { page, rpc, tab, button, region, row, view, line, selects } = await profiled(t);
  await rpc("position/goTo", { node: lighting.path });
  await tab("Attachments", true).waitFor();
  await tab("Performance").click();
  await tab("Shaders").click();
  const { lines, files } = await rpc("profiling/lines", { node: lighting.path });
  const { id } = files.find(({ name }) => name.endsWith("/lighting.frag"));
  await page.getByRole("combobox", { name: "File" }).selectOption(id);
  await selects(lines.find(({ fileId }) => fileId === id).line);

  // The pass shades each pixel once, and every branch has joined by its last line.
  const last = lineWith(source, "hdr = vec4(");
  await view.press("End");
  await view.press("ArrowUp");
  await selects(last);
  const [executions, , share, code] = await line(last).getByRole("gridcell").allTextContents();
  assert.equal(executions, pixels.toLocaleString("en-US"));
  assert.match(share, /^[\d.<]+%$/);
  assert.equal(code, source.split("\n")[last - 1]);
  assert.equal(await line(last).locator("[data-token=keyword]").textContent(), "vec4");
  await region("Breakdown").getByText(`Line ${last}`).waitFor();
  await region("Breakdown").getByRole("group", { name: "By kind" }).getByText("Arithmetic").waitFor();
  await region("Breakdown").getByRole("group", { name: "By data type" }).getByText("Float32").waitFor();
  assert.deepEqual(
    await view
      .getByRole("columnheader")
      .getByRole("img")
      .evaluateAll((marks) => marks.map((mark) => mark.ariaLabel)),
    ["counted", "counted", "estimated"],
  );

  const hottest = page.getByRole("grid", { name: "Hottest Lines" });
  for (const key of ["ArrowDown", "ArrowDown"]) await hottest.press(key);
  await selects(lines[1].line);
  await line(lines[1].line).getByText(lines[1].text).waitFor();
  await button("Show the Disassembly").click();
  await view.locator("[aria-selected=true] [data-token=keyword]", { hasText: /^Op/ }).waitFor();
  assert.ok((await view.getByRole("row").count()) < 100);

  await tab("Cost Graph").click();
  const graph = page.getByRole("tree", { name: "Costs" });
  const selected = graph.getByRole("treeitem", { selected: true });
  const widthOf = async (bar) => (await bar.boundingBox()).width / (await graph.boundingBox()).width;
  const { nodes } = await rpc("profiling/costGraph");
  const frame = nodes.find(({ kind }) => kind === "frame");
  await graph.press("ArrowDown");
  await selected.getByText(frame.label).waitFor();
  assert.ok(Math.abs((await widthOf(selected)) - frame.share) < 0.01);
  await graph.press("Enter");
  await button("Zoom Out").and(page.locator(":enabled")).waitFor();
  assert.ok((await widthOf(selected)) > 0.99);
  await graph.press("Escape");

  const find = page.getByRole("textbox", { name: "Find" });
  await find.fill("nothing is called this");
  await page.getByText("No results").waitFor();
  // The graph leaves out what is cheap, so this is the costliest function of the costliest fragment shaders.
  await submit(find, " POINTlight");
  await selected.getByText("pointLight").waitFor();
  await button("Select in Navigator").click();
  const [found] = nodes.filter(({ label }) => label.includes("pointLight")).sort((a, b) => b.share - a.share);
  await row({ path: found.node }).and(page.locator("[aria-selected=true]")).waitFor();
  await button("Show Source").click();
  await selects(found.line);
  assert.equal(
    await line(found.line).locator("code").textContent(),
    shader("shading.glsl").split("\n")[found.line - 1],
  );

  const [other] = (await rpc("navigator/find", { kind: "call" })).nodes;
  await rpc("position/goTo", { node: other.path });
  await page.getByText("The selection runs no shaders.").waitFor();
  await button("Show the Whole Trace").click();
  await page.getByRole("grid", { name: "Stages" }).getByText("Compute").first().waitFor();
});

test("Shaders opens at a line, keeps a trace's words as text, can be cancelled, and obeys trust", async (t) => {
  const { page, rpc, answer, asked, button, view, line, selects } = await profiled(t, {
    host: { replayAllowed: false },
  });
  const show = (target) => page.evaluate((show) => globalThis.host({ show }), { tab: "Performance", target });
  const costs = await rpc("profiling/lines", { node: lighting.path });
  await show({ section: "Shaders", node: lighting.path });
  await page.getByRole("tabpanel", { name: "Performance" }).getByText("until you trust this workspace").waitFor();
  assert.ok(!asked.has("profiling/lines"));

  const isLines = (route) => route.request().postDataJSON().method === "profiling/lines";
  await page.route("**/rpc", (route) => isLines(route) || route.fallback());
  await page.evaluate(() => globalThis.host({ replayAllowed: true }));
  await page.locator(".counting").getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("alert").getByText("Cancelled.").waitFor();

  const file = { ...costs.files[0], name: markup };
  const text = Array.from({ length: 30_000 }, (_, index) => `// ${index + 1} ${markup}`).join("\r\n");
  await answer("profiling/lines", { ...costs, files: [file], notes: [markup, "Early tests were off"] });
  await answer("profiling/source", { ...file, text });
  await button("Try again").click();
  await button("1 More").click();
  await page.getByText("Early tests were off.").waitFor();
  await show({ section: "Shaders", node: lighting.path, file: markup, line: 25_000 });
  await selects(25_000);
  assert.equal(await line(25_000).locator("code").textContent(), `// 25000 ${markup}`);
  assert.ok((await view.getByRole("row").count()) < 100);
  assert.equal(await page.locator(".shader-cost :is(img, script)").count(), 0);
});
