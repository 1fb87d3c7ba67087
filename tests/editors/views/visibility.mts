// "Why is this draw invisible?", on the demo's column that stands under opaque water.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, copyOfDemo, pass, visit } from "./browser.mts";

const title = "Why Is This Draw Invisible?";

test("the insight about an invisible draw leads to its funnel, which follows the selection", async (t) => {
  const { page, rpc, button, region } = await visit(t, copyOfDemo("invisible.vkscope"));
  const lake = call("navigator/find", { kind: "group", filter: "Lake", under: pass.path }).nodes[0];
  const [water, column] = call("navigator/find", { kind: "draw", under: lake.path }).nodes;
  const rows = () => region(title).getByRole("listitem").allInnerTexts();

  const answer = await rpc("draw/visibility", { node: column.path });
  assert.equal(answer.cause, "depth");
  const { insights } = await rpc("insights/list", { rule: "invisible-draw", prove: true });
  const index = insights.findIndex(({ node }) => node === column.path);
  assert.ok(index >= 0);
  await page.reload();
  const finding = page.locator(`.finding[data-rule=invisible-draw]:has([title$="${column.path}"])`);
  await finding.getByRole("button", { name: title }).click();

  await region(title).getByText(answer.summary).waitFor();
  assert.equal((await rpc("position/get")).node.path, column.path);
  assert.equal((await rows()).length, answer.stages.length);
  assert.match((await rows()).at(-1), /^Depth test\s+0 samples$/);
  await region(title).getByText("VK_COMPARE_OP_GREATER").waitFor();

  await rpc("position/goTo", { node: water.path });
  await region(title).getByText("The draw is visible").waitFor();
  assert.match((await rows()).at(-1), /^After later work\s+[1-9][\d,]* pixels$/);
  await button(title).press("Enter");
  await region(title).waitFor({ state: "detached" });
});
