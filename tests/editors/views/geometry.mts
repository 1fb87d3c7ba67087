// The geometry viewer and the 3D view, on the demo.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { OBJLoader } from "../../../editors/node_modules/three/examples/jsm/loaders/OBJLoader.js";
import { call, folder, pass, submit, visit, vkscope } from "./browser.mts";

const draws = call("navigator/find", { kind: "draw", under: pass.path }).nodes;

async function openGeometry({ page, rpc, tab, button }, node) {
  await rpc("position/goTo", { node });
  await tab("Attachments").click();
  await button("Geometry").last().click();
  await page.locator(`.geometry[data-node="${node}"][aria-busy=false]`).waitFor();
}

test("a draw's geometry is drawn, orbited, and picked in step with its table", async (t) => {
  const visited = await visit(t, "demo.vkscope");
  const { page, rpc, button } = visited;
  const node = draws[1].path;
  await openGeometry(visited, node);
  const drawn = (side) =>
    page.locator(`.geometry[data-side=${side}][aria-busy=false] .mesh-view[aria-busy=false]`).waitFor();
  const canvas = page.getByRole("application", { name: "Geometry in 3D" });
  const table = page.getByRole("grid", { name: "Vertices" });
  const selected = table.getByRole("row", { selected: true }).getByRole("gridcell");
  /** Waits until the action has changed the picture. */
  const changes = async (action) => {
    const before = await canvas.screenshot();
    await action();
    for (let tries = 0; before.equals(await canvas.screenshot()); ++tries) assert.ok(tries < 50, `${action}`);
  };

  await drawn("outputs");
  const { vertices } = await rpc("geometry/describe", { node });
  await page.getByText(`${vertices.toLocaleString("en-US")} vertices`).waitFor();
  await table.getByRole("columnheader", { name: "gl_Position" }).waitFor();
  await changes(() => page.getByRole("checkbox", { name: "Frustum" }).uncheck());

  await button("Inputs").click();
  await drawn("inputs");
  const inputs = await rpc("geometry/describe", { node, side: "inputs" });
  await changes(() => page.getByRole("combobox", { name: "Colour" }).selectOption(inputs.position));
  await changes(() => page.getByRole("combobox", { name: "Up axis" }).selectOption("+Z"));
  await canvas.focus();
  await changes(() => canvas.press("ArrowRight"));

  // From the table to the view, whose F key then brings that triangle to the middle; and from there back to the table.
  await table.focus();
  await changes(() => table.press("ArrowDown"));
  await selected.nth(1).getByText("0", { exact: true }).waitFor();
  await canvas.press("f");
  await table.press("End");
  await selected
    .nth(1)
    .getByText(`${inputs.vertices - 1}`, { exact: true })
    .waitFor();
  await canvas.click();
  await selected
    .nth(1)
    .filter({ hasNotText: `${inputs.vertices - 1}` })
    .waitFor();
  const offset = Number(await selected.nth(1).textContent());
  const [vertex] = (await rpc("geometry/vertices", { node, side: "inputs", offset, limit: 1 })).vertices;
  const column = inputs.columns.findIndex(({ name }) => name === inputs.position);
  assert.equal(
    await selected.locator(".components").nth(column).getAttribute("title"),
    vertex.values[column].join(", "),
  );
  await changes(() => page.getByRole("combobox", { name: "Style" }).selectOption("wireframe"));

  await submit(page.getByRole("spinbutton", { name: "Instance" }), "99999");
  await page.getByRole("alert").getByText("draws no instance 99999").waitFor();
  await rpc("position/goTo", { node: pass.path });
  await page.getByText("Select a draw to see its geometry.").waitFor();
});

test("a vertex that is chosen opens in the debugger, with the position that the table shows", async (t) => {
  const visited = await visit(t, "demo.vkscope");
  const { page, rpc, button, region } = visited;
  const node = draws[1].path;
  await openGeometry(visited, node);
  const { vertices, columns, position } = await rpc("geometry/describe", { node });
  const [last] = (await rpc("geometry/vertices", { node, offset: vertices - 1 })).vertices;
  await page.getByRole("grid", { name: "Vertices" }).press("End");
  await button(`Debug Vertex ${last.vertex}`).click();
  const title = `Vertex ${last.vertex}, instance ${last.instance}`;
  await page.getByLabel("Run", { exact: true }).filter({ hasText: title }).waitFor();
  await page.getByRole("grid", { name: "Steps" }).getByText("gl_Position = ").click();
  const row = region("Step").getByRole("row").filter({ hasText: "gl_Position" });
  const shown = (await row.getByRole("cell").last().textContent()).slice(1, -1).split(", ");
  for (const [axis, value] of last.values[columns.findIndex(({ name }) => name === position)].entries())
    assert.ok(Math.abs(shown[axis] - value) < 1e-4, `${shown}`);
});

