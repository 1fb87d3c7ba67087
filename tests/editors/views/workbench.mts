// The Summary, the navigator and the attachments, and how the workbench meets its host and its failures.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  call,
  computeLabelled,
  copyOfDemo,
  first,
  folder,
  markup,
  pass,
  patience,
  programs,
  second,
  submit,
  visit,
  vkscope,
  workersOf,
} from "./browser.mts";

test("a user explores a trace in a browser", async (t) => {
  const { server, page, button, row, pixelsOf, attachmentAt } = await visit(t, "demo.vkscope");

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
  const later = await attachmentAt(second);
  assert.ok(later !== before, "a draw left the attachment as it was");
  await button("Step Back").click();
  assert.ok((await attachmentAt(first)) === before);
  await button("Go Back").click();
  assert.ok((await attachmentAt(second)) === later);
  await button("Go Forward").click();
  assert.ok((await attachmentAt(first)) === before);
  await page.getByRole("application").hover();
  await page.getByLabel("Pixel", { exact: true }).getByText(/^R \d/).waitFor();

  // Ctrl-C ends the server while the page is open, and the page says so.
  server.kill("SIGINT");
  assert.deepEqual(await once(server, "exit"), [null, "SIGINT"]);
  await page.getByText("vkscope has ended").waitFor();
});

test("a range makes depth readable, and one that is mistyped says why", async (t) => {
  const { page, rpc, button, tab, pixelsOf, attachmentAt } = await visit(t, "demo.vkscope");
  await tab("Attachments").click();
  await rpc("position/goTo", { node: pass.path });
  const colour = await attachmentAt(pass);
  const changedFrom = async (src) => {
    await page.locator(`.attachment-image[aria-busy=false] img[alt=Attachment]:not([src="${src}"])`).waitFor();
    return attachmentAt(pass);
  };
  await page.getByRole("button", { name: /depth$/ }).click();
  const stretched = await changedFrom(colour);

  // Near the bottom the picture shows the ground. A range that has its depth in the middle makes it mid grey.
  const [x, y] = [64, 70];
  const [depth] = call("attachments/pixel", { at: pass.path, resource: "depth", pixel: [x, y] }).values;
  const enter = (name, text) => submit(page.getByLabel(name), text);
  await enter("White", "0,5");
  await page.getByText("“0,5” is not a number").waitFor();
  await enter("Black", "9");
  await enter("White", "9.0");
  await page.getByText("Black and white must differ").waitFor();
  await enter("Black", ` ${depth - 1} `);
  await enter("White", `${depth + 1}`);
  const pixels = (await pixelsOf(await changedFrom(stretched))).split(",");
  const grey = pixels[4 * (y * 128 + x)];
  assert.ok(Math.abs(grey - 127.5) < 1, `the middle of the range is shown as ${grey}`);

  const chosen = await attachmentAt(pass);
  await button("Reset the Range").click();
  assert.ok((await changedFrom(chosen)) === stretched, "the range was not reset");
});

test("a host's launch stays on the Summary, which shows another client's replay; a step leaves it", async (t) => {
  const { page, rpc, region, tab, attachmentAt } = await visit(t, "demo.vkscope", { host: { launching: true } });
  await rpc("replay/useDevice", { device: "abacus" });
  await page.getByLabel("Device").getByText("No device is called “abacus”").waitFor({ state: "attached" });
  await rpc("replay/useDevice", { device: "llvmpipe" });
  await rpc("replay/verify");
  await region("Replay").getByText("Identical.").waitFor();
  await page.getByLabel("Device").locator("option:checked", { hasText: "llvmpipe" }).waitFor({ state: "attached" });

  await rpc("position/goTo", { node: first.path });
  await page.getByText(first.path).waitFor();
  await page.evaluate("host({ launching: false })");
  assert.equal(await tab("Summary", true).count(), 1);
  assert.equal(await page.getByRole("tree").count(), 0);
  await rpc("position/goTo", { node: second.path });
  await attachmentAt(second);
  await page.evaluate("host({ show: { tab: 'Summary' } })");
  await tab("Summary", true).waitFor();

  // The preview's name leads to the last pass of the last frame, which draws it.
  await page.locator("figcaption").locator(".link").click();
  const last = call("navigator/find", { kind: "pass" }).nodes.findLast(({ passKind }) => passKind === "render");
  await page.locator(`[data-at^="${last.path}"]`).waitFor();
});

