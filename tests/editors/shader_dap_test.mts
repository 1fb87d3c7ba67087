// Steps into shaders through `vkscope dap`. What to expect comes from the examples' source.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { connect, folder, serve, thread, trace, vkscope } from "./dap_session.mts";
import { captureScene, childrenOf } from "./programs.mts";
import { lineWith } from "./source_lines.mts";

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
