// Drives `vkscope dap` with VS Code's own test client. What to expect comes from the compute example's source.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  cpSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { built, captureScene, childrenOf, isRunning } from "./programs.mts";
import { samplePlugin } from "./sample_plugin.mts";
import { lineWith } from "./source_lines.mts";

const { DebugClient } = createRequire(new URL("../../editors/", import.meta.url))("@vscode/debugadapter-testsupport");
const vkscope = built("vkscope");
const program = built("vkscope-compute");
const source = fileURLToPath(new URL("../../examples/compute/main.cpp", import.meta.url));
const lineOf = (words) => lineWith(readFileSync(source, "utf8"), words);
const thread = { threadId: 1 };

const folder = mkdtempSync(join(tmpdir(), "vkscope-dap-"));
after(() => rmSync(folder, { recursive: true }));
process.env.XDG_RUNTIME_DIR = process.env.HOME = folder;
// Five blocks of 1024.
const args = ["--count", "5000"];
const trace = join(folder, "sum.vkscope");
execFileSync(vkscope, ["capture", "-o", trace, "--", program, ...args]);

const messagesIn = (stream) =>
  stream
    .split(/Content-Length: \d+\r\n\r\n/)
    .filter(Boolean)
    .map((message) => JSON.parse(message));

async function connect(t, client = {}, options = [], cwd = folder, variables = {}) {
  const env = { ...process.env, ...variables };
  const adapter = spawn(vkscope, ["dap", ...options], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => adapter.kill("SIGKILL"));
  const editor = new DebugClient("", "", "vkscope");
  let heard = "";
  adapter.stdout.on("data", (data) => (heard += data));
  editor.connect(adapter.stdout, adapter.stdin);
  let output = "";
  editor.on("output", (event) => (output += event.body.output));
  const important = [];
  editor.on("output", ({ body }) => body.category === "important" && important.push(body.output));
  const ask = async (command, parameters = {}) => (await editor.send(command, parameters)).body;
  const capabilities = await ask("initialize", { adapterID: "vkscope", pathFormat: "path", ...client });
  const rows = async ({ variablesReference }) => {
    const { variables } = await ask("variables", { variablesReference });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  };
  return {
    adapter,
    capabilities,
    important,
    ask,
    rows,
    output: () => output,
    messages: () => messagesIn(heard),
    event: (name) => once(editor, name),
    async printed(pattern) {
      while (!pattern.test(output)) await once(editor, "output");
      return pattern.exec(output);
    },
    launch: (attributes) => Promise.all([once(editor, "initialized"), ask("launch", attributes)]),
    breakOn: async (...names) =>
      (await ask("setFunctionBreakpoints", { breakpoints: names.map((name) => ({ name })) })).breakpoints,
    breakAt: async (...lines) =>
      (await ask("setBreakpoints", { source: { path: source }, breakpoints: lines.map((line) => ({ line })) }))
        .breakpoints,
    async move(command, parameters = thread) {
      const [[stopped]] = await Promise.all([once(editor, "stopped"), ask(command, parameters)]);
      const { stackFrames } = await ask("stackTrace", thread);
      const { scopes } = await ask("scopes", { frameId: stackFrames[0].id });
      const shown = {};
      for (const scope of scopes) shown[scope.name] = await rows(scope);
      const names = stackFrames.map((frame) => frame.name);
      return { ...stopped.body, ...shown, frames: stackFrames, names, path: shown.Node.path.value };
    },
  };
}

test("a launch profiles in the background, and says what it measured", async (t) => {
  const session = await connect(t);
  await session.launch({ trace, profile: true, stopOnEntry: true });
  const [, milliseconds] = await session.printed(/Profiled on llvmpipe.*: ([\d.]+) ms in \d+ passes/);
  const { performance } = JSON.parse(execFileSync(vkscope, ["summary", trace, "--json"], { encoding: "utf8" }));
  assert.ok(Math.abs(performance.gpuTimeNs / 1e6 - Number(milliseconds)) < 0.001);
});

test("a trace is replayed, and a run stops at its end with the session open", async (t) => {
  const session = await connect(t);
  assert.ok(session.capabilities.supportsStepBack);
  await session.launch({ trace, device: "llvmpipe" });
  assert.match(session.output(), /Replayed on llvmpipe.*: identical/);
  const [line] = await session.breakAt(lineOf("vkCmdDispatch"));
  assert.equal(line.verified, false);
  assert.match(line.message, /--stacks/);

  const end = await session.move("configurationDone");
  assert.equal(end.reason, "end");
  assert.equal((await session.move("next")).path, end.path);
  const start = await session.move("reverseContinue");
  assert.equal(start.reason, "start");
  assert.equal((await session.move("stepBack")).path, start.path);

  const [[status]] = await Promise.all([once(session.adapter, "exit"), session.ask("disconnect")]);
  assert.equal(status, 0);
});

