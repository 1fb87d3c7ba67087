// Drives the packaged extension in real VS Code. Every step waits for a condition, never for a time.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { attachmentIn, pixelsIn } from "./pictures.mts";
import { built, childrenOf, onPath } from "./programs.mts";
import { samplePlugin, webViewPlugin } from "./sample_plugin.mts";
import { lineWith } from "./source_lines.mts";
import { openWindow, writeJson } from "./vscode_window.mts";

if (!onPath("chromium")) {
  console.log("SKIPPED the VS Code extension: there is no chromium on PATH");
  process.exit(77);
}

const backend = built("vkscope");
const demo = built("vkscope-demo");
const home = realpathSync(mkdtempSync(join(tmpdir(), "vkscope-vscode-")));
const workspace = join(home, "my project");
const endings = [() => rmSync(home, { recursive: true, maxRetries: 10 })];
const end = async () => {
  while (endings.length > 0) await endings.pop()();
};
after(end);

mkdirSync(workspace);
const vkscope = (...words) => execFileSync(backend, words, { cwd: workspace, encoding: "utf8", stdio: "pipe" });
const call = (trace, method, params) => JSON.parse(vkscope("call", trace, method, JSON.stringify(params)));
const small = ["--frames", "2", "--size", "128x72"];
const markup = '<script>$(zap) **a** [b](command:c) &lt; "; rm';
const labelling = [onPath("python"), fileURLToPath(new URL("vscode_labels.py", import.meta.url))];
vkscope("capture", "-o", "labels.vkscope", "--", ...labelling, markup);
writeFileSync(join(workspace, "broken.vkscope"), "This is no trace, though it is long enough to have a header.");
const configure = (settings) => writeJson(join(workspace, ".vscode/settings.json"), settings);
configure({ "vkscope.command": "./missing" });

const { page, view, picker, server, until, pick, palette, command, openFile, row } = await openWindow({
  home,
  workspace,
  machineSettings: { "vkscope.command": backend, "vkscope.plugins": [webViewPlugin] },
  onEnd: (ending) => endings.push(ending),
}).catch((error) => end().then(() => Promise.reject(error)));
const faults = [];
page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));

const tooltip = page.locator(".monaco-hover:visible");
const toolbar = (name) => page.locator(".debug-toolbar").getByRole("button", { name });
/** The toolbar is redrawn at each stop, which can swallow a click. */
const press = (name, outcome, state) =>
  until(`the outcome of ${name}`, async () => {
    await toolbar(name).click();
    await outcome.waitFor({ state, timeout: 40_000 });
    return true;
  });
const pngUrl = (file) => `data:image/png;base64,${readFileSync(join(workspace, file)).toString("base64")}`;
const pixelsOf = (url) => pixelsIn(page, url);
const attachmentAt = (node) => attachmentIn(view, node);

async function leaveTooltip() {
  await page.mouse.move(700, 5);
  await tooltip.waitFor({ state: "hidden" });
}

/** A thumbnail that arrives redraws the tree, which can take a tooltip away. */
const hover = (target, expected) =>
  until("a tooltip", async () => {
    await leaveTooltip();
    await target.hover({ timeout: 10_000 });
    await tooltip.filter({ hasText: expected }).waitFor({ timeout: 10_000 });
    return tooltip.evaluate(
      (shown) => ({
        text: shown.textContent,
        pictures: [...shown.querySelectorAll("img")].map(({ src }) => src),
        active: shown.querySelectorAll("a, .codicon-zap, script").length,
      }),
      undefined,
      { timeout: 1000 },
    );
  });

async function filter(text) {
  await command("vkscope: Filter the Navigator");
  await picker.getByPlaceholder("-exclude").fill(text);
  await picker.getByPlaceholder("-exclude").press("Enter");
}

/** The processes of this window's own that were started with these words. */
function processes(words, parent = server.pid) {
  try {
    const children = childrenOf(parent);
    const own = words.test(readFileSync(`/proc/${parent}/cmdline`, "utf8").replaceAll("\0", " "))
      ? [Number(parent)]
      : [];
    return [...own, ...children.flatMap((child) => processes(words, child))];
  } catch {
    return [];
  }
}
const worker = /\/vkscope-worker /;

