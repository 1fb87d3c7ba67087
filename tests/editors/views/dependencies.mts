// The Dependencies viewer. What feeds what in the demo comes from docs/demo.md.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { call, computeLabelled, first, folder, pass, programs, visit, vkscope } from "./browser.mts";

/** Opens the viewer from the Summary. */
async function open(t, file = "demo.vkscope", options = {}, prepare = undefined) {
  const view = await visit(t, file, options);
  const { page } = view;
  await prepare?.(view);
  await view.button("Show Dependencies").click();
  const panel = page.getByRole("tabpanel", { name: "Dependencies" });
  const surface = panel.getByRole("application");
  const details = panel.getByRole("complementary");
  const settled = () => page.locator(".dependencies[aria-busy=false]").waitFor();
  await settled();
  return {
    ...view,
    panel,
    surface,
    details,
    settled,
    item: (name) => surface.getByRole("group", { name, exact: true }),
    card: (node) => surface.locator(`.card:not(.fold)[data-node="${node.path}"]`),
    explained: (title) => panel.locator("aside[aria-busy=false] h2").getByText(title, { exact: true }).waitFor(),
    listed: (list, name) => details.getByRole("region", { name: list }).getByRole("button", { name, exact: true }),
    at: (node) => page.locator(".status-bar").getByText(node.path).waitFor(),
  };
}

const passNamed = (filter) =>
  call("navigator/find", { kind: "pass", filter }).nodes.find(({ label }) => label === filter);

test("a user follows a frame's data through the three levels, in step with the navigator", async (t) => {
  const view = await open(t);
  const { page, rpc, button, tab, surface, card, explained, listed, at, pixelsOf } = view;
  const lighting = passNamed("Deferred lighting");

  // Moving the position reveals its pass, and leaves the tab alone.
  await rpc("position/goTo", { node: first.path });
  await explained("G-buffer");
  await button("Frame Structure").click();
  await surface.locator(".card.selected .nameplate").getByText("G-buffer").waitFor();
  assert.equal(await surface.locator(".tile").count(), 0);
  assert.equal((await rpc("position/get")).node.path, first.path);

  const albedo = card(pass).getByRole("group", { name: "Albedo and metallic" });
  await button("Resources and Actions").click();
  assert.deepEqual(await albedo.locator(".action").allTextContents(), ["clear", "store"]);
  assert.equal(await albedo.getByText("128×72").count(), 0);
  await button("Large Thumbnails").click();
  await albedo.getByText(/R8G8B8A8.*128×72/).waitFor();
  const { picture } = call("attachments/thumbnail", { at: pass.path, resource: "Albedo and metallic" });
  const shown = await pixelsOf(await albedo.locator("img").getAttribute("src"));
  assert.ok(shown === (await pixelsOf(`data:image/png;base64,${picture.data}`)), "the tile has another picture");
  assert.equal(await card(passNamed("Anti-aliasing")).count(), 0, "a pass that is far out of sight is drawn");

  // A consumer's name leads to it, and the navigator follows.
  await listed("Consumers", "Deferred lighting").first().click();
  await explained("Deferred lighting");
  await at(lighting);
  await listed("Producers", "Shadows").first().waitFor();
  await button("Fit").click();
  await card(pass).and(page.locator(".producer")).waitFor();
  await card(passNamed("Embers")).and(page.locator(".consumer")).waitFor();
  await card(passNamed("Anti-aliasing")).and(page.locator(".unrelated")).waitFor();
  await card(passNamed("Meter exposure")).and(page.locator(".dead")).waitFor();

  // An edge is explained too.
  await surface.locator(".edge.data.related", { hasText: "Shadow map" }).first().dispatchEvent("click");
  await surface.locator(".edge.selected").waitFor({ state: "attached" });
  await listed("Consumers", "Deferred lighting").first().waitFor();

  // A pinned resource leaves the pile.
  await card(lighting).dispatchEvent("click");
  await explained("Deferred lighting");
  await button("Resources and Actions").click();
  const shadowMap = card(lighting).getByRole("group", { name: "Shadow map" });
  await card(lighting).locator(".pile").waitFor();
  assert.equal(await shadowMap.count(), 0);
  const entry = view.details.getByRole("region", { name: "Resources" }).getByRole("listitem");
  await entry.filter({ hasText: "Shadow map" }).getByRole("button", { name: "Pin" }).click();
  await shadowMap.getByText("read").waitFor();

  // All of it is kept behind another tab.
  const place = await shadowMap.boundingBox();
  await tab("Summary").click();
  await tab("Dependencies").click();
  assert.deepEqual(await shadowMap.boundingBox(), place);

  await entry.filter({ hasText: "Shadow map" }).getByRole("button", { name: "Reveal in Memory" }).click();
  await button("Remove Filter Shadow map").waitFor();
  await page.getByText(/^1 resource,/).waitFor();
});