test("the debug console names each plugin that is lost, once", async (t) => {
  const pids = join(folder, "plugin.pids");
  const session = await connect(t, {}, ["--plugin", "false", "--plugin", samplePlugin({ pids })]);
  await session.launch({ trace });
  const lost = () => session.output().match(/^The plugin .*/gm);
  assert.deepEqual(lost(), ['The plugin "false" exited with status 1.']);
  process.kill(parseInt(readFileSync(pids, "utf8")), "SIGKILL");
  await session.printed(/The plugin "sample" was killed by signal 9/);
  assert.equal((await session.move("configurationDone")).reason, "end");
  assert.equal(lost().length, 2);
});

test("breakpoints, steps and variables", async (t) => {
  const session = await connect(t);
  await session.launch({ trace, stopOnEntry: true });
  assert.equal((await session.move("configurationDone")).reason, "entry");

  const [label, pipeline, write, unknown] = await session.breakOn(
    "label: scan BLOCKS",
    'pipeline:"Scan block totals pipeline"',
    " Result ",
    "no such thing",
  );
  assert.deepEqual([label.verified, pipeline.verified, write.verified, unknown.verified], [true, true, true, false]);
  const group = await session.move("continue");
  assert.deepEqual(
    [group.reason, group.hitBreakpointIds, group.names[0]],
    ["function breakpoint", [label.id], "Scan blocks"],
  );

  const totals = await session.move("continue");
  assert.deepEqual(totals.hitBreakpointIds, [pipeline.id]);
  assert.equal(totals.Arguments.groupCountX.value, "1");
  assert.equal(totals.Bindings.pipeline.value, "Scan block totals pipeline");
  assert.match(totals.Bindings["Block totals"].value, /^written/);
  assert.equal((await session.rows(totals.State.vkCmdBindPipeline)).pipeline.value, "Scan block totals pipeline");
  assert.ok(totals.names.includes("Scan block totals"));

  const copy = await session.move("continue");
  assert.deepEqual(copy.hitBreakpointIds, [write.id]);
  assert.match(copy.Bindings["Running totals"].value, /^read/);
  const region = await session.rows((await session.rows(copy.Arguments.pRegions))["[0]"]);
  assert.equal(region.size.value, String(5000 * 4));
  const { variablesReference } = (await session.rows(copy.Arguments.pRegions))["[0]"];
  const page = async (part) =>
    (await session.ask("variables", { variablesReference, ...part })).variables.map(({ name }) => name);
  assert.deepEqual(await page({ filter: "named", start: 1, count: 1 }), [Object.keys(region)[1]]);
  assert.deepEqual([await page({ start: 3 }), await page({ filter: "indexed" })], [[], []]);

  assert.equal((await session.move("reverseContinue")).path, totals.path);
  assert.equal((await session.move("reverseContinue")).path, group.path);

  await session.breakOn();
  const sibling = await session.move("next");
  assert.deepEqual([sibling.reason, sibling.names[0]], ["step", "Scan block totals"]);
  assert.equal((await session.move("stepBack")).path, group.path);
  assert.ok((await session.move("stepIn")).path.startsWith(`${group.path}/`));
  assert.equal((await session.move("stepBack")).path, group.path);
  await session.move("stepIn");
  assert.equal((await session.move("stepOut")).path, sibling.path);

  await session.breakOn("pipeline: Scan block totals pipeline");
  assert.equal((await session.move("next")).path, totals.path);
});

for (const first of [1, 0]) {
  test(`a program is captured first, and stops at its source lines, counted from ${first}`, async (t) => {
    const session = await connect(t, { linesStartAt1: first === 1 });
    await session.launch({ program, args, submits: 2, cwd: folder });
    assert.match(session.output(), /Captured submit 2 to .*vkscope-compute\.vkscope/);
    await session.printed(/Summed 5000 numbers[^]*The program exited with status 0/);
    const line = lineOf("vkCmdDispatch") - 1 + first;
    const { breakpoints } = await session.ask("setBreakpoints", { source: { path: source }, lines: [line] });
    assert.deepEqual([breakpoints[0].verified, breakpoints[0].line], [true, line]);
    const [dispatch, comment] = await session.breakAt(line, lineOf("// The values in a block"));
    assert.deepEqual([dispatch.verified, comment.verified], [true, false]);

    const groups = [];
    let stop = await session.move("configurationDone");
    for (; stop.reason === "breakpoint"; stop = await session.move("continue")) {
      assert.deepEqual([stop.frames[0].source.path, stop.frames[0].line], [source, line]);
      assert.ok(stop.names.includes("main"));
      groups.push(stop.Arguments.groupCountX.value);
    }
    assert.deepEqual([groups, stop.reason], [["5", "1", "5"], "end"]);
  });
}

