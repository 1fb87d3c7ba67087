// Editing a shader in its viewer, and what the other views then show, on the demo.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { lineWith } from "../source_lines.mts";
import { call, copyOfDemo, submit, visit } from "./browser.mts";

const source = readFileSync(new URL("../../../examples/demo/shaders/tone_mapping.frag", import.meta.url), "utf8");
const lastLine = lineWith(source, "display = ");
const [toneMapping] = call("navigator/find", { kind: "pass", filter: "Tone" }).nodes;
const [draw] = call("navigator/find", { kind: "draw", under: toneMapping.path }).nodes;
const [width, height] = [128, 72];

/** The page, and a way to edit as another client. */
async function visitDraw(t, file) {
  const visited = await visit(t, file);
  await visited.rpc("position/goTo", { node: draw.path });
  await visited.tab("Attachments").click();
  const edit = async (text) => assert.ok((await visited.rpc("shader/edit", { node: draw.path, text })).applied);
  return { ...visited, edit, original: await visited.attachmentAt(draw) };
}

test("an edit that fails keeps its text, and one that compiles shows as a difference until it is reverted", async (t) => {
  const { page, rpc, button, region, tab, pixelsOf, original } = await visitDraw(t, "demo.vkscope");
  await button("Debug").click();
  await button("Edit Shader").click();
  const editor = page.getByRole("textbox", { name: "Shader Text" });
  const line = editor.locator(".cm-line").nth(lastLine - 1);
  await line.click();
  await page.keyboard.press("End");
  await page.keyboard.insertText(" if (gl_FragCoord.x < 10.0 && gl_FragCoord.y < 5.0) display = missing;");
  await page.keyboard.press("Control+s");
  await page
    .getByLabel("Diagnostics")
    .getByRole("button", { name: `Line ${lastLine}` })
    .first()
    .waitFor();
  assert.match(await line.getAttribute("data-message"), /missing/);
  assert.deepEqual((await rpc("shader/edits")).edits, []);

  await button("Previous Resource").click();
  await button("Next Resource").click();
  await line.filter({ hasText: "display = missing;" }).click();
  await page.keyboard.press("End");
  for (let left = "missing;".length; left > 0; --left) await page.keyboard.press("Backspace");
  await page.keyboard.insertText("vec4(1, 0, 1, 1);");
  await page.keyboard.press("Control+Enter");
  await region("Edited Shaders").getByText("1 shader is edited").waitFor();
  await page.getByLabel("Diagnostics").waitFor({ state: "hidden" });

  await button("Show Difference").click();
  await editor.waitFor({ state: "hidden" });
  await page.getByLabel("Compare").selectOption("color0");
  await page.getByLabel("Amount").filter({ hasText: "50 of 9,216 pixels" }).waitFor();
  const side = async (name) => {
    await page.getByRole("group", { name: "Side" }).getByRole("button", { name }).click();
    const settled = region("Difference").and(page.locator("[aria-busy=false]"));
    return (await pixelsOf(await settled.getByAltText(name).getAttribute("src"))).split(",").map(Number);
  };
  const [before, after, difference] = [await side("Before"), await side("After"), await side("Difference")];
  const unedited = (await pixelsOf(original)).split(",").map(Number);
  for (let index = 0; index < width * height; ++index) {
    const rgb = (pixels) => pixels.slice(4 * index, 4 * index + 3);
    const isInside = index % width < 10 && index < 5 * width;
    assert.deepEqual(rgb(before), rgb(unedited));
    assert.deepEqual(rgb(after), isInside ? [255, 0, 255] : rgb(unedited));
    assert.equal(rgb(difference).some(Boolean), isInside);
  }
  await page
    .getByLabel("Time", { exact: true })
    .filter({ hasText: /(within noise|faster|slower).* to .* pairs/ })
    .waitFor();

  await button("Revert All").click();
  await page.getByText("No shader is edited.").waitFor();
  await region("Edited Shaders").waitFor({ state: "hidden" });
  await tab("Attachments").click();
  await page
    .getByAltText("Attachment")
    .and(page.locator(`[src="${original}"]`))
    .waitFor();
});

