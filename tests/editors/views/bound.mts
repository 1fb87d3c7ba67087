// Bound resources, the Resource tab and a resource's uses, on the demo.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, first, noDriver, second, submit, visit } from "./browser.mts";

test("a draw's bound resources open in the Resource tab, whose uses move the position, with no driver", async (t) => {
  const { page, tab, button, region, rpc } = await visit(t, "demo.vkscope", { env: noDriver });
  const bound = region("Bound Resources");
  const rows = bound.locator("[role=rowgroup] > [role=row]:not([aria-expanded])");
  const { items, previous } = call("bindings/list", { at: second.path });
  assert.equal(previous, first.path);
  await rpc("position/goTo", { node: second.path });
  await page.locator(`[data-listed="${second.path}"]`).waitFor();

  const changed = items.filter((item) => item.changed).length;
  assert.ok(changed > 0 && changed < items.length);
  await button("Only What Changed").click();
  await rows.nth(changed).waitFor({ state: "detached" });
  await bound
    .getByRole("img", { name: "Changed" })
    .nth(changed - 1)
    .waitFor();
  await button("Only What Changed").click();

  const target = items.find(({ slot }) => slot === "color0");
  await bound.getByRole("textbox").fill("color0");
  await rows.nth(1).waitFor({ state: "detached" });
  await rows.getByRole("button", { name: target.resource }).click();
  await tab("Resource", true).waitFor();
  await page.locator(`[data-opened="${target.resourceId}"]`).waitFor();

  const { uses, before } = call("resource/uses", { resource: target.resourceId, at: second.path });
  assert.equal(uses[before - 1].node, second.path);
  await region("Uses").locator(`[aria-selected=true] button[title$="${second.path}"]`).waitFor();
  await region("Uses").locator(`button[title$="${first.path}"]`).click();
  await page.locator(".status-bar").getByText(first.path, { exact: true }).waitFor();

  const [pipeline] = call("resource/list", { filter: "pipeline" }).resources;
  const name = page.getByRole("textbox", { name: "Open by name" });
  await submit(name, ` ${pipeline.id} `);
  await page.locator(`[data-opened="${pipeline.id}"]`).waitFor();
  await button("Previous Resource").click();
  await page.locator(`[data-opened="${target.resourceId}"]`).waitFor();
  await button("Next Resource").click();
  await page.locator(`[data-opened="${pipeline.id}"]`).waitFor();
  await submit(name, "no such thing");
  await page.getByRole("alert").getByText('There is no resource "no such thing"').waitFor();

  await tab("Memory").click();
  await page.getByRole("grid", { name: "Resources", exact: true }).press("ArrowDown");
  await button("Open in Viewer").click();
  await page.locator(`[data-opened="${call("memory/resources", {}).resources[0].id}"]`).waitFor();
});

test("every link among a draw's bound resources opens a viewer that has no complaint", async (t) => {
  const { page, tab, region, rpc } = await visit(t, "demo.vkscope");
  await rpc("position/goTo", { node: first.path });
  const items = call("bindings/list", { at: first.path }).items.filter((item) => item.resourceId);
  const viewers = {
    shader: ".viewer-bar",
    pipeline: "[role=grid], [role=treegrid]",
    vertex: ".buffer-cells[aria-busy=false]",
  };
  assert.ok(Object.keys(viewers).every((kind) => items.some((item) => item.kind === kind)));
  for (const { kind, resource, resourceId } of items) {
    await tab("Attachments").click();
    await region("Bound Resources").getByRole("button", { name: resource, exact: true }).first().click();
    const opened = page.locator(`[data-opened="${resourceId}"]`);
    const contents = viewers[kind] ?? ".buffer-cells[aria-busy=false], .texture-viewer[aria-busy=false]";
    await opened.locator(contents).or(page.getByRole("alert")).first().waitFor();
    assert.deepEqual(await page.getByRole("alert").allTextContents(), [], resource);
  }
});

test("a link to a bind or a barrier shows what it sets, and its arguments", async (t) => {
  const { page, region, rpc } = await visit(t, "demo.vkscope");
  const [dispatch] = call("navigator/find", { kind: "dispatch" }).nodes;
  const item = call("bindings/list", { at: dispatch.path }).items.find(({ kind }) => kind === "descriptor");
  await rpc("position/goTo", { node: item.setBy });
  await page.locator(`[data-listed="${item.setBy}"]`).getByRole("button", { name: item.resource }).first().waitFor();
  await region("Call").getByText("pipelineBindPoint").waitFor();

  const { resourceId, resource } = call("bindings/list", { at: first.path }).items.find(
    ({ slot }) => slot === "color0",
  );
  const { uses } = call("resource/uses", { resource: resourceId });
  const barrier = uses.find(({ label }) => label.includes("Barrier")).node;
  await rpc("position/goTo", { node: barrier });
  await page.locator(`[data-listed="${barrier}"]`).getByRole("button", { name: resource }).first().waitFor();
  await region("Call").getByText("newLayout").first().waitFor();
});

test("Accessed needs a replay, so it waits for trust", async (t) => {
  const { page, button, region, rpc } = await visit(t, "demo.vkscope", { host: { replayAllowed: false } });
  await rpc("position/goTo", { node: first.path });
  const state = region("Bound Resources").getByText("Dynamic state", { exact: true });
  await region("Bound Resources").getByRole("textbox").fill("viewport");
  await state.waitFor();
  assert.ok(await button("Accessed").isDisabled());
  await page.evaluate(() => window.host({ replayAllowed: true }));
  await button("Accessed").click();
  await state.waitFor({ state: "detached" });
  await region("Bound Resources").getByRole("textbox").fill("");
  await region("Bound Resources").getByText("Fragment", { exact: true }).waitFor();
});