test("a bad launch says what to do, and the session can launch again", async (t) => {
  const session = await connect(t);
  writeFileSync(join(folder, "notes.txt"), "not a trace");
  for (const [attributes, message] of [
    [{}, /either "trace".*or "program"/],
    [{ trace, program }, /not both/],
    [{ trace, frames: "2" }, /"frames" is for capturing/],
    [{ trace: join(folder, "missing.vkscope") }, /missing\.vkscope.*vkscope capture/],
    [{ trace: join(folder, "notes.txt") }, /notes\.txt.*vkscope capture/],
    [{ trace, device: "no such device" }, /no such device.*Change "device"/s],
    [{ trace, thumbnailBudget: 512 }, /"512", which has no unit.*"thumbnailBudget"/],
    [{ trace, profile: "yes" }, /"profile".*true or false/],
    [{ trace, stopOnEntry: "yes" }, /"stopOnEntry".*true or false/],
    [{ program, args: "--count 3" }, /"args".*list of strings/],
    [{ program: "absent", device: "abacus" }, /abacus.*llvmpipe.*Change "device"/],
    [{ program, output: join(folder, "nowhere/a.vkscope") }, /no folder.*[^.]\. Check "output"/],
    [{ program, wait: true, frames: 1 }, /only one of.*"wait"/],
    [{ program, frames: "x" }, /"frames"/],
    [{ program, frames: 1, submits: 1 }, /only one of "frames"/],
    [{ program, cwd: join(folder, "nowhere") }, /nowhere.*"cwd"/],
    [{ program: join(folder, "absent"), cwd: folder }, /absent.*Check "program"/],
  ])
    await assert.rejects(session.ask("launch", attributes), { message });
  await assert.rejects(session.ask("next", thread), /launch first/);
  await assert.rejects(session.ask("pause", thread), /launch first/);
  await assert.rejects(session.ask("vkscope/trigger"), /"wait": true/);
  await assert.rejects(session.ask("evaluate", { expression: "1" }), /does not support/);

  await session.launch({ trace, stopOnEntry: true });
  assert.equal((await session.move("configurationDone")).reason, "entry");
  await assert.rejects(session.ask("scopes", { frameId: 99 }), /no stack frame 99/);
  await assert.rejects(session.ask("variables", {}), /variablesReference/);
});

test("a launch without debugging passes its environment to the program, and ends after the verdict", async (t) => {
  const session = await connect(t);
  const script = 'echo "level $LEVEL"; exec "$0" --count 5000';
  const output = join(folder, "env.vkscope");
  await session.launch({
    program: "sh",
    args: ["-c", script, program],
    env: { LEVEL: "seven" },
    output,
    noDebug: true,
  });
  assert.match(session.output(), /level seven/);
  assert.match(session.output(), /identical/);
  await Promise.all([session.event("terminated"), session.ask("configurationDone")]);
});

test("a breakpoint that was set before the launch is verified by it", async (t) => {
  const session = await connect(t);
  const [early] = await session.breakOn("Scan blocks");
  assert.deepEqual([early.verified, early.reason], [false, "pending"]);
  const [[{ body }]] = await Promise.all([session.event("breakpoint"), session.launch({ trace })]);
  assert.deepEqual([body.reason, body.breakpoint.id, body.breakpoint.verified], ["changed", early.id, true]);
});

// It does its work, says its process id, and then stays, deaf to a polite request.
const lingering = {
  program: "sh",
  args: ["-c", 'trap "" TERM; "$0" --count 9; echo "pid $$"; exec sleep 600', program],
};

test("output shows while the program runs, and cancelling the capture opens what there is", async (t) => {
  const session = await connect(t, { supportsProgressReporting: true });
  const began = session.event("progressStart");
  const launched = session.launch({ ...lingering, cwd: folder });
  await session.printed(/Summed 9 numbers[^]*pid \d+/);
  const [{ body }] = await began;
  await Promise.all([launched, session.ask("cancel", { progressId: body.progressId })]);
  assert.match(session.output(), /identical/);
});

test("stopping a launch ends its program", async (t) => {
  const session = await connect(t);
  const refused = assert.rejects(session.ask("launch", { ...lingering, cwd: folder }), { message: "cancelled" });
  const [, pid] = await session.printed(/pid (\d+)/);
  await Promise.all([refused, session.ask("disconnect"), once(session.adapter, "exit")]);
  assert.throws(() => process.kill(Number(pid), 0), { code: "ESRCH" });
});

test("cancelling the request to launch ends the program and what it started, and the session goes on", async (t) => {
  const session = await connect(t);
  const parent = { program: "sh", args: ["-c", 'sleep 600 & echo "pid $!"; wait'], cwd: folder };
  const refused = assert.rejects(session.ask("launch", parent), { message: "cancelled" });
  const [, pid] = await session.printed(/pid (\d+)/);
  // The first was `initialize`. The third waits behind the launch.
  const waiting = assert.rejects(session.ask("threads"), { message: "cancelled" });
  await Promise.all([refused, waiting, ...[3, 2].map((requestId) => session.ask("cancel", { requestId }))]);
  while (isRunning(pid)) await pause(10);
  await session.launch({ trace });
  assert.match(session.output(), /identical/);
});

