// The Memory view, on the demo.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, noDriver, pass, programs, visit, vkscope } from "./browser.mts";

test("the Memory view filters, sorts, groups, links and exports, with no driver", async (t) => {
  const { page, tab, button, region, row, saved } = await visit(t, "demo.vkscope", { env: noDriver });
  const { resources } = call("memory/resources", {});
  const names = (list) => list.map(({ name }) => name);
  const shows = (expected) =>
    page.waitForFunction(
      (wanted) => {
        const links = document.querySelectorAll(".table[aria-busy=false] [role=gridcell]:first-child .link");
        return (
          [...links]
            .slice(0, wanted.length)
            .map((link) => link.textContent)
            .join("\n") === wanted.join("\n")
        );
      },
      expected.slice(0, 10),
    );
  const counts = (count) =>
    page
      .locator(".memory .key")
      .getByText(new RegExp(`^${count} resources?,`))
      .waitFor();

  await tab("Memory").click();
  await shows(names(resources));
  await counts(resources.length);

  const buffers = resources.filter(({ type }) => type === "buffer");
  await region("By type")
    .getByRole("button", { name: /^Buffers \d/ })
    .click();
  await counts(buffers.length);
  await shows(names(buffers));
  await button("Remove Filter Buffers").click();
  await region("By use").locator(".block").first().click();
  await counts(1);
  await page.locator(".memory .chip").click();

  await page.getByRole("columnheader", { name: "Size" }).getByRole("button").click();
  await shows(names(resources.toSorted((a, b) => a.bytes - b.bytes)));
  await button("Choose Columns").click();
  await page.getByRole("checkbox", { name: "Mips" }).check();
  await page.getByRole("columnheader", { name: "Mips" }).waitFor();
  await page.keyboard.press("Escape");

  await page.getByLabel("Group By", { exact: true }).selectOption("type");
  const csv = await saved(() => button("Export CSV").click());
  assert.equal(csv.bytes.toString(), vkscope("memory", "demo.vkscope", "--csv", "-", "--reverse", "--group", "type"));
  const groups = page.getByRole("treegrid", { name: "Resources" });
  await groups.press("ArrowDown");
  await groups.press("ArrowLeft");
  await groups.getByRole("row", { expanded: false }).getByText("Buffers").waitFor();
  await page.getByLabel("Group By", { exact: true }).selectOption("");

  const linked = resources.find(({ node, type }) => node && type === "attachment");
  const filter = page.locator(".memory").getByRole("textbox", { name: "Filter" });
  await filter.fill(linked.id);
  await shows([linked.name]);
  await filter.press("Enter");
  await page.keyboard.press("ArrowDown");
  await button("Show in Allocations").waitFor();
  await page.keyboard.press("Enter");
  await row({ path: linked.node }).and(page.locator("[aria-selected=true]")).waitFor();
  await button("Show in Allocations").click();
  await shows([linked.bindings[0].allocation]);
  await page.locator(".map .block", { hasText: linked.name }).waitFor();

  const { passes, peak } = call("memory/timeline", {});
  await button("Lifetimes").click();
  await shows([linked.name]);
  await page.locator(".memory .peak").getByRole("button").click();
  await row(passes[peak.pass]).and(page.locator("[aria-selected=true]")).waitFor();
  await filter.fill("nothing is called this");
  await page.getByText("No resource matches.").waitFor();
});

test("the Memory view fetches the end of a long list, and says when a trace has no passes", async (t) => {
  const { page, tab, button, answer } = await visit(t, "demo.vkscope");
  const [model] = call("memory/resources", {}).resources;
  const total = 50_000;
  await page.route("**/rpc", (route) => {
    const { method, params } = route.request().postDataJSON();
    if (method !== "memory/resources") return route.fallback();
    const length = Math.min(params.limit, total - params.offset);
    const resources = Array.from({ length }, (_, index) => ({ ...model, name: `<b>${params.offset + index}` }));
    return route.fulfill({ json: { result: { resources, total, groups: [], kept: { count: total, bytes: 1 } } } });
  });
  await answer("memory/timeline", { passes: [], peak: null });
  await tab("Memory").click();
  const table = page.getByRole("grid", { name: "Resources" });
  await table.press("End");
  await table.getByRole("row", { selected: true }).getByText("<b>49999").waitFor();
  assert.ok((await table.getByRole("row").count()) < 100);
  await button("Lifetimes").click();
  await page.getByText("This trace has no passes.").waitFor();
});

test("the Memory view opens at a resource, or at what a pass uses", async (t) => {
  const [{ id, name }] = call("memory/resources", {}).resources;
  const host = { show: { tab: "Memory", target: { resourceId: id } } };
  const { page, button } = await visit(t, "demo.vkscope", { host });
  await button(`Remove Filter ${name}`).waitFor();
  await page.evaluate((node) => globalThis.host({ show: { tab: "Memory", target: { node } } }), pass.path);
  await button(`Remove Filter ${pass.label}`).waitFor();
  const { total } = call("memory/resources", { node: pass.path });
  await page.getByText(new RegExp(`^${total} resources,`)).waitFor();
});

test("the map of a crowded allocation draws its largest resources, and counts the rest", async (t) => {
  const options = ["--descriptors", "1200", "--draws", "40", "--mib", "2"];
  vkscope("capture", "-o", "crowded.vkscope", "--frames", "2", "--", `${programs}/vkscope-scale`, ...options);
  const { page, tab, button } = await visit(t, "crowded.vkscope");
  await tab("Memory").click();
  await button("Allocations").click();
  const crowded = page.getByRole("row").filter({ hasText: "Decals memory" });
  await crowded.getByTitle("700 more resources").waitFor();
  assert.equal(await crowded.locator(".block").count(), 500);
});
