// "Why This Value?" for a pixel and for a buffer's cell, on scenes of the shaders plugin's own tests.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { folder, programs, visit } from "./browser.mts";

async function open(t, scene: string, resource: string) {
  const env = { ...process.env, VKSCOPE_TEST_ORIGIN: join(folder, `${resource}.vkscope`) };
  execFileSync(join(programs, "shaders_test"), [`--test-case=${scene} is traced back*`], { env });
  const view = await visit(t, `${resource}.vkscope`);
  const { nodes } = await view.rpc("navigator/find", { kind: "submit" });
  await view.rpc("position/goTo", { node: nodes.at(-1).path });
  await view.tab("Resource").click();
  await view.page.getByRole("textbox", { name: "Open by name" }).fill(resource);
  await view.page.getByRole("textbox", { name: "Open by name" }).press("Enter");
  await view.button("Why This Value?").click();
  return { ...view, panel: view.region("Why This Value?") };
}

test("a black pixel's inputs open, one after another, down to its texel", async (t) => {
  const { page, panel } = await open(t, "a black pixel", "screen");
  await page.getByLabel("Go to Pixel").fill("5, 12");
  await page.getByLabel("Go to Pixel").press("Enter");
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