test("the call stack leads to the line that made the call, and can leave out the system's frames", async (t) => {
  const { page, rpc, button, region, tab } = await visit(t, "demo.vkscope", { host: {} });
  await tab("Call").click();
  await rpc("position/goTo", { node: first.path });
  const frames = region("Call Stack").getByRole("listitem");
  await frames.first().getByRole("button").click();
  const [file, line] = await page.evaluate("opened");
  assert.match(readFileSync(file, "utf8").split("\n")[line - 1], /vkCmdDrawIndexed/);

  const system = frames.filter({ hasText: "__libc_start_main" });
  await system.waitFor();
  await button("Only My Project’s Frames").click();
  await system.waitFor({ state: "detached" });
  assert.match(await frames.last().textContent(), /^main.*\.cpp:\d+$/);
});

test("an untrusted workspace asks nothing of a device until it is trusted", async (t) => {
  const host = { replayAllowed: false, navigator: true };
  const { page, asked, region, row, attachmentAt } = await visit(t, copyOfDemo("untrusted.vkscope"), { host });
  await page.getByAltText("Preview").waitFor();
  await region("Replay").getByText("until you trust this workspace").waitFor();
  await page.getByLabel("Filter").fill("g-buffer");
  await row(first).click();
  await page.getByRole("tabpanel", { name: "Attachments" }).getByText("until you trust this workspace").waitFor();
  await region("Arguments").getByText("indexCount").waitFor();
  const longOnly = ["summary/get", "insights/list", "insights/marks", "bindings/list", "plugins/list"];
  const needDevice = call("rpc.discover", {}).methods.filter((each) => each["x-long"] && !longOnly.includes(each.name));
  const sent = () => needDevice.map(({ name }) => name).filter((name) => asked.has(name));
  assert.deepEqual(sent(), []);

  await page.evaluate("host({ replayAllowed: true })");
  await attachmentAt(first);
  assert.ok(sent().includes("attachments/thumbnail"));
});

test("the Summary has the sections that the backend's summary fills", async (t) => {
  const { page, region } = await visit(t, "demo.vkscope");
  await region("Memory").waitFor();
  assert.deepEqual(await page.locator(".summary h2").allTextContents(), [
    "Replay",
    "Shader Faults",
    "Overview",
    "Performance",
    "Memory",
    "Insights",
  ]);
});

test("labels stay text, and a trace without stacks has no toggle for them", async (t) => {
  const label = '<script>";x';
  vkscope("capture", "-o", "odd.vkscope", "--label", "Prefix sum", "--", computeLabelled(label));
  const { page, button, region } = await visit(t, "odd.vkscope");
  await page.getByRole("treeitem", { name: label }).first().click();
  await page.getByText(`${label} is not in a render pass`).waitFor();
  await button("Step Forward").click();
  await region("Arguments").getByText("groupCountX").waitFor();
  assert.equal(await button("Only My Project’s Frames").count(), 0);
  assert.equal(await page.locator("body script").count(), 0);
});

/** The navigator and a call's arguments work, while the attachment gives this message. */
async function browsingGoesOn({ page, rpc, row, region }, message) {
  await rpc("position/goTo", { node: first.path });
  await row(second).click();
  await region("Arguments").getByText("indexCount").waitFor();
  await page.locator(`[data-at="${second.path}"]`).getByRole("alert").getByText(message).waitFor();
}