test("nothing comes before the answer to initialize, only requests are answered, and errors are told apart", () => {
  const input = [
    { seq: 1, type: "response", command: "runInTerminal" },
    { seq: 2, type: "request", command: "initialize", arguments: { adapterID: "vkscope" } },
    { seq: 3, type: "request", command: "launch", arguments: { trace: "private {name}" } },
    { seq: 4, type: "request", command: "readMemory" },
  ]
    .map((message) => JSON.stringify(message))
    .map((body) => `Content-Length: ${body.length}\r\n\r\n${body}`)
    .join("");
  const messages = messagesIn(execFileSync(vkscope, ["dap"], { input, encoding: "utf8" }));
  assert.deepEqual(
    messages.map(({ seq, command, event }) => `${seq} ${command ?? event}`),
    ["1 initialize", "2 output", "3 launch", "4 readMemory"],
  );
  const [launch, unknown] = messages.slice(2).map(({ body }) => body.error);
  assert.notEqual(launch.id, unknown.id);
  // An underscore would tell the editor that it holds nothing of the user's.
  assert.equal(launch.format, "{text}");
  assert.match(launch.variables.text, /private \{name\}/);
});

test("a scope opens as soon as it has ended, and the program ends with the session", async (t) => {
  const session = await connect(t);
  const script = 'echo "pid $$"; "$0" --count "$1"; exec sleep 600';
  await session.launch({ program: "sh", args: ["-c", script, program, 9], submits: 2, output: "~/early.vkscope" });
  assert.ok(session.output().includes(`Captured submit 2 to ${join(folder, "early.vkscope")}`));
  assert.equal((await session.move("configurationDone")).reason, "end");
  const [, pid] = await session.printed(/pid (\d+)[^]*Summed 9 numbers/);
  process.kill(Number(pid), 0);
  await session.ask("disconnect");
  assert.throws(() => process.kill(Number(pid), 0), { code: "ESRCH" });
});

test("a waiting program is captured at each request, and the session turns to the newest trace", async (t) => {
  const session = await connect(t);
  // Each line in the pipe lets it make one more frame.
  const pipe = join(folder, "pace");
  execFileSync("mkfifo", [pipe]);
  const pace = openSync(pipe, "r+");
  t.after(() => closeSync(pace));
  const subject = built("launch_subject");
  const script = 'exec "$0" device frame pause group=one frame pause group=two frame pause <"$1"';
  const [[waiting]] = await Promise.all([
    session.event("vkscope/waiting"),
    session.launch({ program: "sh", args: ["-c", script, subject, pipe], wait: true, output: "~/on demand.vkscope" }),
  ]);
  assert.deepEqual(waiting.body, { waiting: true });
  const [early] = await session.breakOn("one", "two");
  assert.equal(early.reason, "pending");
  await session.ask("configurationDone");
  await session.printed(/paused/);

  for (const [file, label] of [
    ["on demand.vkscope", "one"],
    ["on demand-2.vkscope", "two"],
  ]) {
    await session.ask("vkscope/trigger");
    const events = Promise.all([session.event("vkscope/traceOpened"), session.event("stopped")]);
    writeSync(pace, "\n");
    const [[opened]] = await events;
    assert.equal(opened.body.path, join(folder, file));
    assert.equal((await session.ask("stackTrace", thread)).stackFrames[0].name, label);
  }
  const ended = session.event("vkscope/waiting");
  writeSync(pace, "\n");
  assert.deepEqual((await ended)[0].body, { waiting: false });
  assert.equal((await session.move("continue")).reason, "end");
});

test("a waiting program that ends with no capture ends the session, and only fixed words are important", async (t) => {
  const session = await connect(t);
  await session.launch({ program, args: ["--count", 9], wait: true, cwd: folder });
  await Promise.all([session.event("terminated"), session.ask("configurationDone")]);
  assert.match(session.output(), /before any trigger came/);
  assert.deepEqual(session.important, ["There is no capture to show; the debug console says why.\n"]);
});

async function serve(t, name) {
  const backend = spawn(vkscope, ["serve", "--name", name], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => backend.kill("SIGKILL"));
  let [heard, id] = ["", 0];
  backend.stdout.on("data", (data) => (heard += data));
  async function call(method, params = {}) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params });
    backend.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    for (; ; await once(backend.stdout, "data")) {
      const answer = messagesIn(heard).find((message) => message.id === id);
      if (answer) return answer.result ?? assert.fail(answer.error.message);
    }
  }
  await call("trace/list");
  return { backend, call };
}

test("the adapter shares a named backend's trace, verdict and position", async (t) => {
  const { backend, call } = await serve(t, "editor");
  assert.equal(statSync(join(folder, "vkscope")).mode & 0o777, 0o700);
  const mine = await call("trace/open", { path: trace, shared: true });
  assert.deepEqual(await call("replay/last"), {});
  const [first, , third] = (await call("navigator/find", { kind: "dispatch" })).nodes;
  await call("position/goTo", { node: third.path });

  const session = await connect(t, {}, ["--backend", "editor"]);
  const [[opened]] = await Promise.all([
    session.event("vkscope/traceOpened"),
    session.launch({ trace: "sum.vkscope", cwd: folder, stopOnEntry: true, checkpointBudget: "1g" }),
  ]);
  assert.equal((await call("cache/get")).checkpoints.budget, 2 ** 30);
  assert.deepEqual(opened.body, { trace: mine.trace, path: trace });
  assert.equal((await call("replay/last")).verification.verdict, "identical");
  const entry = await session.move("configurationDone");
  assert.ok(!entry.path.includes("/"));
  assert.equal((await call("position/get")).node.path, entry.path);

  const [[stopped]] = await Promise.all([session.event("stopped"), call("position/goTo", { node: first.path })]);
  assert.equal(stopped.body.reason, "goto");
  assert.equal((await session.ask("stackTrace", thread)).stackFrames[0].name, first.label);

  await session.ask("disconnect");
  assert.equal((await call("trace/list")).total, 1);
  await call("replay/useDevice", { device: "llvmpipe" });
  assert.deepEqual(await call("replay/last"), { device: "llvmpipe" });
  const mistaken = await connect(t, {}, ["--backend", "editor"]);
  await assert.rejects(mistaken.ask("launch", { trace, device: "abacus" }), /Change "device"/);
  assert.deepEqual(await call("replay/last"), { device: "llvmpipe" });
  await call("trace/close");
  assert.equal((await call("trace/list")).total, 0);

  const orphan = await connect(t, {}, ["--backend", "editor"]);
  backend.stdin.end();
  await orphan.event("terminated");
});