/** Each part goes on from the last, so the first to fail ends the test, and says what was on the screen. */
let failed = false;
const part = (name, steps) =>
  test(name, async (t) => {
    if (failed) return t.skip("an earlier part failed");
    try {
      await steps();
    } catch (error) {
      failed = true;
      await page.screenshot({ path: join(process.env.VKSCOPE_BUILD, "vscode_test.png") });
      console.log(await page.locator("body").innerText());
      throw error;
    }
  });

part("an untrusted workspace can browse, but neither replays nor chooses the backend", async () => {
  await page.getByRole("tab", { name: "vkscope" }).click();
  await page.getByText("No trace is open.").waitFor();
  await openFile("labels.vkscope");
  await view.getByText("until you trust this workspace").waitFor();
  const { pictures } = await hover(row(markup).last(), "needs a trusted workspace");
  assert.deepEqual(pictures, []);
  await command("vkscope: Profile the Trace");
  await page.locator(".notifications-toasts").getByText("needs a trusted workspace").waitFor();
  await command("Notifications: Clear All Notifications");
  assert.deepEqual(processes(worker), []);
  assert.deepEqual(processes(/sample_plugin/), []);
});

part("a missing backend says what to do, and mending the setting opens the trace", async () => {
  await view.getByText("Manage Workspace Trust").first().click();
  await page.getByRole("button", { name: "Trust", exact: true }).click();
  await page.getByText("You trust this folder").waitFor();
  await page.getByRole("button", { name: /^Close Modal/ }).click();
  await view
    .getByRole("alert")
    .getByText(/missing.*no such program.*vkscope\.command/)
    .waitFor();
  configure({ "vkscope.command": ["env", backend] });
  await view.getByRole("button", { name: "Replay", exact: true }).waitFor();
});

part("a label stays text in the tree, its tooltip and the views", async () => {
  await row(markup).last().locator("[style*='data:image/png']").waitFor();
  const { text, pictures, active } = await hover(row(markup).last(), "16×16");
  assert.equal(text.split(markup).length - 1, 2, `the pass and its image are not both named in: ${text}`);
  assert.equal(active, 0);
  assert.match(await pixelsOf(pictures[0]), /^(255,12[78],0,255,?){256}$/);
  await row(markup).last().click();
  await view.locator(".selection").getByText(markup).waitFor();
});

part("the commands reach Dependencies and Memory, whose files are saved through VS Code", async () => {
  const saveAs = async (name) => {
    await until("the save dialog", async () => (await picker.getByRole("textbox").inputValue()).endsWith(name));
    await picker.getByRole("button", { name: "OK" }).click();
    return until(name, () => readFileSync(join(workspace, name), "latin1"));
  };
  await command("vkscope: Show Dependencies");
  await view.getByRole("complementary").getByRole("heading", { name: markup }).waitFor();
  await view.getByRole("button", { name: "Large Thumbnails" }).click();
  await view.locator(".card.selected .tile img").waitFor();
  await view.getByRole("button", { name: "Export", exact: true }).click();
  await view.getByRole("button", { name: "Save as PNG" }).click();
  assert.ok((await saveAs("labels-dependencies.png")).startsWith("\x89PNG"));

  await command("vkscope: Show Memory");
  await view.getByRole("tabpanel", { name: "Memory" }).getByRole("button", { name: /CSV/ }).click();
  assert.match(await saveAs("memory.csv"), /<script>/);
});

part("a row's menu reveals its pass in Dependencies, which reveals a resource in Memory", async () => {
  await until("the row's menu", async () => {
    await row(markup).last().click({ button: "right", timeout: 10_000 });
    await page.getByRole("menuitem", { name: "Reveal in Dependencies" }).click({ delay: 200, timeout: 10_000 });
    await view.getByRole("tab", { name: "Dependencies", selected: true }).waitFor({ timeout: 10_000 });
    return true;
  });
  await view.locator(".card.selected").getByText(markup).first().waitFor();
  await view.getByRole("button", { name: "Reveal in Memory" }).click();
  await view.getByRole("button", { name: `Remove Filter ${markup}` }).waitFor();
  await view.getByText(/^1 resource,/).waitFor();
});

part("F5 with no launch configuration steps through the open trace", async () => {
  await page.getByRole("tab", { name: "labels.vkscope" }).click();
  await page.keyboard.press("F5");
  await page.getByText(/Replayed on llvmpipe/).waitFor();
  await press(/^Stop/, toolbar(/^Stop/), "hidden");
});