test("a corrupt trace says what to do, and one that goes bad while it is open can still be browsed", async (t) => {
  const bytes = readFileSync(join(folder, "demo.vkscope"));
  writeFileSync(join(folder, "corrupt.vkscope"), bytes);
  const view = await visit(t, "corrupt.vkscope", { host: { replayAllowed: false, navigator: true } });

  // By docs/trace-format.md: a file header of 16 bytes, then chunks with headers of 56. Kind 3 is a content.
  for (let at = 16; at < bytes.length; at += 56 + Number(bytes.readBigUInt64LE(at + 8)))
    if (bytes.readBigUInt64LE(at) === 3n) bytes[at + 56] ^= 1;
  writeFileSync(join(folder, "corrupt.vkscope"), bytes, { flag: "r+" });
  const advice = /corrupt\.vkscope is corrupt: .* Capture it again/;
  await view.page.evaluate("host({ replayAllowed: true })");
  await browsingGoesOn(view, advice);

  const options = { cwd: folder, encoding: "utf8" as const, timeout: patience };
  const refused = spawnSync(join(programs, "vkscope"), ["view", "corrupt.vkscope", "--no-browser"], options);
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, advice);
});

test("with no trace open, the page says how to open one", async (t) => {
  const { page } = await visit(t, undefined);
  await page.getByText("vkscope view FILE").waitFor();
});

test("a device that is not the capture's, or is incompatible, gives its reasons and the next step", async (t) => {
  // lavapipe has its vector width in its name, but not in its cache's keys, and code of another width crashes it.
  const width = call("summary/get", {}).devices[0].name.includes("128 bits") ? "256" : "128";
  const env = { LP_NATIVE_VECTOR_WIDTH: width, MESA_SHADER_CACHE_DISABLE: "true" };
  const { page, rpc, answer, region, row } = await visit(t, "demo.vkscope", { env });
  await region("Replay").getByText("its results may differ").waitFor();
  await region("Replay").getByText("It is not the capture's device").waitFor();

  // Lavapipe lacks nothing that it captured, so this answer is given here.
  const [device] = (await rpc("devices/list")).devices;
  const reasons = ["lacks VK_EXT_mesh_shader"];
  await answer("devices/list", { devices: [{ ...device, fit: "incompatible", reasons }], total: 1 });
  await page.reload();
  await region("Replay")
    .getByRole("alert")
    .getByText(/Choose another.*It lacks VK_EXT_mesh_shader/)
    .waitFor();
  await page.getByLabel("Filter").fill("g-buffer");
  await row(first).click();
  await region("Arguments").getByText("indexCount").waitFor();
});

test("a difference links its resource to the last write before it", async (t) => {
  const { page, rpc, answer, region, attachmentAt } = await visit(t, "demo.vkscope");
  const [{ resource, resourceId }] = call("attachments/list", { at: pass.path }).attachments;
  const node = pass.path.slice(0, pass.path.indexOf("/cb"));
  const mismatches = [{ resource, resourceId, node, detail: "1 byte differs" }];
  await answer("replay/last", { verification: { ...(await rpc("replay/verify")), verdict: "mismatch", mismatches } });
  await page.reload();
  await region("Replay").getByRole("button", { name: resource, exact: true }).click();
  // Only the G-buffer pass writes its first attachment, and the next frame's is past the difference.
  await page.locator(`[data-at^="${pass.path}"]`).waitFor();
  await attachmentAt((await rpc("position/get")).node);
});

test("a machine with no driver says to install one", async (t) => {
  const view = await visit(t, "demo.vkscope", { env: { VK_DRIVER_FILES: join(folder, "absent.json") } });
  await view
    .region("Replay")
    .getByText(/install/i)
    .waitFor();
  await browsingGoesOn(view, /driver/);
});

test("a worker that dies in a replay fails that replay alone", async (t) => {
  const { server, address, page, rpc, button, region } = await visit(t, "demo.vkscope", { host: {} });
  await button("Replay").waitFor();
  await rpc("attachments/pixel", { at: first.path, pixel: [0, 0] });
  const workers = workersOf(server);
  assert.equal(workers.length, 1);

  // Stopped, it cannot finish before it is killed. The first report of progress says that it has the request.
  const events = await fetch(`${address}events`);
  process.kill(Number(workers[0]), "SIGSTOP");
  try {
    await button("Replay").click();
    let heard = "";
    for await (const text of events.body.pipeThrough(new TextDecoderStream()))
      if ((heard += text).includes('"report"')) break;
  } finally {
    process.kill(Number(workers[0]), "SIGKILL");
  }
  await region("Replay")
    .getByText(/replay worker .* Try again, or try another device/)
    .waitFor();
  await button("Try again").click();
  await page.getByText("Identical.").waitFor();
});
