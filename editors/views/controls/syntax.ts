// Cuts a shader's text into lines of classified tokens.
import { refractor } from "refractor/core";
import glsl from "refractor/glsl";
import hlsl from "refractor/hlsl";
import wgsl from "refractor/wgsl";

export interface Token {
  text: string;
  /** Prism's name for it, such as `keyword`. */
  kind?: string;
}

for (const syntax of [glsl, hlsl, wgsl]) refractor.register(syntax);
refractor.alias({ hlsl: "slang" });

const disassembly = {
  string: { pattern: /"(?:\\.|[^"\\])*"/, greedy: true },
  comment: { pattern: /;.*/, greedy: true },
  variable: /%\w+/,
  keyword: /\bOp[A-Z]\w*/,
  number: /-?\b\d[\w.+-]*/,
};

/** Longer texts and lines stay plain, since colouring them would hold up the page. */
const longestText = 1_000_000;
const longestLine = 5_000;

type Tree = ReturnType<typeof refractor.highlight>["children"];

function flattened(tree: Tree, kind?: string): Token[] {
  return tree.flatMap((node) => {
    if (node.type === "text") return { text: node.value, kind };
    if (node.type !== "element") return [];
    const [, own] = node.properties.className as string[];
    return flattened(node.children, own);
  });
}

export const linesOf = (text: string): string[] => text.replace(/\r?\n$/, "").split(/\r?\n/);

/** Gives the tokens of `lines[index]`. `language` is `spirv` for a disassembly; one that is not known stays plain. */
export function tokenizer(lines: string[], language: string): (index: number) => Token[] {
  const plain = (index: number) => [{ text: lines[index] ?? "" }];
  // A disassembly may be very long, and each of its lines stands alone.
  if (language === "spirv")
    return (index) => {
      const line = lines[index] ?? "";
      return line.length > longestLine ? plain(index) : flattened(refractor.highlight(line, disassembly).children);
    };
  const text = lines.map((line) => (line.length > longestLine ? "" : line)).join("\n");
  if (!refractor.registered(language) || text.length > longestText) return plain;
  const coloured: Token[][] = [[]];
  for (const { text: part, kind } of flattened(refractor.highlight(text, language).children))
    for (const [index, piece] of part.split("\n").entries()) {
      if (index > 0) coloured.push([]);
      if (piece) coloured.at(-1)?.push({ text: piece, kind });
    }
  return (index) => (coloured[index]?.length ? coloured[index] : plain(index));
}