test("a name that is taken, absent or no name is refused, and a dead backend's is free", async (t) => {
  const refusal = (...words) => spawnSync(vkscope, words, { encoding: "utf8" }).stderr;
  const { backend } = await serve(t, "taken");
  assert.match(refusal("serve", "--name", "taken"), /running already/);
  assert.match(refusal("dap", "--backend", "absent"), /vkscope serve --name absent/);
  assert.match(refusal("serve", "--name", "../up"), /letters, digits/);
  backend.kill("SIGKILL");
  await once(backend, "exit");
  await serve(t, "taken");
});

test("steps pass over binds and other plain calls, both ways", async (t) => {
  const session = await connect(t);
  await session.launch({ trace, stopOnEntry: true });
  await session.move("configurationDone");
  const met = [];
  for (let stop = await session.move("stepIn"); stop.reason === "step"; stop = await session.move("stepIn"))
    met.push(stop.names[0]);
  assert.equal(met.filter((name) => name.startsWith("vkCmdDispatch")).length, 3);
  for (let stop = await session.move("stepBack"); stop.reason === "step"; stop = await session.move("stepBack"))
    met.push(stop.names[0]);
  assert.deepEqual(
    met.filter((name) => /^vk(CmdBind|CmdPipelineBarrier|Create|Destroy)/.test(name)),
    [],
  );
});

test("an adapter that is killed lets go of its trace", async (t) => {
  const { call } = await serve(t, "bereaved");
  const session = await connect(t, {}, ["--backend", "bereaved"]);
  await session.launch({ trace });
  assert.equal((await call("trace/list")).total, 1);
  session.adapter.kill("SIGKILL");
  while ((await call("trace/list")).total > 0) await pause(20);
});

// The example's numbers, from std::minstd_rand. Each thread adds up eight.
let seed = 5000;
const numbers = Array.from({ length: 5000 }, () => (seed = (seed * 48271) % 2147483647) % 1000);
const sumOf = (first, end) => String(numbers.slice(first, end).reduce((a, b) => a + b, 0));
const shaders = fileURLToPath(new URL("../../examples/compute/shaders", import.meta.url));
const shaderLine = (name, words) => lineWith(readFileSync(join(shaders, name), "utf8"), words);
const [scanBlocks, scanTotals] = JSON.parse(
  execFileSync(vkscope, ["call", trace, "navigator/find", '{"kind": "dispatch"}'], { encoding: "utf8" }),
).nodes;

/** Its workspace has the shaders, elsewhere than the compiler saw them. */
async function connectWithShaders(t, client = {}) {
  const workspace = mkdtempSync(join(folder, "workspace-"));
  const file = (name) => join(workspace, "gpu", name);
  cpSync(shaders, file(""), { recursive: true });
  const session = await connect(t, client, [], workspace);
  return {
    ...session,
    file,
    breakIn: async (source, ...breakpoints) =>
      (await session.ask("setBreakpoints", { source, breakpoints })).breakpoints,
    value: (expression, frameId = 1) => session.ask("evaluate", { expression, frameId, context: "watch" }),
  };
}

const workersOf = (session) => childrenOf(session.adapter.pid);

