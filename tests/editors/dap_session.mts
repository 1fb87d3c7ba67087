// What the debug adapter's tests share: a trace of the compute example, and VS Code's own test client on `vkscope dap`.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { built } from "./programs.mts";

const { DebugClient } = createRequire(new URL("../../editors/", import.meta.url))("@vscode/debugadapter-testsupport");
export const vkscope = built("vkscope");
export const program = built("vkscope-compute");
export const source = fileURLToPath(new URL("../../examples/compute/main.cpp", import.meta.url));
export const thread = { threadId: 1 };

export const folder = mkdtempSync(join(tmpdir(), "vkscope-dap-"));
after(() => rmSync(folder, { recursive: true }));
process.env.XDG_RUNTIME_DIR = process.env.HOME = folder;
// Five blocks of 1024.
export const args = ["--count", "5000"];
export const trace = join(folder, "sum.vkscope");
execFileSync(vkscope, ["capture", "-o", trace, "--", program, ...args]);

export const messagesIn = (stream) =>
  stream
    .split(/Content-Length: \d+\r\n\r\n/)
    .filter(Boolean)
    .map((message) => JSON.parse(message));

export async function connect(t, client = {}, options = [], cwd = folder, variables = {}) {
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

export async function serve(t, name) {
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
