// Commands that start tests/backend/sample_plugin.py, as `--plugin` takes them.
import { fileURLToPath } from "node:url";
import { onPath } from "./programs.mts";

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** With Python's whole path, since an extension of VS Code need not have the test's PATH. */
export const samplePlugin = (wanted) =>
  [onPath("python"), fileURLToPath(new URL("../backend/sample_plugin.py", import.meta.url)), JSON.stringify(wanted)]
    .map(quoted)
    .join(" ");

const html = `<style>h1 { color: var(--vscode-charts-purple) }</style>
  <h1></h1> <button>First draw</button> <p></p>
  <script type="module">
    const { overview } = await vkscope.call("summary/get", { insights: false });
    const { nodes } = await vkscope.call("navigator/find", { kind: "draw", limit: 1 });
    document.querySelector("button").addEventListener("click", () => vkscope.showNode(nodes[0].path));
    vkscope.onSelection((node) => (document.querySelector("p").textContent = node?.path ?? "No selection"));
    document.querySelector("h1").textContent = overview.draws + " draws";
  </script>`;

/** Its view "A page" counts the draws, follows the selection, and has a button that shows the first draw. */
export const webViewPlugin = samplePlugin({
  manifest: { rules: [], views: [{ id: "page", title: "A page", kind: "web" }] },
  answers: { "plugin/page": { result: { html } } },
});