test("a step goes into a dispatch's shader, through its calls, and out again at both ends", async (t) => {
  const session = await connectWithShaders(t, { supportsVariableType: true });
  await session.launch({ trace });
  await session.breakOn("pipeline: Scan blocks pipeline");
  assert.equal((await session.move("configurationDone")).path, scanBlocks.path);
  const place = ({ frames: [{ source, line }] }) => [source.path, line];
  const inMain = (words) => [session.file("scan_blocks.comp"), shaderLine("scan_blocks.comp", words)];

  let stop = await session.move("stepIn");
  assert.deepEqual(stop.names.slice(0, 2), ["main (Invocation 0, 0, 0)", scanBlocks.label]);
  assert.deepEqual(stop.Locals, {});
  // Nothing more is replayed, so no other worker takes this one's place.
  const [worker] = workersOf(session);
  process.kill(Number(worker), "SIGKILL");
  assert.equal((await session.move("stepBack")).names[0], scanBlocks.label);
  await session.move("stepIn");
  while (stop.frames[0].line < shaderLine("scan_blocks.comp", "sumOfEarlierThreads")) stop = await session.move("next");
  assert.deepEqual(place(stop), inMain("sumOfEarlierThreads"));
  assert.deepEqual([stop.Locals.own.value, stop.Locals.own.type], [sumOf(0, 8), "uint"]);
  assert.equal(stop.Read.count.value, "5000");
  const seventh = (await session.rows(stop.Read.values))["[7]"];
  assert.deepEqual([seventh.value, seventh.evaluateName], [sumOf(7, 8), "values[7]"]);
  const page = await session.ask("variables", { ...stop.Read.values, start: 2, count: 1 });
  assert.deepEqual(
    page.variables.map(({ value }) => value),
    [sumOf(2, 3)],
  );

  assert.equal((await session.move("next")).Locals.total.value, "0");
  assert.equal((await session.move("stepBack")).Locals.total, undefined);
  stop = await session.move("stepIn");
  assert.deepEqual([stop.names[0], place(stop)[0]], ["sumOfEarlierThreads", session.file("scan.glsl")]);
  assert.equal((await session.value("value")).result, sumOf(0, 8));
  assert.equal((await session.value("own - values[end - 1]", stop.frames[1].id)).result, sumOf(0, 7));
  await assert.rejects(session.value("own"), /has not read or written "own"/);
  assert.equal((await session.value("groupCountX", stop.frames[2].id)).result, "5");
  assert.deepEqual(place(await session.move("stepOut")), inMain("sumOfEarlierThreads"));

  stop = await session.move("continue");
  assert.deepEqual([stop.reason, stop.description], ["end", "Paused at the invocation's end"]);
  assert.equal((await session.rows(stop.Globals.totals))["[7]"].value, sumOf(0, 8));
  assert.equal((await session.move("reverseContinue")).reason, "start");
  await session.move("stepOut");
  assert.equal((await session.move("next")).names[0], "Scan block totals");
  assert.deepEqual(session.important, []);
  assert.deepEqual([...new Set([worker, ...workersOf(session)])], [worker]);
});

for (const first of [1, 0]) {
  test(`a run finds a shader's breakpoints, and a chosen invocation begins at them, counted from ${first}`, async (t) => {
    const session = await connectWithShaders(t, { linesStartAt1: first === 1 });
    await session.launch({ trace });
    const source = { path: session.file("scan.glsl") };
    const line = shaderLine("scan.glsl", "+= earlier") - 1 + first;
    const [wanted, comment, mistyped] = await session.breakIn(
      source,
      { line, condition: "stride == 4 || stride == 64" },
      { line: first },
      { line, condition: "stride ==" },
    );
    assert.deepEqual([wanted.verified, wanted.line, wanted.message], [true, line, "in 2 shaders"]);
    assert.deepEqual([comment.verified, mistyped.verified], [false, false]);
    assert.match(mistyped.message, /condition.*at the end/);

    const run = async (start, command) => {
      const met = [];
      for (let stop = await session.move(start); stop.frames[0].source || stop.hitBreakpointIds;) {
        if (stop.reason === "breakpoint") {
          assert.deepEqual([stop.hitBreakpointIds, stop.frames[0].line], [[wanted.id], line]);
          met.push([stop.path, stop.Locals.stride.value]);
        }
        stop = await session.move(command);
      }
      return met;
    };
    const all = [scanBlocks, scanTotals].flatMap(({ path }) => ["4", "64"].map((stride) => [path, stride]));
    assert.deepEqual(await run("configurationDone", "continue"), all);
    assert.deepEqual(await run("reverseContinue", "reverseContinue"), all.toReversed());

    // Thread 9 has the sum of threads 6 to 9, and adds that of 2 to 5.
    const stop = await session.move("vkscope/debugShader", { shader: { node: scanBlocks.path, invocation: [9] } });
    assert.deepEqual([stop.reason, stop.Locals.earlier.value], ["breakpoint", sumOf(16, 48)]);
    assert.equal(stop.Locals.earlier.type, undefined);
    assert.equal((await session.value("partial[thread]")).result, sumOf(48, 80));
    const debug = (shader) => session.ask("vkscope/debugShader", { shader });
    await assert.rejects(debug({ node: scanBlocks.path, invocation: [9000] }), /lie between/);
    await assert.rejects(debug({ pixel: [1, 1] }), /"shader".*node/);
    assert.equal((await session.move("continue")).Locals.thread.value, "9");
  });
}

test("a run in reverse meets a shader's breakpoint, and then its command's own", async (t) => {
  const session = await connectWithShaders(t);
  await session.launch({ trace });
  await session.move("configurationDone");
  const line = shaderLine("scan.glsl", "+= earlier");
  await session.breakIn({ path: session.file("scan.glsl") }, { line, condition: "stride == 4" });
  await session.breakOn("pipeline: Scan block totals pipeline");
  const met = [];
  while (met.length < 4) {
    const { path, reason } = await session.move("reverseContinue");
    met.push([path, reason]);
  }
  assert.deepEqual(met, [
    [scanTotals.path, "breakpoint"],
    [scanTotals.path, "start"],
    [scanTotals.path, "function breakpoint"],
    [scanBlocks.path, "breakpoint"],
  ]);
});