part("a corrupt trace says so, and opens once it is captured again", async () => {
  await command("View: Close All Editors");
  await openFile("broken.vkscope");
  await view
    .getByRole("alert")
    .getByText(/broken\.vkscope is not a vkscope trace/)
    .waitFor();
  await view.getByRole("button", { name: "Capture a Program" }).waitFor();
  await until("the new capture", async () => {
    // VS Code does not say when its file watcher has started.
    vkscope(
      "capture",
      "-o",
      "broken.vkscope",
      "--frames",
      "2",
      "--",
      demo,
      ...small,
      "--draws",
      "2000",
      "--passes",
      "18",
    );
    await view.getByAltText("Preview").waitFor({ timeout: 20_000 });
    return true;
  });
});

part("a long list is cut into ranges, and the tree groups, filters and shows all calls", async () => {
  await filter("debris");
  await row("1 – 500").waitFor();
  await command("vkscope: Clear the Filter");
  await command("vkscope: Group by Pipeline");
  const [pipeline] = call("broken.vkscope", "navigator/children", { groupBy: "pipeline" }).nodes;
  await row(pipeline.label).first().waitFor();
  await row("Frame 2").waitFor({ state: "detached" });
  await command("vkscope: Show the Outline");
  await filter("shadows setViewport");
  await page.getByText("Nothing matches the filter.").waitFor();
  await command("vkscope: Filter the Navigator");
  await picker.getByRole("button", { name: "Match Any Term" }).click();
  await row("Shadows").first().waitFor();
  await picker.getByRole("textbox").fill("setViewport");
  await picker.getByRole("textbox").press("Enter");
  await page.getByText("Nothing matches the filter.").waitFor();
  await command("vkscope: Show All Calls");
  await row("vkCmdSetViewport").first().waitFor();
  await command("vkscope: Show Only Markers and Commands");
  await page.getByText("Nothing matches the filter.").waitFor();
  await page.getByRole("button", { name: "Clear the Filter" }).last().click();
  await row("Frame 2").waitFor();
});

part("a replay outlives a crashed worker, and a dead backend restarts", async () => {
  const [crashed] = await until("a worker", () => processes(worker).length === 1 && processes(worker));
  process.kill(crashed, "SIGKILL");
  // Whichever request meets the dead worker fails, and it may be a thumbnail's.
  await until("a verdict", async () => {
    await command("vkscope: Replay the Trace");
    await view.getByText("Identical.").waitFor({ timeout: 20_000 });
    return true;
  });
  const [serving] = await until(
    "a backend",
    () => processes(/ serve --name /).length === 1 && processes(/ serve --name /),
  );
  process.kill(serving, "SIGKILL");
  await view.getByText("vkscope ended with SIGKILL").waitFor();
  await view.getByText("Restart vkscope").click();
  await view.getByAltText("Preview").waitFor();
});

part("the capture command runs a typed command line", async () => {
  await command("View: Close All Editors");
  await command("vkscope: Capture a Program");
  await pick("Enter a Command Line");
  await picker
    .getByPlaceholder("build/game")
    .fill(`'${demo.replaceAll("'", "'\\''")}' ${small.join(" ")} --output "a b.png"`);
  await page.keyboard.press("Enter");
  await pick("Frames");
  await picker.getByText("One frame or a range, from 1, such as 20-22 (Press").waitFor();
  await picker.getByRole("textbox").fill(" 1 - 2");
  await page.keyboard.press("Enter");
  await view.getByText("Captured frames 1-2").waitFor();
  await row("G-buffer").waitFor();
  await view.getByText("Identical.").waitFor();
  assert.ok(existsSync(join(workspace, "a b.png")));
  await toolbar(/^Stop/).waitFor({ state: "hidden" });
});

