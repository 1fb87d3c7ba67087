// Launches traces and programs through `vkscope dap`, and steps. What to expect comes from the compute example's source.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, statSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { args, connect, folder, messagesIn, program, serve, source, thread, trace, vkscope } from "./dap_session.mts";
import { built, isRunning } from "./programs.mts";
import { samplePlugin } from "./sample_plugin.mts";
import { lineWith } from "./source_lines.mts";

const lineOf = (words) => lineWith(readFileSync(source, "utf8"), words);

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
  const forward = met.length;
  for (let stop = await session.move("stepBack"); stop.reason === "step"; stop = await session.move("stepBack"))
    met.push(stop.names[0]);
  assert.ok(met.length > forward, "no step went back");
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
