// The texture viewer, on the images of tests/plugins/inspector/gallery_test.cpp, whose texels tell their place.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { captureScene } from "../programs.mts";
import { folder, submit, visit } from "./browser.mts";

captureScene(
  "inspector_test",
  "the gallery of images replays",
  "VKSCOPE_TEST_GALLERY",
  join(folder, "gallery.vkscope"),
);

async function visitGallery(t) {
  const view = await visit(t, "gallery.vkscope", { host: {} });
  const { page, rpc, tab, pixelsOf } = view;
  const draws = (await rpc("navigator/find", { kind: "draw" })).nodes;
  await tab("Attachments").click();
  await rpc("position/goTo", { node: draws[1].path });
  await view.attachmentAt(draws[1]);
  const viewer = page.locator(".texture-viewer:visible");
  const field = (name) => viewer.getByLabel(name, { exact: true });
  const enter = (name, text) => submit(field(name), text);
  const colourIn = async (image, index) =>
    (await pixelsOf(await image.getAttribute("src")))
      .split(",")
      .slice(4 * index, 4 * index + 4)
      .map(Number);
  return {
    ...view,
    draws,
    viewer,
    field,
    enter,
    colourIn,
    async open(name) {
      await tab("Resource").click();
      await submit(page.getByLabel("Open by name"), name);
      await page.getByRole("heading", { name }).waitFor();
    },
    /** Waits for a row of the picked pixel's values. */
    row: (...cells) =>
      field("Values")
        .getByRole("row", { name: cells.join(" "), exact: true })
        .waitFor(),
    /** A pixel of the picture, once it has settled. */
    colourAt: (index) =>
      colourIn(viewer.and(page.locator("[aria-busy=false]")).locator("img.texels:not(.sharp)"), index),
  };
}

test("an attachment shows its samples and overlays, and keeps its zoom from draw to draw", async (t) => {
  const { page, rpc, button, tab, draws, viewer, field, enter, row, colourAt, colourIn, attachmentAt } =
    await visitGallery(t);
  // The second draw reaches only sample 2, in the top half, and the first hides it on the left.
  assert.deepEqual(await colourAt(12), [0, 0, 255, 255]);
  await field("Sample").selectOption("2");
  assert.deepEqual(await colourAt(12), [0, 255, 0, 255]);
  await button("G").click();
  assert.deepEqual(await colourAt(12), [0, 0, 0, 255]);
  await button("R").click({ modifiers: ["Shift"] });
  assert.deepEqual(await colourAt(0), [255, 255, 255, 255]);

  await field("Overlay").selectOption("Depth Test");
  await viewer.getByText("64 pixels passed").waitFor();
  await viewer.getByText("64 pixels failed").waitFor();
  const overlay = viewer.locator("img.overlay");
  assert.deepEqual(await colourIn(overlay, 0), [0xe0, 0x20, 0x30, 255]);
  assert.deepEqual(await colourIn(overlay, 12), [0x30, 0xe0, 0x70, 255]);
  assert.deepEqual(await colourIn(overlay, 255), [0, 0, 0, 0]);
  await field("Overlay").selectOption("Stencil Test");
  await viewer.getByText("has no stencil test").waitFor();

  // A pinned pixel keeps its command.
  await enter("Go to Pixel", "12, 3");
  await row("G", 1);
  await field("Every Sample").getByRole("row", { name: "1 0 0 1 1" }).waitFor();
  await button("Pin to Compare").click();
  await button("Zoom In").click();
  const place = () => viewer.getByAltText("Attachment").getAttribute("style");
  const zoomed = await place();
  await rpc("position/goTo", { node: draws[0].path });
  await attachmentAt(draws[0]);
  await row("G", 1, 0, -1);
  assert.equal(await place(), zoomed);
  await tab("Summary").click();
  await tab("Attachments").click();
  await attachmentAt(draws[0]);
  assert.equal(await place(), zoomed);

  await button("Close Picked Pixel").click();
  await page
    .getByRole("group", { name: "Slots" })
    .getByRole("button", { name: /depth$/ })
    .click();
  await enter("Go to Pixel", "0 0");
  await row("D", 0.25);
  await field("Aspect").selectOption("stencil");
  await row("S", 7);
});

test("a slot in a 3D image opens at its slice, which alone has an overlay, and is saved as it is shown", async (t) => {
  const { rpc, button, draws, viewer, field, colourAt, pixelsOf, attachmentAt } = await visitGallery(t);
  await rpc("position/goTo", { node: draws[2].path });
  const shown = await pixelsOf(await attachmentAt(draws[2]));
  assert.equal(await field("Slice").inputValue(), "1");
  assert.deepEqual(await colourAt(0), [255, 0, 0, 255]);
  await button("Save As").click();
  await button("Save").click();
  await viewer.getByText("gallery-slices.png (").waitFor();
  const saved = readFileSync(join(folder, "gallery-slices.png"), "base64");
  assert.equal(await pixelsOf(`data:image/png;base64,${saved}`), shown);

  await field("Overlay").selectOption("Touched by This Draw");
  await viewer.getByText("128 pixels touched").waitFor();
  await field("Slice").selectOption("2");
  await viewer.getByText("The draw does not render to this part.").waitFor();
  assert.deepEqual(await colourAt(0), [0, 255, 0, 255]);
});

