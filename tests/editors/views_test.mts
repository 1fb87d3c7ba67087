// Drives `vkscope view` in Chromium, on a capture of the demo. Every step waits for a condition, never for a time.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

const executablePath = process.env.PATH.split(":")
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
if (!executablePath) {
  console.log("SKIPPED the web views: there is no chromium on PATH");
  process.exit(77);
}

const { chromium } = createRequire(new URL("../../editors/", import.meta.url))("playwright-core");
const programs = join(process.env.VKSCOPE_BUILD, "bin");
const patience = 120_000;
const markup = "<img src=x onerror=alert(1)><script>.png";

test("a user explores a trace in a browser", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "vkscope-views-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const vkscope = (...words) => execFileSync(join(programs, "vkscope"), words, { cwd: folder, encoding: "utf8" });
  const demo = [join(programs, "vkscope-demo"), "--frames", "3", "--size", "128x72", "--output", markup];
  vkscope("capture", "-o", "demo.vkscope", "--frames", "2-3", "--", ...demo);
  const call = (method, params) => JSON.parse(vkscope("call", "demo.vkscope", method, JSON.stringify(params)));
  const [pass] = call("navigator/find", { kind: "pass", filter: "G-buffer" }).nodes;
  const [first, second] = call("navigator/find", { kind: "draw", under: pass.path }).nodes;

  const server = spawn(join(programs, "vkscope"), ["view", "demo.vkscope", "--no-browser"], {
    cwd: folder,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => server.kill("SIGKILL"));
  const { value: address } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  assert.match(address, /^http:\/\/127\.0\.0\.1:/);

  const browser = await chromium.launch({
    executablePath,
    timeout: patience,
    args: ["--disable-gpu", "--disable-quic"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
  page.setDefaultTimeout(patience);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  await page.goto(address);

  const button = (name) => page.getByRole("button", { name, exact: true });
  const row = (node) => page.locator(`[role=treeitem][data-path="${node.path}"]`);
  const pixelsOf = (url) =>
    page.evaluate(async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, image.width, image.height).data.join();
    }, url);
  const attachmentAt = async (node) => {
    const settled = `[data-at="${node.path}"]:has(.scrubber[aria-busy=false]) .attachment-image[aria-busy=false]`;
    return page.locator(settled).getByAltText("Attachment").getAttribute("src");
  };

  // The Summary has the program's own picture, and its command line as text.
  const own = `data:image/png;base64,${readFileSync(join(folder, markup)).toString("base64")}`;
  const preview = await page.getByAltText("Preview").getAttribute("src");
  assert.ok((await pixelsOf(preview)) === (await pixelsOf(own)), "the preview is not the program's picture");
  assert.ok((await page.getByRole("heading", { level: 1 }).textContent()).includes(markup));
  await button("Replay").click();
  await page.getByText("Identical.").waitFor();
  assert.match(await page.getByLabel("Device").locator("option:checked").textContent(), /exact$/);

  // The filter leaves one pass of each frame, which gets its thumbnail.
  const shadows = page.getByRole("treeitem", { name: /shadow/i }).first();
  await shadows.waitFor();
  await page.getByLabel("Filter").fill("g-buffer");
  await shadows.waitFor({ state: "detached" });
  await row(pass).locator("img").waitFor();

  // A hover previews a draw, and selecting it shows the same picture and the call.
  await row(first).hover();
  const hovered = await page.locator("[role=tooltip][aria-busy=false] img").getAttribute("src");
  await row(first).click();
  const before = await attachmentAt(first);
  assert.ok(hovered === before, "the hover shows another picture than the selection");
  await page.getByRole("region", { name: "Arguments" }).getByText("indexCount").waitFor();

  // Time runs both ways, by the steps, the history and the keyboard.
  await button("Step Forward").click();
  const after = await attachmentAt(second);
  assert.ok(after !== before, "a draw left the attachment as it was");
  await button("Step Back").click();
  assert.ok((await attachmentAt(first)) === before);
  await button("Go Back").click();
  assert.ok((await attachmentAt(second)) === after);
  await button("Go Forward").click();
  assert.ok((await attachmentAt(first)) === before);
  await page.getByRole("application").hover();
  await page.getByLabel("Pixel", { exact: true }).getByText(/^R \d/).waitFor();

  // Ctrl-C ends the server while the page is open, and the page says so.
  server.kill("SIGINT");
  assert.deepEqual(await once(server, "exit"), [null, "SIGINT"]);
  await page.getByText("vkscope has ended").waitFor();
  assert.deepEqual(faults, []);
});
