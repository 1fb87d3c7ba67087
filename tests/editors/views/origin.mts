// "Why This Value?" for a pixel and for a buffer's cell, and the Summary's faults, on scenes of the shaders plugin's own tests.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { captureScene } from "../programs.mts";
import { folder, submit, visit } from "./browser.mts";

function visitScene(t, scene: string, variable: string, name: string) {
  captureScene("shaders_test", `${scene}*`, variable, join(folder, `${name}.vkscope`));
  return visit(t, `${name}.vkscope`);
}

async function open(t, scene: string, resource: string) {
  const view = await visitScene(t, `${scene} is traced back`, "VKSCOPE_TEST_ORIGIN", resource);
  const { nodes } = await view.rpc("navigator/find", { kind: "submit" });
  await view.rpc("position/goTo", { node: nodes.at(-1).path });
  await view.tab("Resource").click();
  await submit(view.page.getByRole("textbox", { name: "Open by name" }), resource);
  await view.button("Why This Value?").click();
  return { ...view, panel: view.region("Why This Value?") };
}

test("a black pixel's inputs open, one after another, down to its texel", async (t) => {
  const { page, panel } = await open(t, "a black pixel", "screen");
  await submit(page.getByLabel("Go to Pixel"), "5, 12");
  await panel.getByRole("button", { name: /^scene\[12, 5\]/, expanded: false }).press("Enter");
  await panel.getByText("lit = vec4(base.rgb * 0.6, 1.0);").waitFor();
  await panel.getByRole("button", { name: /^albedo\[/ }).click();
  await panel.getByRole("button", { name: "albedo [3, 5] RGB" }).waitFor();
  assert.equal(await panel.getByText("glow").count(), 0);

  await panel.getByRole("button", { name: "Debug" }).last().click();
  await page.getByRole("option", { name: "Pixel 12, 5" }).waitFor({ state: "attached" });
});

test("a buffer's cell leads to a host write", async (t) => {
  const { page, panel } = await open(t, "a buffer element", "source");
  await panel.getByText("Select a cell.").waitFor();
  await page.getByRole("gridcell", { name: "109", exact: true }).click();
  await panel.getByRole("button", { name: "source bytes 20 to 23" }).waitFor();
  await panel.getByRole("button", { name: "staging bytes 36 to 39", expanded: false }).click();
  await panel.getByText("Written by the host").waitFor();
});

test("the Summary lists accesses out of bounds, and one opens at its iteration", async (t) => {
  const { page, button, region } = await visitScene(t, "an access that a loop", "VKSCOPE_TEST_BOUNDS", "bounds");
  const faults = region("Shader Faults");
  await button("Find First NaN").click();
  await faults.getByText("No shader makes a NaN that reaches a resource, in 1 command.").waitFor();
  await button("Check Bounds").click();
  await faults.getByRole("listitem").filter({ hasText: "sums[2 * thread] = sum;" }).waitFor();
  const read = faults.getByRole("listitem").filter({ hasText: "weights[] is read at index 8" });
  assert.match(await read.innerText(), /2 times[^]*:7 sum \+= weights[^]*Invocation 1, 0, 0/);
  await read.getByRole("button", { name: "Debug" }).click();
  await region("Step").getByText("weights[8]").waitFor();
  await page.getByRole("option", { name: "Invocation 1, 0, 0" }).waitFor({ state: "attached" });
});

test("the Summary finds the first NaN, with its operands, and opens its step", async (t) => {
  const { button, region } = await visitScene(t, "a NaN that a fragment makes", "VKSCOPE_TEST_NAN", "nan");
  await button("Find First NaN or Infinity").click();
  const first = region("Shader Faults").getByRole("listitem");
  assert.match(await first.innerText(), /^Normalize[^]*normalize\(away\)[^]*away = 0, 0[^]*Pixel 5, 3/);
  await first.getByRole("button", { name: "Debug" }).click();
  await region("Step")
    .getByRole("row")
    .filter({ hasText: /direction.*NaN/ })
    .waitFor();
});

test("with no command selected, a picked pixel has its origin, its history and its last writer", async (t) => {
  const { page, rpc, region, tab } = await visitScene(t, "a black pixel is traced back", "VKSCOPE_TEST_ORIGIN", "last");
  const pick = async (resource) => {
    await submit(page.getByRole("textbox", { name: "Open by name" }), resource);
    await page.getByRole("heading", { name: resource, exact: true }).waitFor();
    await submit(page.getByLabel("Go to Pixel"), "5, 2");
  };
  const action = (name) => region("Picked Pixel").getByRole("button", { name }).click();
  await tab("Resource").click();
  await pick("albedo");
  await action("Debug Pixel");
  await page.getByText("No single shader invocation").waitFor();
  await region("Why This Value?")
    .getByRole("button", { name: /^albedo \[5, 2\]/ })
    .waitFor();

  await pick("screen");
  await action("Pixel History");
  await region("Pixel History")
    .getByRole("button", { name: /^vkCmdDraw/ })
    .first()
    .waitFor();
  await action("Why This Value?");
  await region("Why This Value?")
    .getByRole("button", { name: /^scene\[2, 5\]/ })
    .waitFor();
  await action("Debug Pixel");
  await page.getByRole("option", { name: "Pixel 5, 2" }).waitFor({ state: "attached" });
  await page.getByRole("grid", { name: "Source" }).getByText(/scene/).first().waitFor();
  assert.equal((await rpc("position/get")).node, undefined);
});
