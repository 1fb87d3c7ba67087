// The Performance tab's Pipelines section, on the demo: with the plain driver, and under the test layer.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { call, first, visit } from "./browser.mts";

async function openPipelines(t, env) {
  const visited = await visit(t, "demo.vkscope", { env });
  const { rows } = await visited.rpc("profiling/pipelines");
  await visited.tab("Performance").click();
  await visited.tab("Pipelines").click();
  const detail = visited.region("Pipeline");
  const shows = (label) => detail.getByRole("heading", { name: label, exact: true }).waitFor();
  return { ...visited, rows, detail, shows };
}

test("the Pipelines section follows the selection, and gives stages and commands", async (t) => {
  const { page, rpc, button, row, rows, detail, shows } = await openPipelines(t, {});
  await shows(rows[0].label);
  const list = page.getByRole("grid", { name: "Pipelines" });
  await list.getByRole("row", { selected: true }).getByText(rows[0].label).waitFor();
  await list.press("ArrowDown");
  await shows(rows[1].label);

  await rpc("position/goTo", { node: first.path });
  const pipeline = await rpc("profiling/pipeline", { node: first.path });
  await shows(pipeline.label);
  await detail.getByRole("figure").getByText("Fragment").waitFor();
  const [kind] = pipeline.stages[0].kinds;
  const cells = detail.getByRole("row").filter({ hasText: kind.name }).first().getByRole("gridcell");
  assert.deepEqual(
    (await cells.allTextContents()).slice(1, 3),
    [kind.instructions, kind.executed].map((count) => count.toLocaleString("en-US")),
  );

  await button("Commands").click();
  await detail.getByRole("columnheader", { name: "Command" }).getByRole("button").click();
  const { nodes } = call("navigator/find", { kind: "draw", under: pipeline.path });
  await detail.locator(`[aria-busy=false] [aria-rowindex="3"] [title$="${nodes[1].path}"]`).click();
  await row(nodes[1]).and(page.locator("[aria-selected=true]")).waitFor();

  await button("Compiled Code").click();
  await detail.getByText("lacks VK_KHR_pipeline_executable_properties").waitFor();
});

test("under the test layer it gives the driver's statistics and code, and the counters have its columns", async (t) => {
  const { page, rpc, tab, button, saved, detail, shows } = await openPipelines(t, {
    VK_ADD_LAYER_PATH: join(process.env.VKSCOPE_BUILD, "tests/layer"),
    VK_INSTANCE_LAYERS: "VK_LAYER_VKSCOPE_test",
    VKSCOPE_TEST_REPORTS: "counters,executables",
  });
  await rpc("position/goTo", { node: first.path });
  await shows(call("profiling/pipeline", { node: first.path, measure: false }).label);
  await button("Compiled Code").click();
  await detail.getByRole("combobox", { name: "Executable" }).selectOption("Executable 2 (Fragment)");
  // The layer's assembly starts with SPIR-V's magic number, and it takes a register for 16 words.
  await detail.getByText(".word 0x07230203").waitFor();
  await detail.getByRole("combobox", { name: "Representation" }).selectOption("Binary");
  const { bytes } = await saved(() => button("Save Binary").click());
  assert.equal(bytes.readUInt32LE(0), 0x07230203);
  assert.equal(await detail.locator("dt:text-is('Registers') + dd").textContent(), String(bytes.length >> 6));

  await tab("Counters").click();
  await page.getByRole("combobox", { name: "Counter Set" }).selectOption("Vendor Counters");
  await page.getByRole("columnheader", { name: "Tile bytes" }).waitFor();
});