for (const how of ["cancel", "pause"]) {
  test(`a ${how} ends a run through shaders, and the next run misses no breakpoint`, async (t) => {
    const session = await connectWithShaders(t, { supportsProgressReporting: true });
    await session.launch({ trace, stopOnEntry: true });
    await session.move("configurationDone");
    const line = shaderLine("scan.glsl", "+= earlier");
    await session.breakIn({ path: session.file("scan.glsl") }, { line, condition: "stride == 4" });
    // So the run cannot end by itself.
    const [worker] = workersOf(session);
    process.kill(Number(worker), "SIGSTOP");
    const started = session.event("progressStart");
    // An editor offers to pause only once the run's request is answered.
    const [[{ body }]] = await Promise.all([started, session.ask("continue", thread)]);
    assert.equal((await session.move(how, { ...thread, progressId: body.progressId })).reason, "pause");
    const order = session.messages().map(({ command, event }) => command ?? event);
    if (how === "pause") assert.ok(order.indexOf("pause") < order.lastIndexOf("stopped"));
    if (workersOf(session).includes(worker)) process.kill(Number(worker), "SIGCONT");
    const stop = await session.move("continue");
    assert.deepEqual([stop.path, stop.reason, stop.Locals.stride.value], [scanBlocks.path, "breakpoint", "4"]);
  });
}

test("a draw that shades no fragment is entered at a vertex, and with no device it is passed", async (t) => {
  const scene = join(folder, "no-fragments.vkscope");
  captureScene("shaders_test", "a vertex is chosen*", "VKSCOPE_TEST_NO_FRAGMENTS", scene);
  const [draw] = JSON.parse(execFileSync(vkscope, ["call", scene, "navigator/find", '{"kind": "draw"}'])).nodes;
  const stepIn = async (session) => {
    await session.launch({ trace: scene, stopOnEntry: true });
    for (let stop = await session.move("configurationDone"); stop.path !== draw.path;)
      stop = await session.move("stepIn");
    return session.move("stepIn");
  };
  const session = await connect(t);
  assert.equal((await stepIn(session)).names[0], "main (Vertex 1, instance 4)");
  assert.match(session.output(), /This is the vertex shader, since .* never runs its fragment shader/);

  const bare = await connect(t, {}, [], folder, { VK_DRIVER_FILES: join(folder, "absent.json") });
  assert.notEqual((await stepIn(bare)).path, draw.path);
  assert.match(bare.output(), /Cannot step into the shader/);
});

test("a shader's file that differs is warned of, and the trace's copy is shown and takes breakpoints", async (t) => {
  const session = await connectWithShaders(t);
  const path = session.file("scan_blocks.comp");
  const original = readFileSync(path, "utf8");
  writeFileSync(path, `// Newer.\n${original}`);
  await session.launch({ trace, shader: { node: scanBlocks.path, invocation: [3] } });
  const line = shaderLine("scan_blocks.comp", "totals[i] = total");
  assert.match((await session.breakIn({ path }, { line }))[0].message, /differs/);
  await session.breakIn({ path });

  const entry = await session.move("configurationDone");
  assert.deepEqual([entry.reason, entry.names[0]], ["entry", "main (Invocation 3, 0, 0)"]);
  const { source } = entry.frames[0];
  assert.equal(source.path, undefined);
  const { content } = await session.ask("source", { source, sourceReference: source.sourceReference });
  assert.equal(content.trimEnd(), original.trimEnd());
  await assert.rejects(session.ask("source", { sourceReference: 99 }), /no source/);
  await session.breakIn(source, { line, condition: "i == 26" });
  assert.equal((await session.move("continue")).Locals.total.value, sumOf(0, 27));
  assert.ok(session.output().includes(`${path} differs`));
  assert.equal(session.important.length, 1);

  writeFileSync(path, original.replaceAll("\n", "\r\n"));
  assert.equal((await session.move("next")).frames[0].source.path, path);
});

test("a launch whose invocation does not exist says so, and stops at the trace's start", async (t) => {
  const session = await connect(t);
  await session.launch({ trace, shader: { node: scanBlocks.path, pixel: [0, 0] } });
  assert.equal((await session.move("configurationDone")).reason, "entry");
  assert.match(session.output(), /Cannot begin in the shader.*compute/);
});

