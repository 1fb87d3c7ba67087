// The pixel history panel, on the demo's G-buffer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pass, submit, visit } from "./browser.mts";

test("a picked pixel shows what touched it, and each event leads to its command", async (t) => {
  const { page, rpc, button, region, tab, attachmentAt } = await visit(t, "demo.vkscope");
  const last = (await rpc("navigator/find", { kind: "draw", under: pass.path })).nodes.at(-1);
  await rpc("position/goTo", { node: last.path });
  await tab("Attachments").click();
  await attachmentAt(last);
  await button("Pixel History").click();
  await submit(page.getByLabel("Go to Pixel"), "64, 44");

  const { events } = await rpc("pixel/history", { at: last.path, resource: "color0", pixel: [64, 44] });
  const rows = region("Pixel History").locator(".history[aria-busy=false] .history-event");
  await rows.nth(events.length - 1).waitFor();
  assert.equal(await rows.count(), events.length);

  // The last swatch is the colour that the picture has there.
  const tile = await rpc("attachments/pixel", { at: last.path, resource: "color0", pixel: [64, 44] });
  await rows
    .last()
    .getByRole("img", { name: `After: #${tile.hex.slice(0, 6)}` })
    .waitFor();

  const index = events.findIndex((each) => each.kind === "draw" && each.passed);
  const draw = rows.nth(index);
  await draw.getByText(/^\d+ fragments?$/).press("Enter");
  await draw
    .getByText(`Primitive ${events[index].fragments[0].primitive.toLocaleString("en-US")}`)
    .first()
    .waitFor();

  // The later events stay, to go back to.
  await rows.first().getByRole("button", { name: "Clear" }).click();
  await rows.first().and(page.locator("[aria-current=true]")).waitFor();
  assert.equal((await rpc("position/get")).node.path, events[0].node);
  assert.equal(await rows.count(), events.length);

  // A panel that is turned on is seen at once, also where there is room for only one.
  await rows.nth(index).getByRole("button").first().click();
  await button("Why Is This Draw Invisible?").click();
  const side = await page.locator(".texture-side").boundingBox();
  const opened = await region("Why Is This Draw Invisible?").boundingBox();
  assert.ok(opened.y >= side.y && opened.y < side.y + side.height / 2);
});
