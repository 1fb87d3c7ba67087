// The .vsix that carries the backend, in real VS Code with no setting and no vkscope on PATH.
// `./dev package --check` runs this. It leaves a screenshot beside the .vsix.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { onPath } from "../editors/programs.mts";
import { openWindow, writeJson } from "../editors/vscode_window.mts";

const build = process.env.VKSCOPE_BUILD;
const packaged = join(build, "package");

/** The processes that run a program from inside `folder`. */
const runningFrom = (folder) =>
  readdirSync("/proc").flatMap((pid) => {
    try {
      const program = readlinkSync(`/proc/${pid}/exe`);
      return program.startsWith(folder) ? [{ program, maps: readFileSync(`/proc/${pid}/maps`, "utf8") }] : [];
    } catch {
      return [];
    }
  });

test("the extension shows an attachment with its own backend, unless a setting names another", async (context) => {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "vkscope-package-")));
  const endings = [() => rmSync(home, { recursive: true, maxRetries: 10 })];
  context.after(async () => {
    while (endings.length > 0) await endings.pop()();
  });
  const workspace = join(home, "my project");
  mkdirSync(workspace);
  const demo = [join(build, "bin/vkscope-demo"), "--frames", "1", "--size", "480x270"];
  const env = { ...process.env, VK_DRIVER_FILES: join(build, "lib/vkscope/lavapipe.json") };
  execFileSync(join(build, "bin/vkscope"), ["capture", "-o", "demo.vkscope", "--", ...demo], { cwd: workspace, env });

  process.env.PATH = process.env.PATH.split(":")
    .filter((folder) => !existsSync(join(folder, "vkscope")))
    .join(":");
  for (const name of Object.keys(process.env)) if (/^(VK|VKSCOPE|MESA|XDG)_/.test(name)) delete process.env[name];
  const { page, view, command, openFile, until } = await openWindow({
    home,
    workspace,
    extension: join(
      packaged,
      readdirSync(packaged).find((name) => name.endsWith(".vsix")),
    ),
    machineSettings: { "workbench.colorTheme": "Default Dark Modern" },
    onEnd: (ending) => endings.push(ending),
  });

  const extensions = join(home, "extensions");
  const backend = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith("vkscope")),
    "backend",
  );
  for (const program of ["vkscope-worker", "vkscope-layout", "vkscope-probe", "libraries/glslang", "../../bin/vkscope"])
    assert.ok(statSync(join(backend, "lib/vkscope", program)).mode & 0o100, `${program} cannot be run`);

  await openFile("demo.vkscope");
  await view.getByText("Manage Workspace Trust").first().click();
  await page.getByRole("button", { name: "Trust", exact: true }).click();
  await page.getByText("You trust this folder").waitFor();
  await page.getByRole("button", { name: /^Close Modal/ }).click();
  await view.getByRole("button", { name: "Replay", exact: true }).waitFor();
  await command("vkscope: Filter the Navigator");
  await page.getByPlaceholder("-exclude").fill("Anti-aliasing");
  await page.getByPlaceholder("-exclude").press("Enter");
  await page.locator(".customview-tree").getByRole("treeitem").filter({ hasText: "Anti-aliasing" }).last().click();
  await view.locator(".attachment-image[aria-busy=false]").getByAltText("Attachment").waitFor();
  await page.screenshot({ path: join(packaged, "extension.png") });

  const running = runningFrom(backend);
  assert.ok(running.some(({ program }) => program.endsWith("/vkscope-worker")));
  for (const { maps } of running)
    for (const folder of [build, dirname(dirname(onPath("python")))]) assert.ok(!maps.includes(folder), folder);

  const other = join(home, "other");
  writeFileSync(other, '#!/bin/sh\necho "I was chosen" >&2\n', { mode: 0o755 });
  writeJson(join(workspace, ".vscode/settings.json"), { "vkscope.command": other });
  await view.getByRole("alert").getByText("I was chosen").waitFor();
  await until("the end of the bundled backend", () => runningFrom(backend).length === 0);
});