test("a shader's disassembly and its decompiled text can be edited", async (t) => {
  const { page, rpc, button, region } = await visitDraw(t, "demo.vkscope");
  const corner = async () =>
    (await rpc("attachments/pixel", { at: draw.path, resource: "color0", pixel: [0, 0] })).values;
  const before = await corner();
  await button("Debug").click();
  await button("Edit Shader").click();
  // Green's weight in the brightness, which goes to alpha.
  const forms = {
    "SPIR-V Disassembly": { hasText: "OpCapability" },
    "Decompiled GLSL": { hasNotText: /Narkowicz|OpCapability/ },
  };
  for (const [form, text] of Object.entries(forms)) {
    await page.getByLabel("Show", { exact: true }).selectOption(form);
    await page.getByRole("textbox", { name: "Shader Text" }).filter(text).press("Control+f");
    await page.getByLabel("regexp").check();
    await page.getByRole("textbox", { name: "Find" }).pressSequentially("0\\.58[67]\\d*");
    await page.getByRole("textbox", { name: "Replace" }).pressSequentially("1000.0");
    await button("replace all").click();
    await button("Apply").click();
    await region("Edited Shaders").waitFor();
    assert.deepEqual(await corner(), [...before.slice(0, 3), 1]);
    await button("Revert").click();
    await region("Edited Shaders").waitFor({ state: "hidden" });
  }
  assert.ok(before[3] < 1);
});

test("another client's edit refreshes the picture, the debugger and the profile, each in its place", async (t) => {
  const { page, button, region, tab, pixelsOf, edit, original } = await visitDraw(t, copyOfDemo("edited.vkscope"));
  const picture = page.getByAltText("Attachment");
  const thumbnail = page.locator(".slot img").first();
  await button("Zoom In").click();
  await submit(page.getByLabel("Go to Pixel"), "20, 30");
  await page.locator(".image-viewer .picked").waitFor();
  const place = () => Promise.all([picture, page.locator(".image-viewer .picked")].map((each) => each.boundingBox()));
  const [small, [image, picked]] = [await thumbnail.getAttribute("src"), await place()];
  await edit(source.replace(/display = .*/, "display = vec4(0, 1, 0, 1);"));
  await picture.and(page.locator(`:not([src="${original}"])`)).waitFor();
  assert.equal(
    await pixelsOf(await picture.getAttribute("src")),
    Array(width * height)
      .fill("0,255,0,255")
      .join(),
  );
  await thumbnail.and(page.locator(`:not([src="${small}"])`)).waitFor();
  // The banner has pushed both down.
  const [newImage, newPicked] = await place();
  assert.deepEqual(
    [newImage.width, newImage.x, newPicked.x, Math.round(newPicked.y - newImage.y)],
    [image.width, image.x, picked.x, Math.round(picked.y - image.y)],
  );

  await button("Debug").click();
  const steps = page.getByRole("grid", { name: "Steps" });
  await steps
    .getByText(/vignette = /)
    .first()
    .click();
  const vignette = region("Step")
    .getByRole("row")
    .filter({ has: page.getByRole("rowheader", { name: "vignette" }) });
  await vignette.waitFor();
  await edit(source.replace(/vignette = .*/, "vignette = 0.375;"));
  await vignette.filter({ hasText: "0.375" }).waitFor();

  await tab("Performance").click();
  await button("Profile").click();
  await tab("Shaders").click();
  const costs = page.getByRole("tabpanel", { name: "Shaders" });
  await costs.getByText("0.375").waitFor();
  await edit(source.replace(/vignette = .*/, "vignette = 0.625;"));
  await costs.getByText("0.625").waitFor();
  await page.getByText("from before the last edit").waitFor({ state: "hidden" });
});

