// The Compare tab, on two captures of compared.py, whose differences are known.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { markup, submit, visit, vkscope } from "./browser.mts";

const program = ["python", fileURLToPath(new URL("compared.py", import.meta.url))];
vkscope("capture", "-o", "a.vkscope", "--", ...program);
vkscope("capture", "-o", "b.vkscope", "--", ...program, markup);

/** The picture's pixels, with that colour in its square. */
const pictureWith = (square, dot, ground) =>
  Array.from({ length: 256 }, (_, index) => {
    const inSquare = [index % 16, index >> 4].every((at) => at >= 4 && at < 12);
    return inSquare ? square : index === 0 ? dot : ground;
  }).join();

test("two traces show their three changes, the shader's lines, the resource and the first output", async (t) => {
  const { page, button, region, tab, pixelsOf } = await visit(t, "a.vkscope", { words: ["--compare", "b.vkscope"] });
  const trees = page.getByRole("treegrid", { name: "Commands of both traces" });
  const selected = trees.getByRole("row", { selected: true });
  const step = page.getByRole("status", { name: "Change", exact: true });
  const changes = region("Changes");

  // It opens at the first change, which is on the second page of its pass's rows.
  await step.getByText("1 of 3 changes").waitFor();
  await selected.locator(".side.changed[data-path$='/draw600']").nth(1).waitFor();
  const instances = changes.getByRole("row").filter({ hasText: "instanceCount" });
  assert.deepEqual(await instances.locator(".value").allTextContents(), ["1", "2"]);
  assert.ok((await trees.getByRole("row").count()) < 100, "the rows are not virtual");

  await button("Next Change").click();
  await selected.locator(".side.added").getByText(markup).waitFor();
  assert.equal(await selected.getByRole("gridcell").first().innerText(), "");
  await button("Only Changes").click();
  await trees.locator(".side.same[data-path*='/draw']").first().waitFor({ state: "detached" });
  await button("Previous Change").click();
  await selected.locator("[data-path$='/draw600']").first().waitFor();
  assert.equal(await trees.locator("[data-path*='/draw']").count(), 2);
  await trees.press("ArrowLeft");
  await selected.getByText("Dots").first().waitFor();
  await trees.press("ArrowLeft");
  await trees.locator("[data-path$='/draw600']").first().waitFor({ state: "detached" });

  await trees.press("Shift+F7");
  await step.getByText("3 of 3 changes").waitFor();
  await changes.getByRole("button", { name: "Show Diff" }).click();
  const diff = page.getByRole("treegrid", { name: "Diff" });
  await diff.locator(".removed").filter({ hasText: "0.25" }).first().waitFor();
  await diff.locator(".added").filter({ hasText: "0.75" }).first().waitFor();

  await tab("Resources").click();
  const resources = page.getByRole("grid", { name: "Resources that differ" });
  await resources.getByRole("row").filter({ hasText: "Extra" }).getByRole("img", { name: "added" }).waitFor();

  await tab("Output").click();
  await page.getByRole("status", { name: "Amount" }).getByText("64 of 256 pixels (25.0%) differ in Picture").waitFor();
  const shown = async (side) => {
    await page.getByRole("group", { name: "Side" }).getByRole("button", { name: side, exact: true }).click();
    return pixelsOf(await page.getByAltText(side, { exact: true }).getAttribute("src"));
  };
  assert.equal(await shown("A"), pictureWith("255,64,0,255", "255,0,0,255", "0,0,255,255"));
  assert.equal(await shown("B"), pictureWith("255,191,0,255", "255,0,0,255", "0,0,255,255"));
  assert.equal(await shown("Difference"), pictureWith("255,255,255,255", "0,0,0,255", "0,0,0,255"));

  // B's command opens in a page of its own, on B.
  const [opened] = await Promise.all([
    page.context().waitForEvent("page"),
    region("Difference").locator(".writers .link").nth(1).click(),
  ]);
  await opened.getByAltText("Attachment").waitFor();
  assert.match(await opened.title(), /^b\.vkscope/);
  await opened.close();

  await submit(page.getByLabel("Tolerance"), "0.6");
  await page.getByText(/No output differs beyond the tolerance/).waitFor();
});

test("the other trace is chosen in the page, and an identical, an unrelated or a missing one says so", async (t) => {
  const { page, button, tab, rpc, answer } = await visit(t, "a.vkscope");
  const choose = async (path) => {
    await page.getByLabel("Other trace").fill(path);
    await button("Compare").click();
  };
  await tab("Compare").click();
  await choose("missing.vkscope");
  await page.getByRole("alert").getByText("missing.vkscope").waitFor();
  await choose("demo.vkscope");
  await page.getByText("These traces are unrelated").waitFor();
  await page.reload();
  await page.getByText("These traces are unrelated").waitFor();
  assert.match(await page.title(), /^a\.vkscope/);
  const closed = page.waitForResponse((answer) => answer.request().postData()?.includes("trace/close"));
  await button("Choose another trace").click();
  await (await closed).finished();
  assert.equal((await rpc("trace/list")).total, 1);
  await choose("./a.vkscope");
  await page.getByText("No command, state, shader or resource differs.").waitFor();

  // Real times are never the same twice.
  const time = { status: "same", aNs: 2e6, bNs: 3e6 };
  const slower = { ...time, label: markup, verdict: "slower", changeNs: 1e6, lowNs: 9e5, highNs: 12e5 };
  const noise = { ...time, label: "Calm", verdict: "withinNoise", changeNs: 4e4, lowNs: -2e4, highNs: 7e4 };
  await answer("compare/times", { whole: slower, passes: [slower, noise], total: 2, pairs: 11 });
  await tab("Time").click();
  await button("Measure").click();
  const rows = page.getByRole("grid", { name: "Times of passes" }).getByRole("row");
  await rows.filter({ hasText: markup }).getByText("1 ms slower (50.0%)").waitFor();
  assert.match(await rows.filter({ hasText: "Calm" }).innerText(), /within noise\s+−20 µs to \+70 µs/);
});

test("one trace on two devices opens at its outputs, which can be cancelled", async (t) => {
  const { page, button } = await visit(t, "a.vkscope", { words: ["--compare-device", "llvmpipe"] });
  await page.getByText(/^No output differs, of [1-9]/).waitFor();
  const hold = (route) => route.request().postDataJSON().method === "compare/output" || route.fallback();
  await page.route("**/rpc", hold);
  await submit(page.getByLabel("Tolerance"), "0.1");
  await page.locator(".status-bar").filter({ hasText: "Comparing outputs" }).getByText("Cancel").click();
  await page.getByRole("alert").getByText("Cancelled").waitFor();
  await page.unroute("**/rpc", hold);
  await button("Try again").click();
  await page.getByText(/^No output differs beyond/).waitFor();
});
