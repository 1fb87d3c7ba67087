// Thumbnails under a budget.
import assert from "node:assert/strict";
import { test } from "node:test";
import { KeptPictures } from "../../../editors/views/client/kept_pictures.ts";
import { pass, visit } from "./browser.mts";

test("a view keeps a sixteenth of the budget, and drops the picture least lately used", () => {
  const kept = new KeptPictures();
  const keep = (key, length, room) => kept.keep(key, key.toUpperCase(), length, room * 16);
  for (const key of "abc") keep(key, 99, 300);
  assert.equal(kept.get("a"), "A");
  keep("d", 99, 300);
  keep("e", 300, 300);
  assert.deepEqual(
    [..."abcde"].map((key) => kept.get(key)),
    ["A", undefined, "C", "D", undefined],
  );
  assert.equal(kept.bytes, 300);
  keep("a", 0, 0);
  assert.equal(kept.bytes, 0);
});

test("with no budget at all, a pass still shows its thumbnail", async (t) => {
  const words = ["--thumbnail-budget", "0", "--checkpoint-budget", "0"];
  const { page, row } = await visit(t, "demo.vkscope", { words });
  await page.getByLabel("Filter").fill("g-buffer");
  await row(pass).locator("img").waitFor();
});
