// At a stop in a shader: values at the ends of its lines, and the whole of `lights[i].colour` on hover.
import * as vscode from "vscode";

const shaders = ["glsl", "hlsl", "slang", "wgsl", "spirv"].map((language) => ({ language }));

/** A variable with its members and subscripts. It is not a function's name, nor a member of something else. */
const chain = /(?<![\w.%])[%A-Za-z_]\w*(?:\.\w+|\[[^[\]]*\])*(?![\w(])/g;
const chainsIn = (line: string) => [...line.replace(/\/\/.*/, "").matchAll(chain)];

/** Names above the function mean other variables. Its head is the nearest line that is not indented. */
function headOf(document: vscode.TextDocument, stop: number): number {
  let line = stop;
  while (line > 0 && (line === stop || !/^[^\s#/{]/.test(document.lineAt(line).text))) --line;
  return document.lineAt(line).text.includes("}") && line < stop ? line + 1 : line;
}

async function namesAt(session: vscode.DebugSession, frameId: number): Promise<Set<string>> {
  const { scopes } = (await session.customRequest("scopes", { frameId })) as {
    scopes: { name: string; variablesReference: number }[];
  };
  const lists = await Promise.all(
    scopes
      .filter(({ name }) => ["Locals", "Globals", "Read"].includes(name))
      .map(({ variablesReference }) => session.customRequest("variables", { variablesReference })),
  );
  return new Set(
    lists.flatMap(({ variables }: { variables: { name: string }[] }) => variables.map(({ name }) => name)),
  );
}

const inlineValues = (session: vscode.DebugSession): vscode.InlineValuesProvider => ({
  // Values are the present ones, so each shows once: on the last line up to the stop that names it.
  async provideInlineValues(document, _viewPort, { frameId, stoppedLocation }) {
    const known = await namesAt(session, frameId);
    const stop = Math.min(stoppedLocation.start.line, document.lineCount - 1);
    const places = new Map<string, vscode.Range>();
    for (let line = headOf(document, stop); line <= stop; ++line)
      for (const { 0: expression, index } of chainsIn(document.lineAt(line).text))
        if (known.has(expression.replace(/[.[].*/, "")))
          places.set(expression, new vscode.Range(line, index, line, index + expression.length));
    return [...places].map(([expression, range]) => new vscode.InlineValueEvaluatableExpression(range, expression));
  },
});

const hovers: vscode.EvaluatableExpressionProvider = {
  provideEvaluatableExpression(document, position) {
    const word = document.getWordRangeAtPosition(position, /%?\w+/);
    if (!word) return undefined;
    const before = document.lineAt(position.line).text.slice(0, word.end.character);
    const found = /%?\w+(?:\.\w+|\[[^[\]]*\])*$/.exec(before);
    return found && new vscode.EvaluatableExpression(word.with({ start: word.start.with({ character: found.index }) }));
  },
};

/** Only while a session of that type is the active one, since other debuggers have their own ways. */
export function registerShaderValues(debugType: string): vscode.Disposable {
  let providers: vscode.Disposable | undefined;
  const follow = (session: vscode.DebugSession | undefined) => {
    providers?.dispose();
    providers = undefined;
    if (session?.type !== debugType) return;
    providers = vscode.Disposable.from(
      vscode.languages.registerInlineValuesProvider(shaders, inlineValues(session)),
      vscode.languages.registerEvaluatableExpressionProvider(shaders, hovers),
    );
  };
  follow(vscode.debug.activeDebugSession);
  return vscode.Disposable.from(vscode.debug.onDidChangeActiveDebugSession(follow), {
    dispose: () => follow(undefined),
  });
}