test("modes, the filter, find, focus and folds narrow the graph, which can be exported", async (t) => {
  const view = await open(t);
  const { button, panel, surface, card, item, explained, at, saved, settled } = view;
  const gone = (locator) => locator.first().waitFor({ state: "detached" });
  const there = (locator) => locator.first().waitFor({ state: "attached" });

  await there(surface.locator(".edge.data"));
  await panel.getByLabel("Mode").selectOption("Synchronisation");
  await gone(surface.locator(".edge.data"));
  await panel.getByLabel("Mode").selectOption("Data Flow");
  await there(surface.locator(".edge.data"));

  // Each of the two frames has one.
  const meters = call("navigator/find", { kind: "pass", filter: "meter" }).nodes;
  await surface.press("Control+f");
  await view.page.keyboard.type('"meter exposure"');
  await panel.getByText("1 of 2").waitFor();
  await at(meters[0]);
  await button("Next Match").click();
  await at(meters[1]);
  await button("Previous Match").click();
  await at(meters[0]);
  await panel.getByLabel("Find").fill("zebra");
  await panel.getByText("No results").waitFor();

  await view.rpc("position/goTo", { node: passNamed("Ambient occlusion").path });
  await explained("Ambient occlusion");
  await button("Leads to it").click();
  await settled();
  await button("Fit").click();
  await panel.getByText(/Showing \d+ of \d+ passes: those that lead to/).waitFor();
  await there(card(pass));
  assert.equal(await card(passNamed("Deferred lighting")).count(), 0);
  await button("Leads to it").click();
  await settled();
  await button("Follows from it").click();
  await panel.getByText(/those that follow from/).waitFor();
  await button("Fit").click();
  await there(card(passNamed("Deferred lighting")));
  assert.equal(await card(pass).count(), 0);
  await button("Show all").click();

  await panel.getByLabel("Filter").fill("zebra");
  await button("Show all passes").click();
  await panel.getByLabel("Filter").fill('"tone mapping"');
  await panel.getByText(/Showing 2 of/).waitFor();
  await button("Export").click();
  const svg = await saved(() => button("Save as SVG").click());
  assert.equal(svg.name, "demo-dependencies.svg");
  assert.match(svg.bytes.toString(), /<svg[^]*Tone mapping/);
  assert.doesNotMatch(svg.bytes.toString(), /G-buffer/);
  await button("Export").click();
  assert.equal((await saved(() => button("Save as PNG").click())).bytes.toString("latin1", 1, 4), "PNG");
  await button("Show all").click();
  await settled();

  // The keyboard opens a fold, walks into it, and closes it again.
  await button("Close All Folds").click();
  await there(item("Frame 2").and(surface.locator(".fold")));
  await surface.press("Home");
  await explained("Frame 2");
  await surface.press("Enter");
  await there(item("Frame 2").and(surface.locator(".cluster")));
  await surface.press("ArrowDown");
  await there(surface.locator(".card.selected"));
  await surface.press("Backspace");
  await there(item("Frame 2").and(surface.locator(".fold")));
  await surface.press("Escape");
  await view.region("Legend").waitFor();
});