test("the extension's inline values and hovers name what the adapter can evaluate", async (t) => {
  const session = await connectWithShaders(t);
  await session.launch({ trace, shader: { node: scanBlocks.path, invocation: [9] } });
  const line = shaderLine("scan.glsl", "+= earlier");
  await session.breakIn({ path: session.file("scan.glsl") }, { line, condition: "stride == 4" });
  await session.move("configurationDone");

  // As much of VS Code as the providers use.
  const providers = [];
  const register = (_selector, provider) => providers.push(provider);
  const record = (...names) =>
    function (...values) {
      names.forEach((name, index) => (this[name] = values[index]));
    };
  const vscode = {
    Disposable: { from() {} },
    Range: record("line"),
    InlineValueEvaluatableExpression: record("range", "expression"),
    EvaluatableExpression: record("start"),
    debug: { activeDebugSession: { type: "vkscope", customRequest: session.ask }, onDidChangeActiveDebugSession() {} },
    languages: { registerInlineValuesProvider: register, registerEvaluatableExpressionProvider: register },
  };
  const editors = new URL("../../editors/", import.meta.url);
  const { code } = createRequire(editors)("esbuild").transformSync(
    readFileSync(new URL("vscode/shaders/values.ts", editors), "utf8"),
    { loader: "ts", format: "cjs" },
  );
  const module = {};
  compileFunction(code, ["module", "require"])(module, () => vscode);
  module.exports.registerShaderValues("vkscope");

  const lines = readFileSync(session.file("scan.glsl"), "utf8").split("\n");
  const document = { lineCount: lines.length, lineAt: (index) => ({ text: lines[index] }) };
  const stop = { frameId: 1, stoppedLocation: { start: { line: line - 1 } } };
  const shown = {};
  for (const { range, expression } of await providers[0].provideInlineValues(document, undefined, stop))
    shown[expression] = [range.line + 1, (await session.value(expression)).result];
  const reading = shaderLine("scan.glsl", "uint earlier");
  assert.deepEqual(shown, {
    value: [shaderLine("scan.glsl", "partial[thread] = value"), sumOf(72, 80)],
    thread: [reading, "9"],
    "gl_LocalInvocationID.x": [shaderLine("scan.glsl", "uint thread"), "9"],
    "partial[thread]": [line, sumOf(48, 80)],
    stride: [reading, "4"],
    earlier: [line, sumOf(16, 48)],
    "partial[thread - stride]": [reading, sumOf(16, 48)],
  });

  const text = "x = a + lights[i + 1].colour.rgb;";
  const word = { start: { with: ({ character }) => character }, end: { character: text.indexOf(".rgb") } };
  const hovered = { getWordRangeAtPosition: () => ({ ...word, with: ({ start }) => start }), lineAt: () => ({ text }) };
  assert.equal(providers[1].provideEvaluatableExpression(hovered, {}).start, text.indexOf("lights"));
});

test("a draw is stepped into at a fragment, and a run meets its vertex shader's breakpoint first", async (t) => {
  const demo = join(folder, "demo.vkscope");
  const small = ["--frames", "1", "--size", "128x72"];
  execFileSync(vkscope, ["capture", "-o", demo, "--frames", "1", "--", `${vkscope}-demo`, ...small]);
  const path = (name) => fileURLToPath(new URL(`../../examples/demo/shaders/${name}`, import.meta.url));
  const session = await connect(t);
  await session.launch({ trace: demo });
  const breakIn = (name, words) => {
    const line = lineWith(readFileSync(path(name), "utf8"), words);
    return session.ask("setBreakpoints", { source: { path: path(name) }, breakpoints: [{ line }] });
  };
  await breakIn("tone_mapping.frag", "vec3 encoded");
  const { path: node } = await session.move("configurationDone");

  const stop = await session.move("vkscope/debugShader", { shader: { node, pixel: [32, 18], run: 0 } });
  const vignette = 1 - 0.9 * ((32.5 / 128 - 0.5) ** 2 + (18.5 / 72 - 0.5) ** 2);
  assert.ok(Math.abs(Number(stop.Locals.vignette.value) - vignette) < 1e-6);
  assert.equal((await session.move("stepBack")).Locals.vignette, undefined);
  await session.move("reverseContinue");
  assert.equal((await session.move("stepBack")).frames[0].source, undefined);
  assert.match((await session.move("stepIn")).names[0], /^main \(Pixel 32, 18/);

  await breakIn("fullscreen.vert", "gl_Position");
  const vertex = await session.move("reverseContinue");
  assert.deepEqual([vertex.path, vertex.names[0]], [node, "main (Vertex 0, instance 0)"]);
  await session.move("continue");
  const fragment = await session.move("continue");
  assert.deepEqual([fragment.path, fragment.frames[0].source.name], [node, "tone_mapping.frag"]);
});

test("a run that is cut short stops at the log's end, and goes on from there with its variables", async (t) => {
  const { call } = await serve(t, "long");
  const session = await connect(t, {}, ["--backend", "long"]);
  await session.launch({ trace });
  await session.move("configurationDone");
  const text = `#version 450
    void main() {
      uint sum = 7; mat4 wide = mat4(1);
      for (uint i = 0; i < 20000; ++i) { sum = sum * 3 + i; ${"wide = -wide; ".repeat(14)}}
      sum += 1;
    }`;
  await call("shader/edit", { node: scanTotals.path, text, language: "glsl" });
  await session.move("vkscope/debugShader", { shader: { node: scanTotals.path } });
  const cut = await session.move("continue");
  assert.ok(Number(cut.Locals.i.value) < 20000);
  assert.match(session.output(), /cut short/);

  const end = await session.move("continue");
  let sum = 7;
  for (let i = 0; i < 20000; ++i) sum = (sum * 3 + i) % 2 ** 32;
  assert.deepEqual([end.reason, end.Locals.i.value, end.Locals.sum.value], ["end", "20000", String(sum + 1)]);
});