test("without WebGL the viewer says so, and its table still jumps from fault to fault", async (t) => {
  const visited = await visit(t, "demo.vkscope");
  const { page, rpc } = visited;
  await page.evaluate(() => (HTMLCanvasElement.prototype.getContext = () => null));
  // A sphere's triangles shrink to lines at its poles.
  let faults;
  let node;
  for ({ path: node } of draws)
    if ((faults = await rpc("geometry/vertices", { node, only: "degenerate" })).total > 1) break;
  assert.ok(faults.total > 1);
  await openGeometry(visited, node);
  await page.getByText("needs WebGL 2").waitFor();
  for (const { row } of faults.vertices.slice(0, 2)) {
    await page.getByRole("button", { name: /degenerate triangles$/ }).click();
    const selected = page.getByRole("grid", { name: "Vertices" }).getByRole("row", { selected: true });
    await selected.getByRole("gridcell").nth(1).getByText(`${row}`, { exact: true }).waitFor();
    await selected.getByRole("img", { name: "A corner of a degenerate triangle" }).waitFor();
  }
});

test("behind another tab the viewer reads nothing, and a draw that is cut short offers more", async (t) => {
  const visited = await visit(t, "demo.vkscope");
  const { page, rpc, tab, button, attachmentAt } = visited;
  const asked = [];
  await page.route("**/rpc", (route) => {
    const request = route.request().postDataJSON();
    if (request.method !== "geometry/describe") return route.fallback();
    asked.push(request.params.node);
    request.params.scope = { maxVertices: 3, ...request.params.scope };
    return route.fallback({ postData: JSON.stringify(request) });
  });
  await openGeometry(visited, draws[1].path);
  await page.getByText("3 vertices, 1 triangle").waitFor();
  await button("Show more").click();
  const { vertices } = await rpc("geometry/describe", { node: draws[1].path });
  await page.getByText(`${vertices.toLocaleString("en-US")} vertices,`).waitFor();

  await tab("Attachments").click();
  for (const draw of [draws[0], draws[2]]) {
    await rpc("position/goTo", { node: draw.path });
    await attachmentAt(draw);
  }
  await tab("Resource").click();
  await page.locator(`.geometry[data-node="${draws[2].path}"][aria-busy=false]`).waitFor();
  assert.deepEqual([...new Set(asked)], [draws[1].path, draws[2].path]);
});

test("the viewer saves the side that it shows", async (t) => {
  const visited = await visit(t, "demo.vkscope");
  const { page, button } = visited;
  await openGeometry(visited, draws[0].path);
  await button("Inputs").click();
  await button("Save As").click();
  await button("Save").click();
  await page.getByText(/^Saved .*demo-inputs\.obj/).waitFor();
  vkscope("save", "demo.vkscope", "inputs", "--at", draws[0].path, "-o", "typed.obj");
  assert.deepEqual(readFileSync(join(folder, "demo-inputs.obj")), readFileSync(join(folder, "typed.obj")));
});

test("three.js reads the triangles of a saved OBJ, with their normals", () => {
  const node = draws[0].path;
  const limit = 300;
  const load = (side) => {
    vkscope("save", "demo.vkscope", side, "--at", node, "-o", "draw.obj");
    const [mesh, ...others] = new OBJLoader().parse(readFileSync(join(folder, "draw.obj"), "utf8")).children;
    assert.ok(mesh.isMesh && others.length === 0);
    const { columns, vertices: count } = call("geometry/describe", { node, side });
    assert.equal(mesh.geometry.getAttribute("position").count, count);
    const { vertices } = call("geometry/vertices", { node, side, limit });
    return {
      listed: (name) =>
        vertices.map(({ values }) => values[columns.findIndex((each) => each.name === name)].map(Math.fround)),
      read: (name) => [...mesh.geometry.getAttribute(name).array.subarray(0, 3 * limit)],
    };
  };
  const inputs = load("inputs");
  for (const name of ["position", "normal"]) assert.deepEqual(inputs.read(name), inputs.listed(name).flat());
  const outputs = load("outputs");
  const divided = outputs.listed("gl_Position").flatMap(([x, y, z, w]) => [x / w, y / w, z / w]);
  assert.deepEqual(outputs.read("position"), divided.map(Math.fround));
});
