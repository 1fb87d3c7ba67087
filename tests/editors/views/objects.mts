// The viewers of pipelines, samplers, shaders, acceleration structures and shader binding tables.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { call, first, folder, programs, submit, visit } from "./browser.mts";

async function open({ page, tab }, name) {
  await tab("Resource").click();
  await submit(page.getByLabel("Open by name"), name);
}

test("a pipeline's tree filters and folds, and leads to its shaders; a sampler shows its pattern", async (t) => {
  const view = await visit(t, "demo.vkscope");
  const { page, region, pixelsOf } = view;
  const pipeline = call("navigator/node", { node: first.path }).pipeline.path;
  await open(view, pipeline);
  const tree = page.getByRole("grid", { name: "Properties" });
  const filter = page.locator(".properties").getByLabel("Filter");
  await filter.fill("rasterization cullmode");
  await page.locator('.properties [aria-rowcount="3"][aria-busy=false]').waitFor();
  await tree.getByText(/^VK_CULL_MODE_/).waitFor();
  await tree.press("ArrowDown");
  await tree.press("ArrowLeft");
  await page.locator('.properties [aria-rowcount="2"]').waitFor();
  await filter.press("Escape");

  await tree.getByRole("row").filter({ hasText: "Fragment shader" }).locator(".link").click();
  const code = call("shader/code", { shader: `${pipeline}/fragment` });
  const shown = (name) => page.getByRole("grid", { name, exact: true });
  await shown("Source").getByText("#version").waitFor();
  assert.deepEqual(await page.getByLabel("File", { exact: true }).locator("option").allTextContents(), code.files);
  await page.getByLabel("Show", { exact: true }).selectOption("disassembly");
  await shown("SPIR-V Disassembly").getByText("OpEntryPoint").waitFor();
  await page.getByLabel("Show", { exact: true }).selectOption("decompiled");
  const lacksCross = spawnSync("spirv-cross", ["--revision"]).error;
  await (lacksCross ? page.getByText("needs spirv-cross") : shown("Decompiled GLSL").getByText("#version")).waitFor();

  const sampler = "Tiling sampler";
  await open(view, sampler);
  const { panels } = call("sampler/pattern", { sampler });
  const picture = await region("Test pattern").getByAltText("Anisotropy").getAttribute("src");
  assert.equal(await pixelsOf(picture), await pixelsOf(`data:image/png;base64,${panels[3].picture.data}`));
  await tree.getByText("magFilter").waitFor();
});

test("a structure's outline and 3D view follow each other, and a launch lists its records", async (t) => {
  const file = join(folder, "rays.vkscope");
  const { status } = spawnSync(join(programs, "inspector_test"), ["--test-case=rays: geometries*"], {
    env: { ...process.env, VKSCOPE_TEST_RAY_TRACE: file },
    stdio: "ignore",
  });
  if (status === 77) return t.skip("the driver cannot trace rays");
  assert.equal(status, 0);
  const view = await visit(t, file);
  const { page, rpc, tab, button } = view;
  const [launch] = (await rpc("navigator/find", { kind: "dispatch" })).nodes;
  await rpc("position/goTo", { node: launch.path });
  await open(view, "camp");
  await page.getByText("Top level, 4 instances, 8 primitives").waitFor();
  await page.locator(".structure-scene[aria-busy=false]").waitFor();
  const outline = page.getByRole("grid", { name: "Instances and geometries" });
  await outline.getByText("boxes").click();
  await page.getByText("(0.5, 0, 1) to (2.5, 1, 1.5)").waitFor();

  // From the front, the crate hides the tents.
  const scene = page.getByRole("application", { name: "Acceleration structure" });
  await scene.press("f");
  await outline.press("Home");
  await scene.press("Enter");
  await outline.getByRole("row", { selected: true }).getByText("boxes").waitFor();
  await page.getByLabel("Colour", { exact: true }).selectOption("overlaps");
  await page.getByText("2 other bounds overlap").getByRole("img", { name: "estimated" }).waitFor();
  await button("crates").click();
  await page.getByText("Bottom level, 2 primitives").waitFor();
  await page.getByRole("row", { name: /vkCmdTraceRays.*Read \(may\).*through world/ }).waitFor();

  await tab("Attachments").click();
  await page
    .getByRole("treegrid", { name: "Bindings" })
    .getByRole("button", { name: "table", exact: true })
    .first()
    .click();
  const table = page.getByRole("grid", { name: "Shader binding table" });
  await table.getByText("Hit 2").click();
  await page.getByText("It holds a miss group, in the hit region.").waitFor();
  const record = table.getByRole("row").filter({ hasText: /Hit 1.*number = 0x/ });
  await record.getByRole("button", { name: /^Closest hit/ }).click();
  await page.getByRole("grid", { name: "SPIR-V Disassembly" }).getByText("ClosestHitKHR").waitFor();
});
