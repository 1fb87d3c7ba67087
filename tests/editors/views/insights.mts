// Insights in the Summary, the navigator, the graph and the Memory view. docs/demo.md lists the demo's waste.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { call, copyOfDemo, markup, noDriver, pass, visit, workersOf } from "./browser.mts";

const finding = (within, rule, text) => within.locator(`.finding[data-rule=${rule}]`, { hasText: text });
const named = (within, name) => within.getByRole("button", { name, exact: true });
const mark = (within) => within.getByRole("button", { name: /^Show \d+ insights?$/ });

test("the Summary's insights lead to their places, and follow every client's proofs", async (t) => {
  const { page, rpc, button, region, tab } = await visit(t, copyOfDemo("proved.vkscope"), { host: {} });
  const store = finding(region("Bandwidth Insights"), "unread-store", "Object ids");
  // Two frames each store 128×72 ids of four bytes.
  await store.getByText("saves 72.0 KiB of traffic").waitFor();
  await named(store, "Object ids").click();
  await button("Remove Filter Object ids").waitFor();
  await tab("Summary").click();

  await store.getByText("Advice", { exact: true }).waitFor();
  await store.getByRole("button", { name: /\.cpp:\d+$/ }).click();
  const [file, line] = await page.evaluate("opened");
  assert.match(readFileSync(file, "utf8").split("\n")[line - 1], /beginRendering/);
  await named(store, "Prove").press("Enter");
  await store.getByText("Proved: outputs identical").waitFor();
  await store.getByText(/^(time within noise|(saves|costs) [\d.]+ [nµm]?s)$/).waitFor();
  assert.equal(await named(store, "Prove").count(), 0);
  await store.getByRole("button", { expanded: false }).click();
  await store
    .getByText(/DONT_CARE/)
    .last()
    .waitFor();
  await store.getByText(/^On llvmpipe/).waitFor();

  const [clear] = (await rpc("insights/list", { rule: "clear-could-be-load-op" })).insights;
  await rpc("insights/prove", { id: clear.id, measure: false });
  await finding(page, clear.rule, "Reflection").getByText("Proved: outputs identical").waitFor();

  await named(store, "Reveal in Dependencies").click();
  await page.locator(".card.selected").getByText("G-buffer").waitFor();
});

test("marks in the navigator, the graph and the Memory view open the same details, with no driver", async (t) => {
  const { page, button, row, tab } = await visit(t, copyOfDemo("marked.vkscope"), { env: noDriver });
  const details = page.getByRole("dialog");
  const store = finding(details, "unread-store", "Object ids");
  await mark(row(pass)).click();
  await store.waitFor();
  assert.equal(await finding(details, "unread-store", "Reflection depth").count(), 0);
  await page.keyboard.press("Escape");
  await details.waitFor({ state: "detached" });

  await row(pass).getByText("G-buffer").click();
  await row(pass).and(page.locator("[aria-selected=true]")).waitFor();
  await page.keyboard.press("Control+.");
  await named(store, "Object ids").click();
  await details.waitFor({ state: "detached" });
  await button("Remove Filter Object ids").waitFor();

  await mark(page.getByRole("row", { name: /Object ids/ })).click();
  await store.waitFor();
  for (const folded of await store.getByRole("button", { expanded: false }).all()) await folded.click();
  await named(store, "Reveal in Dependencies").click();
  await tab("Dependencies", true).waitFor();
  await mark(page.locator(".card.selected").locator(".heading, .nameplate")).click();
  await store.waitFor();
  await named(details, "Close").click();

  // Binds are hidden otherwise.
  const [bind] = call("insights/list", { rule: "redundant-bind" }).insights;
  await button("Only Calls with Insights").click();
  await row({ path: bind.node }).waitFor();
  const marked = new Set(call("insights/marks", {}).nodes.map(({ path }) => path));
  await page.waitForFunction(
    (paths) => [...document.querySelectorAll("[role=treeitem]")].every((each) => paths.includes(each.dataset.path)),
    [...marked],
  );
});

test("nothing is proved in an untrusted workspace, and a proof of all can be cancelled", async (t) => {
  const host = { replayAllowed: false };
  const { server, page, button, region } = await visit(t, copyOfDemo("unproved.vkscope"), { host });
  await finding(page, "unread-store", "Object ids").waitFor();
  await region("Insights").getByText("Proving needs a trusted workspace.").waitFor();
  assert.equal(await page.getByRole("button", { name: /^Prove/ }).count(), 0);
  await region("Insights").getByText("Rules that have not run").click();
  await region("Insights")
    .getByText(/invisible-draw/)
    .waitFor();
  assert.deepEqual(workersOf(server), []);

  // The request is held, so that it cannot finish before it is cancelled.
  await page.route("**/rpc", (route) => route.request().postDataJSON().params?.prove || route.fallback());
  await page.evaluate("host({ replayAllowed: true })");
  await button("Prove All").click();
  await region("Insights").getByRole("progressbar", { name: "Proving" }).waitFor();
  await named(region("Insights"), "Cancel").click();
  await button("Prove All").waitFor();
  assert.equal(await page.locator(".toast").count(), 0);
});

test("a long list of insights is paged, a withdrawn one says why, and no insight is said too", async (t) => {
  const { page, button, region } = await visit(t, "demo.vkscope", { host: {} });
  const [model] = call("insights/list", { rule: "unread-store" }).insights;
  const proof = { identical: false, message: "withdrawn: the last image differs", device: "Abacus" };
  const state = { total: 5000, withdrawn: 0 };
  const insightAt = (index) => ({ ...model, id: `${index}`, message: `${markup} ${index}.` });
  const refuted = { ...insightAt(0), status: "withdrawn", proof };
  await page.route("**/rpc", (route) => {
    const { method, params } = route.request().postDataJSON();
    if (method === "insights/prove") state.withdrawn = 1;
    if (method === "insights/prove") return route.fulfill({ json: { result: refuted } });
    if (method !== "insights/list") return route.fallback();
    const all = Array.from({ length: state.total }, (_, index) => insightAt(index));
    if (state.withdrawn) all.splice(0, 1, ...(params.withdrawn ? [refuted] : []));
    const kept = (params.category ?? "bandwidth") === "bandwidth" ? all : [];
    const insights = kept.slice(params.offset ?? 0).slice(0, params.limit);
    const result = { insights, total: kept.length, withdrawn: state.withdrawn, untried: 0, notRun: [], revision: 0 };
    return route.fulfill({ json: { result } });
  });
  await page.reload();
  await button("Prove").first().click();
  await page.locator(".finding.withdrawn").getByText("The last image differs.").waitFor();
  await button("Hide Withdrawn").click();
  await page.locator(".finding.withdrawn").waitFor({ state: "detached" });

  await button("4,993 more").click();
  await button("4,899 more").click();
  await page.getByText(`${markup} 200.`).waitFor();
  assert.equal(await page.locator(".finding").count(), 100);

  Object.assign(state, { total: 0, withdrawn: 0 });
  await page.reload();
  await region("Insights").getByText("The rules find nothing to improve.").waitFor();
  assert.equal(await button("Prove All").count(), 0);
});