part("a program that is captured on demand opens each capture while it runs", async () => {
  await command("View: Close All Editors");
  await command("vkscope: Capture a Program");
  await pick("Enter a Command Line");
  // Each line in the pipe lets it make one more frame.
  execFileSync("mkfifo", [join(workspace, "pace")]);
  const pace = openSync(join(workspace, "pace"), "r+");
  endings.push(() => closeSync(pace));
  symlinkSync(built("launch_subject"), join(workspace, "subject"));
  await picker
    .getByPlaceholder("build/game")
    .fill("sh -c 'exec ./subject device frame pause frame pause frame pause <pace'");
  await page.keyboard.press("Enter");
  await pick("On Demand");
  const inStatusBar = page.locator(".statusbar").getByText("Capture Now");
  await inStatusBar.waitFor();
  await command("Debug Console: Focus on Debug Console View");
  await page.getByText(/^paused \d+/).waitFor();
  for (const [button, tab, scope] of [
    [inStatusBar, "sh.vkscope", "frame 2"],
    [toolbar("Capture Now"), "sh-2.vkscope", "frame 3"],
  ]) {
    await page.getByRole("button", { name: /^Clear Console/ }).click();
    await button.click();
    await page.getByText("vkscope: Triggered").waitFor();
    writeSync(pace, "\n");
    await page.getByRole("tab", { name: tab }).waitFor();
    await view.getByText(`Captured ${scope}`).waitFor();
  }
  await press(/^Stop/, inStatusBar, "hidden");
  await until("the program's end", () => processes(/^\.\/subject /).length === 0);
});

part("a launch with a wrong path or device says what to change", async () => {
  await command("View: Close All Editors");
  const launch = { type: "vkscope", request: "launch" };
  writeJson(join(workspace, ".vscode/launch.json"), {
    configurations: [
      { ...launch, name: "Wrong path", trace: "gone.vkscope" },
      { ...launch, name: "Wrong device", trace: "broken.vkscope", device: "abacus" },
      {
        ...launch,
        name: "The demo",
        program: demo,
        args: [...small, "--output", "own.png"],
        frames: "2",
        output: "demo.vkscope",
      },
    ],
  });
  for (const [name, message] of [
    ["Wrong path", /gone\.vkscope.*Set "trace"/s],
    ["Wrong device", /abacus.*Change "device"/s],
  ]) {
    await palette(`debug ${name}`, name);
    await page.getByRole("dialog").getByText(message).waitFor();
    await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
  }
});