test("the debugger comes back to its thread, its line and its picture, wherever an edit has moved the line", async (t) => {
  const { page, button, region, edit } = await visitDraw(t, "demo.vkscope");
  const line = lineWith(source, "float vignette");
  await button("Debug").click();
  await submit(page.getByLabel("Pixel", { exact: true }), "32, 18");
  await page.getByLabel("Run", { exact: true }).filter({ hasText: "Pixel 32, 18" }).waitFor();
  const vignette = 1 - 0.9 * ((32.5 / width - 0.5) ** 2 + (18.5 / height - 0.5) ** 2);
  const steps = page.getByRole("grid", { name: "Steps" });
  await steps.getByText(`vignette = ${vignette.toFixed(4)}`, { exact: true }).click();
  await button("Show vignette Across Threads").click();
  await page.getByLabel("Window").selectOption("8");
  const isAt = async (expected) => {
    await page.locator(".debugger[aria-busy=false]").getByText(`tone_mapping.frag:${expected}`).waitFor();
    await steps
      .getByRole("row", { selected: true })
      .getByText(/^vignette = /)
      .waitFor();
    await region("Threads").getByText("64 ran").waitFor();
    await region("Threads")
      .getByRole("status", { name: "Thread" })
      .filter({ hasText: /Pixel 32, 18.*vignette = / })
      .waitFor();
  };
  await isAt(line);
  await button("Edit Shader").click();
  await page.getByRole("textbox", { name: "Shader Text" }).waitFor();
  await edit(source.replace("float vignette", "colour.r += 0.5;\ncolour.g += 0.5;\nfloat vignette"));
  await button("Show Difference").click();
  await button("Previous Resource").click();
  await button("Previous Resource").click();
  await isAt(line + 2);
  await button("Revert All").click();
  await isAt(line);
});

test("after the last revert, an old result is not shown as if it were current", async (t) => {
  const { page, button, region, tab, edit } = await visitDraw(t, "demo.vkscope");
  await edit(source.replace(/display = .*/, "display = vec4(sqrt(-gl_FragCoord.x));"));
  await tab("Summary").click();
  await button("Find First NaN").click();
  const fault = region("Shader Faults").getByText("sqrt(-gl_FragCoord.x)");
  await fault.waitFor();
  const held = Promise.withResolvers();
  await page.route("**/rpc", async (route) => {
    if (route.request().postDataJSON().method === "shader/firstNaN") await held.promise;
    await route.fallback();
  });
  await button("Revert All").click();
  await region("Edited Shaders").waitFor({ state: "hidden" });
  const updating = page.getByRole("progressbar", { name: "Updating" }).getByText("Updating");
  await updating.waitFor();
  await fault.waitFor({ state: "hidden" });
  held.resolve();
  await region("Shader Faults").getByText("No shader makes a NaN").waitFor();
  await updating.waitFor({ state: "hidden" });
});

test("a run that an edit has made too long for the log goes on from its last step", async (t) => {
  const { page, button, region, edit } = await visitDraw(t, "demo.vkscope");
  const rounds = 20_000;
  const body = `mat4 wide = mat4(1); uint sum = 0;
    for (uint i = 0; i < (gl_FragCoord.x + gl_FragCoord.y < 2.0 ? ${rounds} : 0); ++i) {
      sum += i;${" wide = transpose(wide);".repeat(16)}
    }
    uint total = sum; display = wide[0] * float(total);`;
  await edit(source.replace(/display = .*/, body));
  await button("Debug").click();
  await submit(page.getByLabel("Pixel", { exact: true }), "0, 0");
  await page.locator(".debugger[aria-busy=false]").getByText("cut short").waitFor();
  const steps = page.getByRole("grid", { name: "Steps" });
  const count = await page.locator(".steps .count").innerText();
  const last = (Number(count.replace(/\D/g, "")) - 1).toLocaleString("en");
  await button("Go On").click();
  await button("Go On").waitFor({ state: "hidden" });
  await steps.getByRole("row", { selected: true }).getByText(last, { exact: true }).waitFor();
  // The last step is the closing brace.
  await steps.press("End");
  await steps.press("ArrowUp");
  await region("Step")
    .getByRole("row")
    .filter({ hasText: new RegExp(`total.*${(rounds * (rounds - 1)) / 2}`) })
    .waitFor();
});
