// Third-party plugins in the views: their rules, tables and web views, and their failures.
import assert from "node:assert/strict";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { samplePlugin, webViewPlugin } from "../sample_plugin.mts";
import { call, first, folder, markup, visit } from "./browser.mts";

test("a copy of the example shows its rule in the Summary, and its table leads to a texture", async (t) => {
  copyFileSync(new URL("../../../examples/plugin/texture_budget.py", import.meta.url), join(folder, "budget.py"));
  const { page, tab, button } = await visit(t, "demo.vkscope", { words: ["--plugin", "python budget.py --mib 0.01"] });
  const finding = page.locator(".finding[data-rule='texture-budget/exceeded']");
  await finding.getByText("over their budget of 0.01 MiB").waitFor();
  assert.equal(await finding.locator(".plugin-name").innerText(), "texture-budget");

  const textures = call("memory/resources", { type: "texture" }).resources.sort((a, b) => a.bytes - b.bytes);
  await tab("Texture budget").click();
  const rows = page.getByRole("grid", { name: "Texture budget" }).getByRole("rowgroup").getByRole("row");
  await rows.first().getByText(textures.at(-1).name).first().waitFor();
  assert.equal(await rows.count(), textures.length);
  // By the figure, and not by its text in human units.
  await button("Size").click();
  await button("Size").click();
  const name = await rows.first().getByRole("button").first().innerText();
  assert.equal(textures.find((texture) => texture.name === name).bytes, textures[0].bytes);
  await rows.first().getByRole("button").first().click();
  await page.getByRole("tabpanel", { name: "Resource" }).getByRole("heading", { name }).waitFor();
});

test("a plugin's words stay text, its nodes are links, and its failure is reported by name", async (t) => {
  const columns = [{ title: markup }, { title: "Draw", kind: "node" }];
  const plugin = samplePlugin({
    manifest: { views: ["table", "web"].map((kind) => ({ id: kind, title: `${kind} ${markup}`, kind })) },
    answers: {
      "plugin/table": { result: { caption: markup, columns, rows: [[markup, first.path]] } },
      "plugin/check": { result: { findings: [{ message: markup }] } },
    },
    does: { "plugin/page": "os._exit(3)" },
  });
  const tooNew = samplePlugin({ manifest: { name: "too-new", protocol: 99 } });
  const { page, tab, attachmentAt } = await visit(t, "demo.vkscope", {
    words: ["--plugin", plugin, "--plugin", tooNew],
  });
  const header = page.locator(".summary > header");
  await header.getByRole("status").filter({ hasText: "too-new" }).waitFor();
  await page.locator(".finding[data-rule='sample/count']").getByText(markup).waitFor();
  await tab(`table ${markup}`).click();
  const table = page.getByRole("tabpanel", { name: `table ${markup}` });
  await table.getByRole("gridcell", { name: markup }).waitFor();
  assert.equal(await table.getByText(markup, { exact: true }).count(), 3);
  await table.getByRole("button", { name: first.label }).click();
  await attachmentAt(first);

  await tab(`web ${markup}`).click();
  await page
    .getByRole("tabpanel", { name: `web ${markup}` })
    .getByText("Restart vkscope")
    .waitFor();
  await tab("Summary").click();
  await header
    .getByRole("status")
    .filter({ hasText: /plugin "?sample\b/ })
    .waitFor();
});

test("a web view has the theme and the bridge, but not the page, its token or the network", async (t) => {
  const { page, tab, address, attachmentAt, takeFaults } = await visit(t, "demo.vkscope", {
    words: ["--plugin", webViewPlugin],
  });
  await tab("A page").click();
  const inside = page.frameLocator("iframe");
  const heading = inside.getByRole("heading", { name: `${call("summary/get", {}).overview.draws} draws` });
  const colour = () => heading.evaluate((element) => getComputedStyle(element).color);
  assert.equal(await colour(), "rgb(101, 45, 144)");
  await page.emulateMedia({ colorScheme: "dark" });
  const frame = page.frames()[1];
  await frame.waitForFunction(() => getComputedStyle(document.querySelector("h1")).color === "rgb(177, 128, 215)");

  const attempt = (...request) =>
    frame.evaluate((words) => window.vkscope.call(...words).catch((error) => error.message), request);
  assert.deepEqual(await attempt("sample/events"), []);
  assert.match(await attempt("navigator/children", { node: "nowhere" }), /nowhere/);
  assert.match(await attempt("trace/open", { path: "demo.vkscope" }), /may not call trace\/open/);
  assert.match(await attempt("summary/savePreview", { file: "saved.png" }), /may not call/);
  assert.ok(!existsSync(join(folder, "saved.png")));
  assert.deepEqual(takeFaults(), []);

  const known = await frame.evaluate(() => [location.href, document.baseURI, document.referrer].join());
  assert.ok(!known.includes(new URL(address).pathname.slice(1, -1)), "the frame can read the token");
  await assert.rejects(
    frame.evaluate(() => parent.document.title),
    /SecurityError/,
  );
  // The address is that of this test's own server. The policy must refuse it before any request is made.
  const refused = (script) =>
    frame.evaluate(
      ([url, script]) =>
        new Promise((resolve) => {
          document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
          const { nonce } = document.querySelector("script");
          if (script) document.body.append(Object.assign(document.createElement("script"), { src: url, nonce }));
          else fetch(url).catch(() => undefined);
        }),
      [`${address}browser.js`, script],
    );
  assert.equal(await refused(false), "connect-src");
  assert.equal(await refused(true), "script-src-elem");

  await inside.getByRole("button", { name: "First draw" }).click();
  const [draw] = call("navigator/find", { kind: "draw", limit: 1 }).nodes;
  await attachmentAt(draw);
  await tab("A page").click();
  await inside.getByText(draw.path).waitFor();
  assert.ok(takeFaults().every((fault) => fault.includes("browser.js")));
});
