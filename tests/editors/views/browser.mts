// What the tests of every view share: one Chromium, one capture of the demo, and a page on a real backend.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { attachmentIn, pixelsIn } from "../pictures.mts";
import { onPath } from "../programs.mts";

const executablePath = onPath("chromium");
if (!executablePath) {
  console.log("SKIPPED the web views: there is no chromium on PATH");
  process.exit(77);
}

const editors = new URL("../../../editors/", import.meta.url);
const require = createRequire(editors);
export const programs = join(process.env.VKSCOPE_BUILD, "bin");
export const patience = 120_000;
export const noDriver = { VK_DRIVER_FILES: "/nonexistent/driver.json" };
export const markup = "<img src=x onerror=alert(1)><script>.png";

export const folder = mkdtempSync(join(tmpdir(), "vkscope-views-"));
after(() => rmSync(folder, { recursive: true }));
export const vkscope = (...words) => execFileSync(join(programs, "vkscope"), words, { cwd: folder, encoding: "utf8" });
const demo = [join(programs, "vkscope-demo"), "--frames", "3", "--size", "128x72", "--output", markup];
vkscope("capture", "-o", "demo.vkscope", "--frames", "2-3", "--stacks", "--", ...demo);
export const call = (method, params) => JSON.parse(vkscope("call", "demo.vkscope", method, JSON.stringify(params)));
export const [pass] = call("navigator/find", { kind: "pass", filter: "G-buffer" }).nodes;
export const [first, second] = call("navigator/find", { kind: "draw", under: pass.path }).nodes;

const browser = await require("playwright-core").chromium.launch({
  executablePath,
  timeout: patience,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** Takes the place of the page's script: a host with no tree, whose props the test sets, as an editor would. */
const hostScript = `
  import { h, render } from "preact";
  import { httpTransport as transport } from "./views/browser/http_transport";
  import { Workbench } from "./views/workbench";
  const [trace] = (await transport.request("trace/list", {})).traces;
  const props = { transport, trace, navigator: false, openSource: (...place) => (window.opened = place) };
  window.host = (change) => render(h(Workbench, Object.assign(props, change)), document.body);`;

async function bundleHost(props) {
  const { outputFiles } = await require("esbuild").build({
    stdin: { contents: `${hostScript} host(${JSON.stringify(props)});`, resolveDir: fileURLToPath(editors) },
    bundle: true,
    format: "esm",
    loader: { ".css": "empty" },
    write: false,
  });
  return outputFiles[0].text;
}

/** The ids of a server's living workers. */
export function workersOf(server) {
  return readdirSync("/proc").filter((id) => {
    try {
      return new RegExp(`^${id} \\(vkscope-worker\\) [^Z] ${server.pid} `).test(
        readFileSync(`/proc/${id}/stat`, "utf8"),
      );
    } catch {
      return false; // It is no process, or has ended.
    }
  });
}

/** Starts a server and a page for one test, which fails if the page throws or opens a dialog. */
export async function visit(t, file, { env = {}, host = undefined, words = [] } = {}) {
  const server = spawn(
    join(programs, "vkscope"),
    file ? ["view", file, "--no-browser", ...words] : ["serve", "--http"],
    {
      cwd: folder,
      env: { ...process.env, ...env },
      stdio: ["pipe", "pipe", "inherit"],
    },
  );
  t.after(() => server.kill("SIGKILL"));
  const { value: address } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  assert.match(address, /^http:\/\/127\.0\.0\.1:/);

  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
  const faults = [];
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });

  const asked = new Set();
  page.setDefaultTimeout(patience);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.method() === "POST" && asked.add(request.postDataJSON().method));
  if (host) {
    const body = await bundleHost(host);
    await page.route("**/browser.js", (route) => route.fulfill({ contentType: "text/javascript", body }));
  }
  const positioned = file && page.waitForResponse((answer) => answer.request().postData()?.includes("position/get"));
  await page.goto(address);
  await (await positioned)?.finished();

  return {
    server,
    address,
    page,
    asked,
    /** For a test that expects some. */
    takeFaults: () => faults.splice(0),
    /** A request of another client. */
    async rpc(method, params = {}) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
      const answer = await fetch(new URL("rpc", address), { method: "POST", body, headers: { connection: "close" } });
      const { result, error } = await answer.json();
      assert.equal(error, undefined);
      return result;
    },
    /** Gives the page this result in place of the backend's. */
    answer: (method, result) =>
      page.route("**/rpc", (route) =>
        route.request().postDataJSON().method === method ? route.fulfill({ json: { result } }) : route.fallback(),
      ),
    /** The file that an action downloads. */
    async saved(action) {
      const [download] = await Promise.all([page.waitForEvent("download"), action()]);
      return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
    },
    button: (name) => page.getByRole("button", { name, exact: true }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    tab: (name, selected = undefined) => page.getByRole("tab", { name, selected }),
    row: (node) => page.locator(`[role=treeitem][data-path="${node.path}"]`),
    pixelsOf: (url) => pixelsIn(page, url),
    attachmentAt: (node) => attachmentIn(page, node),
  };
}

/** A profile is cached beside its trace, so a test that needs none, or one of its own, takes a copy. */
export function copyOfDemo(name) {
  copyFileSync(join(folder, "demo.vkscope"), join(folder, name));
  return name;
}

/** A copy of the prefix sum with another label for "Scan blocks", of the same length. Gives its path in the folder. */
export function computeLabelled(label) {
  const program = readFileSync(join(programs, "vkscope-compute"), "latin1").replaceAll("Scan blocks", label);
  writeFileSync(join(folder, "labelled-compute"), program, { encoding: "latin1", mode: 0o700 });
  return "./labelled-compute";
}

/** Types the text in a field, and presses Enter. */
export async function submit(field, text) {
  await field.fill(text);
  await field.press("Enter");
}
