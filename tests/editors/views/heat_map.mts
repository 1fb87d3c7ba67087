// The heat map, on the demo.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, first, pass, visit } from "./browser.mts";

test("the heat map follows the selection, takes a range, and says what a pixel paid for", async (t) => {
  const { page, rpc, tab, button, region, pixelsOf, saved } = await visit(t, "demo.vkscope");
  const pictureOf = async (params) =>
    `data:image/png;base64,${(await rpc("profiling/heatMap", { node: pass.path, ...params })).picture.data}`;
  const shown = (node, metric) =>
    page
      .locator(`.heat-map[data-node="${node}"] .heat-body[data-metric=${metric}][aria-busy=false]`)
      .getByAltText("Heat map")
      .getAttribute("src");

  await rpc("position/goTo", { node: pass.path });
  await tab("Performance").click();
  await page.locator(".performance").getByRole("button", { name: "Profile", exact: true }).click();
  await tab("Heat Map").click();
  assert.equal(await shown(pass.path, "cost"), await pictureOf({}));

  await button("Overdraw").click();
  const metric = "overdraw";
  const { range, width, height } = await rpc("profiling/heatMap", { node: pass.path, metric });
  assert.equal(await shown(pass.path, metric), await pictureOf({ metric }));
  await page.locator(".heat-scale").getByRole("img", { name: "counted" }).waitFor();

  await page.getByRole("slider", { name: "Hottest" }).press("Home");
  await page.getByText(`${range[0]} to ${range[0] + 1} fragments`).waitFor();
  const narrowed = await pictureOf({ metric, range: [range[0], range[0] + 1] });
  await page.waitForFunction((src) => document.querySelector(".heat-picture img").src === src, narrowed);
  const { bytes } = await saved(() => button("Save as PNG").click());
  assert.equal(await pixelsOf(`data:image/png;base64,${bytes.toString("base64")}`), await pixelsOf(narrowed));

  // The keyboard starts from the middle.
  const surface = page.locator(".heat-map .surface");
  await surface.press("Shift+ArrowDown");
  await surface.press("Enter");
  const heading = await region("Paid for")
    .getByText(/^Pixel \d/)
    .textContent();
  const pixel = heading.match(/\d+/g).map(Number);
  assert.ok(Math.abs(pixel[0] - width / 2) <= 1 && Math.abs(pixel[1] - height / 2 - 16) <= 1);
  const { commands, lines } = await rpc("profiling/heatCauses", { node: pass.path, pixel });
  const fragments = commands.reduce((sum, { invocations }) => sum + invocations, 0);
  await page.getByRole("status", { name: "Value" }).getByText(`${fragments} fragment`).waitFor();
  const links = (name) => region("Paid for").getByRole("table", { name }).getByRole("button");
  assert.deepEqual(
    await links("Draws").allTextContents(),
    commands.map(({ id, label }) => `#${id} ${label}`),
  );
  assert.ok((await links("Lines").first().textContent()).endsWith(`:${lines[0].line}`));
  await links("Lines").first().click();
  await tab("Shaders", true).waitFor();
  await tab("Heat Map").click();
  await links("Draws").first().click();
  await shown(commands[0].path, metric);

  await rpc("position/goTo", { node: first.path });
  assert.equal(await shown(first.path, metric), await pictureOf({ node: first.path, metric }));
  await page.getByRole("checkbox", { name: "Whole pass" }).check();
  await shown(pass.path, metric);

  await rpc("position/goTo", { node: call("navigator/find", { kind: "call", limit: 1 }).nodes[0].path });
  await page.getByText("there is nothing to map").waitFor();
});
