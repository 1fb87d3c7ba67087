// Real VS Code, as code-server in Chromium, with the packaged extension and nothing of the user's own.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { onPath } from "./programs.mts";

const patience = 120_000;
const builtExtension = join(process.env.VKSCOPE_BUILD, "share/vkscope/vkscope.vsix");

export function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(value, null, 2));
  renameSync(`${file}.new`, file);
}

const quietSettings = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

async function startServer(home, extension, password, onEnd) {
  // The paths are relative, since conda's wrapper of code-server splits its arguments at spaces.
  const options = ["--user-data-dir", "data", "--extensions-dir", "extensions", "--config", "config.yaml"];
  const env = { ...process.env, HOME: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: "{}", PASSWORD: password };
  // In a terminal of VS Code, these would hand the command to that window.
  for (const name of Object.keys(env))
    if (/^(VSCODE|CODE_SERVER)_|^(PORT|HASHED_PASSWORD)$/.test(name)) delete env[name];
  copyFileSync(extension, join(home, "vkscope.vsix"));
  execFileSync("code-server", [...options, "--install-extension", "vkscope.vsix"], { cwd: home, env });

  options.push("--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy");
  const server = spawn("code-server", options, { cwd: home, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(server, "exit");
  onEnd(async () => {
    if (server.exitCode === null) process.kill(-server.pid, "SIGKILL");
    await ended;
  });
  let output = "";
  server.stderr.on("data", (text) => (output += text));
  const address = await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => {
      const found = /listening on (http:\S+\/)/.exec((output += text));
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error(`code-server ended:\n${output}`)));
  });
  return { server, address };
}

/** Opens `workspace`, which is not trusted yet. `onEnd` takes what must run afterwards, last first. */
export async function openWindow({ home, workspace, extension = builtExtension, machineSettings, onEnd }) {
  writeJson(join(home, "data/User/settings.json"), quietSettings);
  writeJson(join(home, "data/Machine/settings.json"), machineSettings);
  const password = randomUUID();
  const { server, address } = await startServer(home, extension, password, onEnd);

  const { chromium } = createRequire(new URL("../../editors/", import.meta.url))("playwright-core");
  const browser = await chromium.launch({
    executablePath: onPath("chromium"),
    timeout: patience,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  onEnd(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(patience);
  await page.request.post(`${address}login`, { form: { password }, maxRedirects: 0 });
  await page.goto(`${address}?folder=${encodeURIComponent(workspace)}`);
  await page.getByRole("button", { name: /Restricted Mode/ }).waitFor();

  /** Polls until `check` gives something, and returns that. A check that throws has given nothing. */
  async function until(what, check) {
    let cause;
    for (const deadline = Date.now() + patience; Date.now() < deadline; await page.waitForTimeout(100)) {
      try {
        const found = await check();
        if (found) return found;
      } catch (error) {
        cause = error;
      }
    }
    throw new Error(`Never saw ${what}`, { cause });
  }

  const picker = page.locator(".quick-input-widget");
  const option = (label) => picker.getByRole("option").filter({ hasText: label }).first();
  /** Anything that takes the focus closes the palette, and it lists only what is enabled as it opens. */
  const palette = (text, label) =>
    until(`the entry ${label}`, async () => {
      const timeout = 10_000;
      await page.locator(".command-center-center").click({ timeout });
      try {
        await picker.getByRole("textbox").fill(text, { timeout });
        await option(label).click({ timeout });
      } catch (error) {
        await page.keyboard.press("Escape");
        throw error;
      }
      return true;
    });

  return {
    page,
    server,
    until,
    picker,
    pick: (label) => option(label).click(),
    palette,
    command: (title) => palette(`>${title}`, title),
    openFile: (name) => palette(join(workspace, name), name),
    /** The page of the trace editor that is in view. */
    view: page.frameLocator("iframe.webview:visible").frameLocator("#active-frame"),
    row: (label) =>
      page
        .locator(".customview-tree")
        .getByRole("treeitem")
        .filter({ has: page.getByText(label, { exact: typeof label === "string" }) }),
  };
}