test("another device is asked again, by the picture and by the panels beside it", async (t) => {
  const { page, rpc, button, enter } = await visitGallery(t);
  const answered = (method) => page.waitForResponse((each) => each.request().postData()?.includes(`"${method}"`));
  await enter("Go to Pixel", "12, 3");
  await Promise.all([answered("pixel/history"), button("Pixel History").first().click()]);
  const [{ id }] = (await rpc("devices/list")).devices;
  await Promise.all([answered("pixel/history"), answered("textures/tile"), rpc("replay/useDevice", { device: id })]);
});

test("any image opens at any mip, face and slice, and pixels are typed as people type them", async (t) => {
  const { page, button, viewer, field, enter, open, row, colourIn } = await visitGallery(t);
  await open("cubes");
  await field("Face").waitFor();
  for (const [index, text] of ["1, 2", " 2 2 ", "(3,2)", "[4; 2]", "x=5 y=2", "6.5, 2.5"].entries()) {
    await enter("Go to Pixel", text);
    await row("R", 33 + index);
  }
  await enter("Go to Pixel", "12");
  await viewer.getByText("“12” is not a pixel such as 12, 40.").waitFor();
  await enter("Go to Pixel", "16, 0");
  await viewer.getByText("run from 0, 0 to 15, 15").waitFor();

  await field("Mip").selectOption("1");
  await viewer.getByText("Undefined", { exact: true }).waitFor();
  await row("R", "undefined");
  assert.equal(await viewer.getByAltText("Texture").count(), 0);
  await field("Cube").selectOption("1");
  await field("Face").selectOption("−Y");
  await row("R", 9000 + 2 * 8 + 6);

  await open("volume");
  await field("Slice").selectOption("3");
  await enter("Go to Pixel", "1 2");
  await row("R", 3 * 16 + 2 * 4 + 1);

  // Flipped, the first row is at the bottom, and keeps its number.
  await button("Flip Vertically").click();
  const box = await viewer.getByAltText("Texture").boundingBox();
  await page.mouse.click(box.x + box.width / 8, box.y + (box.height * 7) / 8);
  await row("R", 3 * 16);
  await button("Flip Vertically").click();

  // Past the size of one picture, what is in view comes as tiles with every texel.
  await open("wide");
  await viewer.getByText("4096×8").waitFor();
  await enter("Go to Pixel", "3840, 0");
  const sharp = viewer.locator("img.sharp");
  await sharp.nth(1).waitFor({ state: "detached" });
  assert.deepEqual(await colourIn(sharp, 1), [1, 3584 / 256, 0, 255]);
});

test("floats are fitted, exposed, searched for NaN and saved", async (t) => {
  const { button, region, viewer, field, enter, open, row, colourAt } = await visitGallery(t);
  await open("floats");
  await viewer.getByText("1 NaN").waitFor();
  assert.deepEqual(await colourAt(2 * 16 + 3), [255, 0, 255, 255]);
  await button("Next NaN or Infinity").click();
  await row("R", "NaN");
  await button("Next NaN or Infinity").click();
  await row("R", "-Infinity");
  await row("5, 9");

  // The third texel is 0.5, so one stop makes it white.
  assert.ok((await colourAt(2))[0] < 200);
  await field("Exposure").fill("1");
  assert.equal((await colourAt(2))[0], 255);
  await button("Fit the Range to the Values").click();
  await viewer.locator('[aria-label="Reset the Range"]:enabled').waitFor();
  assert.equal(await viewer.getByLabel("White").inputValue(), "63.75");
  await button("Histogram").click();
  await region("Histogram")
    .getByRole("row", { name: /^R 0 [\d.]+ 63\.75$/ })
    .waitFor();

  await button("Save As").click();
  const starts = { png: "\x89PNG", exr: "v/1\x01", npy: "\x93NUMPY", csv: "", bin: "\0\0\0\0\0\0\x80>" };
  for (const [format, start] of Object.entries(starts)) {
    await field("Format").selectOption(format);
    await button("Save").click();
    await viewer.getByText(`gallery-floats.${format} (`).waitFor();
    const file = readFileSync(join(folder, `gallery-floats.${format}`), "latin1");
    assert.ok(format === "csv" ? file.includes("63.75") : file.startsWith(start), format);
  }
  await enter("File", "floats.tga");
  await viewer.getByRole("alert").getByText(/\.png/).waitFor();
});