part("F5 shows the Summary; the user filters, hovers, and steps both ways", async () => {
  await command("View: Close All Editors");
  const file = join(workspace, ".vscode/launch.json");
  writeJson(file, { configurations: JSON.parse(readFileSync(file, "utf8")).configurations.slice(-1) });
  await until("the one configuration that is left", async () => {
    await command("View: Show Run and Debug");
    const list = page.getByRole("combobox", { name: "Debug Launch Configurations" });
    return /^The demo/.test(await list.textContent({ timeout: 5000 }));
  });
  await page.keyboard.press("F5");

  // The run stops at the trace's end, whose source line opens beside the Summary.
  await page.locator(".debug-top-stack-frame-line").first().waitFor();
  await view.getByText("Identical.").waitFor();
  const preview = await view.getByAltText("Preview").getAttribute("src");
  assert.ok(
    (await pixelsOf(preview)) === (await pixelsOf(pngUrl("own.png"))),
    "the preview is not the program's picture",
  );
  assert.equal(await page.getByRole("tab", { name: "demo.vkscope" }).count(), 1);

  const [pass] = call("demo.vkscope", "navigator/find", { kind: "pass", filter: "G-buffer" }).nodes;
  const [first, second] = call("demo.vkscope", "navigator/find", { kind: "draw", under: pass.path }).nodes;
  await filter("g-buffer -lanterns -lake");
  await row("Temple").waitFor();
  await page.getByText("Matching any of: g-buffer -lanterns -lake").waitFor();
  await row("Post-processing").waitFor({ state: "detached" });

  const { pictures } = await hover(row(first.label).first(), first.path);
  await row(first.label).first().click();
  const before = await attachmentAt(first);
  assert.ok(pictures[0] === before, "the hover shows another picture than the selection");

  // The debugger has followed the tree, and now the tree and the views follow the debugger.
  await page.getByRole("tab", { name: /^Run and Debug/ }).click();
  const [, indices] = /\((\d+),/.exec(first.label);
  await page.getByRole("treeitem", { name: `indexCount, value ${indices}` }).waitFor();
  await page.getByRole("tab", { name: "vkscope", exact: true }).click();
  const { nodes } = call("demo.vkscope", "navigator/find", { under: pass.path, onlyCommands: true });
  const paths = nodes.map(({ path }) => path);
  const way = paths.slice(paths.indexOf(first.path), paths.indexOf(second.path) + 1);
  const step = async (button, stops) => {
    for (const path of stops) await press(button, view.locator(`[data-at="${path}"]`), "visible");
  };
  await step(/^Step Over/, way.slice(1));
  const later = await attachmentAt(second);
  assert.ok(later !== before, "a draw left the attachment as it was");
  await row(second.label).and(page.locator("[aria-selected=true]")).waitFor();
  await step(/^Step Back/, way.toReversed().slice(1));
  assert.ok((await attachmentAt(first)) === before, "stepping back shows another picture");

  await row(second.label).first().click();
  assert.ok((await attachmentAt(second)) === later);
  await command("vkscope: Go Back");
  assert.ok((await attachmentAt(first)) === before);
  await command("vkscope: Show Arguments and Call Stack");
  await view.getByText("indexCount").waitFor();

  // The call stack leads to the line that the program's source has for this pass.
  await view.getByRole("button", { name: /^renderer\.cpp:/ }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Open" }).click();
  await page
    .locator(".view-line")
    .filter({ hasText: /geometry_\.record/ })
    .waitFor();
  assert.deepEqual(faults, []);
});

part("a step shows its own trace in the navigator, and capturing that again ends the session", async () => {
  const heading = (name) => page.getByRole("heading", { name: `vkscope: ${name}` });
  await openFile("labels.vkscope");
  await heading("labels.vkscope").waitFor();
  await press(/^Step Over/, heading("demo.vkscope"), "visible");
  await until("the end of the session", async () => {
    vkscope("capture", "-o", "demo.vkscope", "--frames", "1", "--", demo, ...small);
    await toolbar(/^Stop/).waitFor({ state: "hidden", timeout: 20_000 });
    return true;
  });
  await page.getByText("demo.vkscope was captured again").first().waitFor();
});

part("a profile gives the tree its times, and the user's own shader file its costs until it is edited", async () => {
  const shader = readFileSync(new URL("../../examples/demo/shaders/lighting.frag", import.meta.url), "utf8");
  // Neither is where the compiler saw it, and the one whose path is the closer has another text.
  for (const [folder, text] of [
    ["moved", shader.replaceAll("\n", "\r\n")],
    ["shaders", `// Older.\n${shader}`],
  ]) {
    mkdirSync(join(workspace, folder));
    writeFileSync(join(workspace, folder, "lighting.frag"), text);
  }
  await command("View: Close All Editors");
  await command("Notifications: Clear All Notifications");
  await openFile("demo.vkscope");
  await view.getByAltText("Preview").waitFor();
  await command("vkscope: Clear the Filter");
  await command("vkscope: Profile the Trace");
  await view.getByRole("tab", { name: "Shaders" }).click();
  // New times redraw the tree, and VS Code drops a click on a row of the old one.
  await until("the pass's costs", async () => {
    await row("Deferred lighting")
      .filter({ hasText: /\d [µm]?s/ })
      .last()
      .click({ timeout: 10_000 });
    await view.locator(".scope").getByText("Deferred lighting").waitFor({ timeout: 10_000 });
    return true;
  });
  const files = view.getByRole("combobox", { name: "File" });
  await files.selectOption(await files.locator("option", { hasText: "lighting.frag" }).getAttribute("value"));
  await view.getByRole("grid", { name: "Source" }).getByRole("row", { selected: true }).waitFor();
  await view.getByRole("grid", { name: "Source" }).press("End");
  await view.getByRole("button", { name: "Open in Editor" }).click();

  // The pass shades each of the 128×72 pixels once.
  const last = page.locator(".view-line").filter({ hasText: /hdr\s=\svec4/ });
  const gutterOf = (line) =>
    line.evaluate((shown) =>
      [...shown.querySelectorAll("span")].map((span) => getComputedStyle(span, "::before").content).join(""),
    );
  const shows = (figures, wanted = true) =>
    until(
      `the gutter ${wanted ? "with" : "without"} ${figures}`,
      async () => (await gutterOf(last)).includes(figures) === wanted,
    );
  const status = (text) => page.locator(".statusbar").getByText(text).waitFor();
  await shows("9,216×");
  await status("Shader costs of Deferred lighting");
  // Hovering the element itself would scroll the editor to the middle of the line.
  const { x, y } = await last.boundingBox();
  const { text } = await hover({ hover: () => page.mouse.move(x + 30, y + 8) }, "9,216 executions");
  assert.match(text, /estimated.*counted.*Arithmetic.*Float32/s);

  await leaveTooltip();
  await page.keyboard.press("Enter");
  await status("this file is edited");
  await shows("×", false);
  await page.keyboard.press("Control+z");
  await shows("9,216×");
  await command("vkscope: Hide Shader Costs");
  await shows("×", false);
  await command("vkscope: Show Shader Costs of the Whole Trace");
  await status("Shader costs of the whole trace");
  await shows("9,216×");
  await palette(join(workspace, "shaders/lighting.frag"), /lighting\.frag.*shaders/);
  await status("this file differs from the one in the trace");

  await command("vkscope: Group by Pipeline");
  await until("the pipelines, the costliest first", async () => {
    const rows = await page.locator(".customview-tree").getByRole("treeitem").allInnerTexts();
    const shares = rows.flatMap((each) => /([\d.]+)%/.exec(each)?.[1] ?? []).map(Number);
    return (
      shares.length > 5 && shares[0] > shares.at(-1) && shares.every((share, at) => share <= (shares[at - 1] ?? 100))
    );
  });
  assert.deepEqual(faults, []);
});

part("insights are problems at the program's lines and marks in the tree, until the trace closes", async () => {
  // The workspace is another checkout, which has only the program's sources.
  const sources = join(workspace, "examples");
  cpSync(fileURLToPath(new URL("../../examples", import.meta.url)), sources, { recursive: true });
  vkscope("capture", "-o", "waste.vkscope", "--frames", "2", "--stacks", "--", demo, ...small);
  await command("vkscope: Hide Shader Costs");
  await command("View: Close All Editors");
  await openFile("waste.vkscope");
  await view.getByAltText("Preview").waitFor();
  await command("vkscope: Show the Outline");

  const store = (within) => within.locator(".finding[data-rule=unread-store]", { hasText: "Object ids" });
  await until("the row's button", async () => {
    await row("G-buffer").hover({ timeout: 10_000 });
    await row("G-buffer")
      .getByRole("button", { name: /^Show Insights/ })
      .click({ timeout: 10_000 });
    return true;
  });
  await store(view.getByRole("dialog")).waitFor();
  await view.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await command("vkscope: Show Only Calls with Insights");
  await row(/^vkCmdPipelineBarrier/)
    .first()
    .waitFor();
  await command("vkscope: Show Calls with No Insight Too");

  await command("Problems: Focus on Problems View");
  const panel = page.locator(".markers-panel");
  const only = (text) => page.getByPlaceholder(/^Filter \(e\.g\. text, \*\*/).fill(text);
  // No command of the trace made it, so it has no line.
  await only("Colour grading table");
  await panel.getByRole("treeitem", { name: /problems? in file waste\.vkscope/ }).waitFor();
  await only("GeometryPasses");
  await panel
    .getByText(/Called from .*GeometryPasses/)
    .first()
    .waitFor();
  await only("unread-store");
  const problem = panel.getByRole("treeitem", { name: /Object ids/ });
  await problem.getByText(/\[Advice;/).waitFor();
  await problem.getByText("unread-store").click();
  await store(view.getByRole("dialog", { name: "Insights of unread-store" })).waitFor();
  await view.getByRole("dialog").getByRole("button", { name: "Prove" }).click();
  await problem.getByText(/\[Proved: outputs identical;/).waitFor();
  await command("vkscope: Prove the Insights");
  await view.locator(".finding.proved").nth(1).waitFor();
  await view.getByRole("dialog").waitFor({ state: "detached" });

  const line = Number(/\[Ln (\d+)/.exec(await problem.innerText())[1]);
  await problem.getByText(/Object ids/).click();
  const tab = page.getByRole("tab", { name: /^\w+\.cpp/ });
  const [name] = /^\w+\.cpp/.exec(await tab.innerText());
  assert.match(readFileSync(join(sources, "gpu", name), "utf8").split("\n")[line - 1], /beginRendering/);
  await command("View: Close All Editors");
  await page.getByText("No problems have been detected").waitFor();
  assert.deepEqual(faults, []);
});

part("an insight about a shader is a problem at the shader's line", async () => {
  const shaders = join(workspace, "tests/benchmarks/shaders");
  cpSync(fileURLToPath(new URL("../benchmarks/shaders", import.meta.url)), shaders, { recursive: true });
  vkscope("capture", "-o", "loops.vkscope", "--", built("vkscope-loops"));
  await openFile("loops.vkscope");
  await view.getByAltText("Preview").waitFor();
  await command("vkscope: Prove the Insights");

  await command("Problems: Focus on Problems View");
  await page.getByPlaceholder(/^Filter \(e\.g\. text, \*\*/).fill("dominant-line");
  const panel = page.locator(".markers-panel");
  await panel.getByRole("treeitem", { name: /problems? in file loop\.frag/ }).waitFor();
  const line = Number(/\[Ln (\d+)/.exec(await panel.getByRole("treeitem", { name: /GPU time/ }).innerText())[1]);
  assert.match(readFileSync(join(shaders, "loop.frag"), "utf8").split("\n")[line - 1], /sin\(value\)/);
  await command("View: Close All Editors");
});

part("a pixel of the debugger view stops in its shader's file, steps back, and follows a saved edit", async () => {
  const source = new URL("../../examples/demo/shaders/tone_mapping.frag", import.meta.url);
  const lineOf = (words) => lineWith(readFileSync(source, "utf8"), words);
  cpSync(source, join(workspace, "tone_mapping.frag"));
  vkscope("capture", "-o", "tone.vkscope", "--frames", "2", "--", demo, ...small);
  await command("View: Close All Editors");
  await openFile("tone_mapping.frag");
  await page.locator(".view-line").filter({ hasText: "kBloomLevels" }).first().click();
  await page.keyboard.press("Control+Home");
  for (let line = 1; line < lineOf("vec3 encoded"); ++line) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("F9");
  await page.locator(".codicon-debug-breakpoint").first().waitFor();
  await openFile("tone.vkscope");
  await view.getByAltText("Preview").waitFor();

  // With no pixel chosen, a run stops in the draw's first.
  const inline = (words) => page.locator(".view-line").filter({ hasText: words }).first();
  await command("vkscope: Step Through the Trace");
  await press(/^Continue/, inline(/colour\s=\s\[\d/), "visible");
  await press(/^Stop/, toolbar(/^Stop/), "hidden");

  await page.getByRole("tab", { name: "tone.vkscope" }).click();
  await command("View: Join All Editor Groups");
  await view.getByRole("tab", { name: "Attachments" }).click();
  await view.getByRole("button", { name: "Debug", exact: true }).click();
  await view.getByLabel("Pixel", { exact: true }).fill("32, 18");
  await view.getByLabel("Pixel", { exact: true }).press("Enter");
  await view.getByLabel("Run", { exact: true }).filter({ hasText: "Pixel 32, 18" }).waitFor();
  await view.getByRole("button", { name: "Step in Editor" }).click();
  const vignette = 1 - 0.9 * ((32.5 / 128 - 0.5) ** 2 + (18.5 / 72 - 0.5) ** 2);
  await toolbar(/^Step Back/).waitFor();
  await command("View: Show Run and Debug");
  const value = page.getByRole("treeitem", { name: `vignette, value ${String(vignette).slice(0, 6)}` });
  await value.waitFor();
  await view.getByLabel("Run", { exact: true }).filter({ hasText: "Pixel 32, 18" }).waitFor();
  await press(/^Step Back/, value, "hidden");
  await page.getByRole("treeitem", { name: /^colour, value \[\d/ }).waitFor();

  await view.getByRole("tab", { name: "Attachments" }).click();
  const picture = view.getByAltText("Attachment");
  const original = await picture.getAttribute("src");
  // Whole lines are typed at once, which the editor neither completes nor indents.
  const saveAbove = async (words, line, replacing) => {
    await page
      .locator(".view-line")
      .filter({ hasText: words })
      .first()
      .click({ position: { x: 4, y: 4 } });
    await page.keyboard.press("End");
    if (replacing) await page.keyboard.press("Control+Shift+K");
    await page.keyboard.press("Control+Shift+Enter");
    await page.keyboard.insertText(line);
    await page.keyboard.press("Control+s");
  };
  const status = (words) => page.locator(".statusbar-item").filter({ hasText: words });
  await saveAbove(/float\svignette/, "colour = missing;");
  await status("tone_mapping.frag not applied").click();
  await page
    .locator(".part.panel")
    .getByPlaceholder(/^Filter \(e\.g\. text/)
    .fill("missing");
  const problem = page
    .locator(".markers-panel")
    .getByRole("treeitem", { name: /missing.*undeclared/ })
    .first();
  assert.match(await problem.getAttribute("aria-label"), new RegExp(`at line ${lineOf("float vignette")} `));
  assert.equal(await picture.getAttribute("src"), original);

  // The stop moves down with its line, and so is after the new one.
  await saveAbove(/missing/, "colour = vec3(64.0, 0.0, 64.0);", true);
  await page.getByRole("treeitem", { name: "colour, value [64, 0, 64]" }).waitFor();
  assert.equal(await page.getByRole("treeitem", { name: /^vignette, value \d/ }).count(), 0);
  await problem.waitFor({ state: "hidden" });
  await status("1 shader edited").waitFor();
  const magenta = Array(128 * 72)
    .fill("255,0,255,255")
    .join();
  await until("the edited picture", async () => (await pixelsOf(await picture.getAttribute("src"))) === magenta);
  await status(new RegExp(`Ln ${lineOf("float vignette")}, Col [1-9]\\d`)).waitFor();

  // The view's own editor goes on from the saved text.
  await view.getByRole("button", { name: /^Fragment: tone_mapping/ }).click();
  await view
    .locator(".cm-line")
    .filter({ hasText: "vec3(64.0, 0.0, 64.0)" })
    .click({ position: { x: 8, y: 8 } });
  await page.keyboard.press("End");
  await page.keyboard.insertText(" colour.g = 8.0;");
  await page.keyboard.press("Control+s");
  await page.getByRole("treeitem", { name: "colour, value [64, 8, 64]" }).waitFor();

  await view.getByRole("tab", { name: "Attachments" }).click();
  await command("vkscope: Revert All Shader Edits");
  await until("the trace's own picture", async () => (await picture.getAttribute("src")) === original);
  await press(/^Stop/, toolbar(/^Stop/), "hidden");

  // A copy whose path is less like the trace's than another's is applied only on request.
  cpSync(source, join(workspace, "nearer/shaders/tone_mapping.frag"));
  await command("Remove All Breakpoints");
  await saveAbove(/float\svignette/, "// Another copy.");
  await page
    .locator(".notification-toast")
    .filter({ hasText: "tone_mapping.frag was not applied" })
    .getByRole("button", { name: "Use This File" })
    .click();
  await status("1 shader edited").waitFor();
  assert.deepEqual(faults, []);
});

part("the Explorer compares two traces, and the user's plugin has a web view, but not the workspace's", async () => {
  await command("Revert File");
  await command("View: Close All Editors");
  vkscope("capture", "-o", "a1.vkscope", "--", ...labelling, "Sky", "Ground");
  vkscope("capture", "-o", "a2.vkscope", "--", ...labelling, "Sky", markup, "Ground");
  await command("View: Show Explorer");
  const file = (name) => page.locator(".explorer-folders-view").getByRole("treeitem", { name });
  await until("the Explorer's menu", async () => {
    const timeout = 10_000;
    await page.keyboard.press("Escape");
    await file("a1.vkscope").click({ modifiers: ["Control"], timeout });
    await file("a2.vkscope").click({ modifiers: ["Control"], timeout });
    await file("a2.vkscope").click({ button: "right", timeout });
    await page.getByRole("menuitem", { name: "Compare Selected Traces" }).click({ delay: 200, timeout });
    return true;
  });
  const added = view.getByRole("row", { selected: true }).locator(".side.added").getByText(markup);
  await added.waitFor();

  const started = join(home, "started");
  // The other command restarts the backend, which so sees the rest of these settings. B is opened again too.
  configure({
    "vkscope.command": ["env", "RESTARTED=1", backend],
    "vkscope.plugins": [samplePlugin({ manifest: { name: "theirs" }, pids: started })],
  });
  await until("the new backend", () =>
    processes(/ serve /).some((id) => readFileSync(`/proc/${id}/environ`, "utf8").includes("RESTARTED=1")),
  );
  await view.getByRole("tab", { name: "Summary", selected: true }).waitFor();
  await view.getByRole("tab", { name: "Compare" }).click();
  await added.waitFor();
  await view.getByRole("tab", { name: "A page" }).click();
  const heading = view.frameLocator("iframe").getByRole("heading", { name: "0 draws" });
  const purple = (element) => getComputedStyle(element).getPropertyValue("--vscode-charts-purple");
  assert.equal(await heading.evaluate(purple), await view.locator("body").evaluate(purple));
  assert.ok(!existsSync(started));

  // With two traces open, the debugger still finds its own.
  await command("vkscope: Step Through the Trace");
  await view.locator(".status-bar").getByText("submit1").waitFor();
  await press(/^Stop/, toolbar(/^Stop/), "hidden");
  assert.deepEqual(faults, []);
});