test("hazards and the critical path are marked, and a probe run can be cancelled and begun again", async (t) => {
  // The demo has no hazard, no profile and nothing bindless, so the backend's answers are marked here.
  let probes = 0;
  const { page, button, panel, surface, listed } = await open(t, "demo.vkscope", {}, ({ page }) =>
    page.route("**/rpc", async (route) => {
      const { method, params } = route.request().postDataJSON();
      if (method === "dependencies/outline" && ++probes === 1) return;
      if (method !== "dependencies/view") return route.fallback();
      const { result } = await (await route.fetch()).json();
      Object.assign(result, { hazards: 1, canProbe: !params.view.probe });
      Object.assign(result.cards[0], { label: "Racy", hazards: 1, critical: true });
      Object.assign(result.edges[0], { kind: "hazard" });
      Object.assign(result.edges[1], { mayAccess: result.canProbe });
      return route.fulfill({ json: { result } });
    }),
  );
  await button("Fit").click();
  await surface.locator(".edge.hazard").waitFor({ state: "attached" });
  await surface.locator(".edge.may").first().waitFor({ state: "attached" });
  await panel.getByRole("region", { name: "Legend" }).getByText("On the critical path").waitFor();
  await panel.getByRole("button", { name: "Cancel" }).click();
  await panel.getByText("no probe run has finished").waitFor();
  await button("Try again").click();
  await page.locator(".edge.may:not(.sample)").waitFor({ state: "detached" });

  await listed("Hazards", "Racy").click();
  await surface.locator(".card.selected").getByRole("img", { name: "Has a hazard" }).waitFor();
  await surface.locator(".card.selected").getByRole("img", { name: "On the critical path" }).waitFor();
});

test("a missing barrier is drawn as a hazard, which says what it lacks", async (t) => {
  vkscope("capture", "-o", "racy.vkscope", "--", join(programs, "vkscope-named-passes"), "first", "racy", "last");
  const { surface, details, listed, explained } = await open(t, "racy.vkscope");
  await listed("Hazards", "last").waitFor();
  await surface.locator(".edge.hazard").dispatchEvent("click");
  await explained("racy → last");
  await details
    .getByText(/TRANSFER_WRITE/)
    .first()
    .waitFor();
});

for (const [name, options, reason] of [
  ["trust", { host: { replayAllowed: false } }, /until you trust this workspace/],
  ["a driver", { env: { VK_DRIVER_FILES: join(folder, "absent.json") } }, /A thumbnail is missing.*driver/],
] as const)
  test(`without ${name} the graph works, and says why it has no thumbnails`, async (t) => {
    const { rpc, asked, button, card, details, explained } = await open(t, "demo.vkscope", options);
    await rpc("position/goTo", { node: pass.path });
    await explained("G-buffer");
    await button("Large Thumbnails").click();
    await card(pass).getByText("Albedo and metallic").waitFor();
    await details.getByText(reason).waitFor();
    assert.equal(asked.has("attachments/thumbnail"), name !== "trust");
  });

test("names stay text in the graph, and a trace with no passes says so", async (t) => {
  const label = "<img src=x>";
  vkscope("capture", "-o", "marked.vkscope", "--", computeLabelled(label));
  const { panel, surface, explained } = await open(t, "marked.vkscope");
  await surface.locator(".card").getByText(label).click();
  await explained(label);
  assert.equal(await panel.locator("img").count(), 0);

  const idle =
    "import wgpu; q = wgpu.gpu.request_adapter_sync().request_device_sync().queue; q.submit([]); q.submit([])";
  vkscope("capture", "-o", "idle.vkscope", "--submits", "2", "--", "python", "-c", idle);
  await (await open(t, "idle.vkscope")).panel.getByText(/no passes/).waitFor();
});
