// The buffer viewer, on a scene of the inspector's own tests.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { captureScene } from "../programs.mts";
import { folder, submit, visit } from "./browser.mts";

test("the buffer viewer follows types and links, takes layouts and tensors, searches, and scrolls far", async (t) => {
  captureScene(
    "inspector_test",
    "a buffer is laid out by its shader*",
    "VKSCOPE_TEST_BUFFERS",
    join(folder, "buffers.vkscope"),
  );
  const { page, tab, button, region, rpc } = await visit(t, "buffers.vkscope");
  const table = page.locator(".buffer-cells[aria-busy=false]");
  const cell = (name, selected = undefined) => table.getByRole("gridcell", { name, selected, exact: true }).first();
  const row = (name) => table.getByRole("rowheader", { name, exact: true });
  const field = (name) => page.getByRole("textbox", { name, exact: true });
  const choose = (name, label) => page.getByRole("combobox", { name, exact: true }).selectOption({ label });
  const enter = (name, text) => submit(field(name), text);

  await tab("Resource").click();
  await enter("Open by name", "world");
  await table.getByRole("columnheader", { name: "position.y" }).waitFor();
  await enter("Find", "id > 101");
  await cell("102", true).waitFor();

  await choose("Member", "fields");
  await button("nodes + 16").click();
  await button("nodes + 32").waitFor();
  await table.press("ArrowDown");
  await table.press("Enter");
  await row("weight").waitFor();
  await cell("-7").waitFor();

  await choose("Show", "Typed layout");
  await field("Declarations").fill("uint a;\nflaot b;");
  await page.getByText('Line 2, column 1 of the layout: unknown type "flaot"; did you mean "float"?').waitFor();
  await button("Go to the place").click();
  const marked = (area) => area.value.slice(area.selectionStart, area.selectionEnd);
  assert.equal(await field("Declarations").evaluate(marked), "flaot");
  await field("Declarations").fill("uint4 words;");
  await cell(String(2 ** 32 - 7)).waitFor();
  await field("Declarations").fill("uniform Pasted { int words[2]; };");
  await table.getByRole("row", { name: "words[1] int 0x30" }).waitFor();
  await field("Offset").fill("0x40");
  await page.getByText("Offset 64 is past the end of nodes, which has 64 bytes.").waitFor();

  await enter("Open by name", "wide");
  await choose("Type", "uint8");
  await page.getByText("8388608 · 8.0 MiB").waitFor();
  await table.evaluate((element) => element.scrollTo({ top: element.scrollHeight }));
  await row("8,388,607").waitFor();
  await enter("Go to", "6,291,459");
  await cell("127", true).waitFor();
  await table.hover();
  await page.mouse.wheel(0, -220);
  await row("6,291,449").waitFor();
  assert.equal(await row("6,291,448").count(), 0);

  await choose("Type", "float32");
  await field("Shape").fill("(-1, 1024, 256)");
  await page.getByText("8 × 1024 × 256").waitFor();
  await enter("Find", "nan");
  await cell("NaN", true).waitFor();
  assert.equal(await page.getByRole("spinbutton", { name: "Axis 0 at" }).inputValue(), "6");

  const [, early, late] = (await rpc("navigator/find", { kind: "dispatch" })).nodes;
  await rpc("position/goTo", { node: early.path });
  await tab("Attachments").click();
  await region("Bound Resources").getByRole("row", { name: "0.1 part" }).getByRole("button").click();
  await cell("3").waitFor();
  await rpc("position/goTo", { node: late.path });
  await cell("67").waitFor();

  await button("Save As").click();
  await choose("Format", "Raw bytes");
  await button("Save").click();
  await page.getByText(/^Saved .*buffers-ring\.bin \(16 B\)/).waitFor();
  const saved = readFileSync(join(folder, "buffers-ring.bin"));
  assert.deepEqual(
    [0, 4, 8, 12].map((at) => saved.readUInt32LE(at)),
    [64, 65, 66, 67],
  );
  await choose("Format", "CSV");
  await button("Save").click();
  await page.getByText(/^Saved .*buffers-ring\.csv/).waitFor();
  assert.match(readFileSync(join(folder, "buffers-ring.csv"), "utf8"), /\n64\r\n65\r\n66\r\n67\r\n$/);
});
