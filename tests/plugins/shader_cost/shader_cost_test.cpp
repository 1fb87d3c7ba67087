// Source maps, block counts and the cost of lines, through the real worker.

#include "protocol/parts/shader_cost.h"

#include <algorithm>

#include "plugins/sdk/pipelines.h"
#include "replay/engine/worker.h"
#include "replay/spirv/block_probe.h"
#include "replay/spirv/source_map.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/own_worker.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using doctest::Approx;
using protocol::CostNodeKind;
using protocol::GetCostGraph;
using protocol::GetLineCosts;
using protocol::GetShaderSource;
using protocol::LineCosts;
using protocol::NodeKind;

std::string compiled(const std::string& options, const std::string& source) {
  return "// glslang " + options + "\n" + source;
}

// The only line that has this in its text.
protocol::LineCost lineWith(const LineCosts& costs, const std::string& part) {
  const auto has = [&](const protocol::LineCost& line) {
    return line.text.value_or("").find(part) != std::string::npos;
  };
  REQUIRE_MESSAGE(std::ranges::count_if(costs.lines, has) == 1, part);
  return *std::ranges::find_if(costs.lines, has);
}

void checkExecutions(const LineCosts& costs, const std::map<std::string, uint64_t>& byComment) {
  for (const auto& each : byComment)
    CHECK_MESSAGE(lineWith(costs, "// " + each.first).executions == each.second, each.first);
}

protocol::ShaderCost shaderOf(const LineCosts& costs, const std::string& stage) {
  REQUIRE_MESSAGE(std::ranges::count(costs.shaders, stage, &protocol::ShaderCost::stage) == 1, stage);
  return *std::ranges::find(costs.shaders, stage, &protocol::ShaderCost::stage);
}

// With every pipeline probed, under the validation layer, which also gives each rewritten module to spirv-val.
void checkUnchanged(const Trace& trace, const std::string& name) {
  const model::Model model(File::openToRead(trace.path()));
  const api::Id resource = idOfResource(model, name);
  engine::Worker worker(&model, {.validate = true});
  engine::Plan plan{.readBacks = {{resource, {VK_IMAGE_ASPECT_COLOR_BIT}}}};
  const Bytes plain = worker.run(plan, {}).contents.at(0);
  const plugins::Pipelines pipelines(model);
  for (const plugins::Pipeline& pipeline : pipelines.all())
    plan.tallies.push_back({pipeline.objects, pipeline.actions});
  const engine::PlanResult probed = worker.run(plan, {});
  CHECK(probed.contents.at(0) == plain);
  CHECK(probed.warnings == Strings());
  CHECK(probed.counts.at(0).at(0).executions.at(0) > 0);
  checkNoValidationError(worker.verify({}));
}

// Each invocation's way depends on its number modulo 4, so subgroups of any size diverge alike.
const std::string kBranches = R"(layout(local_size_x = 64) in;
  layout(binding = 0) buffer Result { uint result[]; };
  uint pick(uint x) {
    if (x == 2)                         // called
      return 7;                         // early
    return x * 3;                       // late
  }
  void main() {
    uint id = gl_GlobalInvocationID.x;  // start
    uint sum = 0;
    for (uint i = 0; i <= id % 4; ++i)  // loop
      sum += pick(i);                   // body
    if (id % 2 == 1)
      sum += pick(5);                   // odd
    for (uint i = 0; i < 9; ++i) {
      if (i == 3)                       // tested
        break;                          // broken
      if (i == 1)
        continue;                       // continued
      sum ^= i;                         // kept
    }
    uint left = id % 4;
    do {
      sum += left;                      // repeated
    } while (left-- > 0);
    switch (id % 4) {
      case 0:
        sum += 1;                       // zero
      case 1:
        sum += 2;                       // fallen
    }
    if (sum > 1000)
      sum = 0;                          // never
    result[id] = sum;                   // stored
    if (id % 4 != 0)
      return;
    result[id] += 1;                    // rest
  })";

Trace dispatchBranches(Scene& scene, const std::string& options) {
  scene.dispatch({compiled(options, kBranches), {storage(scene.bufferOf("result", Words(128)))}, {}, {2, 1, 1}});
  return scene.captureAndOpen();
}

TEST_CASE("a compute shader's lines have the executions and divergence that its loops and branches give") {
  for (const std::string options : {"-g", "-gVS", "-g --target-env spirv1.0"}) {
    CAPTURE(options);
    Scene scene;
    Trace trace = dispatchBranches(scene, options);
    const LineCosts costs = trace.call<GetLineCosts>();

    // Four invocations go round the first loop 1 + 2 + 3 + 4 times.
    checkExecutions(costs, {{"start", 128},
                            {"body", 320},
                            {"loop", 320 + 128},
                            {"odd", 64},
                            {"called", 384},
                            {"early", 64},
                            {"late", 320},
                            {"tested", 4 * 128},
                            {"broken", 128},
                            {"zero", 32},
                            {"kept", 256},
                            {"fallen", 64},
                            {"repeated", 320},
                            {"continued", 128},
                            {"never", 0},
                            {"stored", 128},
                            {"rest", 32}});
    for (const auto& each : std::map<std::string, double>{{"start", 0},
                                                          {"body", 1 - (10.0 / 16)},
                                                          {"loop", 1 - (14.0 / 20)},
                                                          {"odd", 0.5},
                                                          {"called", 1 - (12.0 / 20)},
                                                          {"kept", 0},
                                                          {"stored", 0},
                                                          {"rest", 0.75}})
      CHECK_MESSAGE(lineWith(costs, "// " + each.first).divergence.value_or(-1) == Approx(each.second), each.first);
    CHECK_FALSE(lineWith(costs, "// never").divergence.has_value());
    // The version and the options come first.
    CHECK(lineWith(costs, "// called").line == 6);
    REQUIRE(costs.files.size() == 1);
    CHECK(costs.files[0].language == "glsl");
    CHECK(trace.call<GetShaderSource>({.file = costs.files[0].id}).text ==
          "#version 450\n" + compiled(options, kBranches));
    checkUnchanged(trace, "result");
  }
}

TEST_CASE("shares add up, and a call has its part of the function that it calls") {
  Scene scene;
  Trace trace = dispatchBranches(scene, "-g");
  const LineCosts costs = trace.call<GetLineCosts>();

  double all = 0;
  for (const protocol::LineCost& line : costs.lines) all += line.share;
  CHECK(all == Approx(1));
  CHECK(std::ranges::is_sorted(costs.lines, std::greater(), &protocol::LineCost::share));
  double callee = 0;
  for (const char* line : {"// called", "// early", "// late"}) callee += lineWith(costs, line).share;
  // A subgroup calls it four times in the loop, and once after.
  const protocol::LineCost body = lineWith(costs, "// body"), odd = lineWith(costs, "// odd");
  CHECK(body.inclusiveShare - body.share == Approx(callee * 0.8));
  CHECK(odd.inclusiveShare - odd.share == Approx(callee * 0.2));

  const protocol::LineCost rest = lineWith(costs, "// rest");
  CHECK(rest.kinds.at(0).name == "memory");
  CHECK(rest.kinds.at(0).instructions == 2 * 32);
  CHECK(rest.kinds.at(0).share == Approx(8.0 / 9));
  CHECK(rest.dataTypes.at(0).name == "int32");
  CHECK(costs.timeNs == Approx(double(trace.call<protocol::ListPassTimes>().rows.at(0).timeNs)).epsilon(0.01));

  const LineCosts page = trace.call<GetLineCosts>({.file = costs.files.at(0).name, .offset = 1, .limit = 1});
  CHECK(page.total == costs.lines.size());
  REQUIRE(page.lines.size() == 1);
  CHECK(page.lines[0].line == costs.lines[1].line);
  CHECK(trace.refusal<GetLineCosts>({.file = "other.comp"}).find("no shader of the trace has") != std::string::npos);
  CHECK(trace.refusal<GetLineCosts>({.node = "pipeline999"}).find("no such pipeline") != std::string::npos);
  CHECK(trace.refusal<GetCostGraph>({.minShare = 2}).find("from 0 to 1") != std::string::npos);
}

TEST_CASE("with no source, or on request, the lines are those of the disassembly") {
  for (const std::string options : {"-g0", "-g", "-gVS"}) {
    CAPTURE(options);
    Scene scene;
    Trace trace = dispatchBranches(scene, options);
    const LineCosts costs = trace.call<GetLineCosts>({.disassembly = options != "-g0"});

    CHECK(lineWith(costs, "OpReturnValue %uint_7").executions == 64);
    CHECK(lineWith(costs, "OpBitwiseXor").executions == 256);
    CHECK(lineWith(costs, "OpSwitch").executions == 128);
    CHECK(costs.files.at(0).name.ends_with(".spvasm"));
    // A backend that has measured nothing knows the id too.
    const auto source = Trace(trace.path()).call<GetShaderSource>({.file = costs.files.at(0).id});
    const std::string text = source.text.value_or("");
    CHECK(source.language == "spirv");
    CHECK(std::ranges::count(text.substr(0, text.find("OpSwitch")), '\n') + 1 == lineWith(costs, "OpSwitch").line);
  }
}

TEST_CASE("helpers and discarded fragments do not count, and vertices do") {
  const std::string vertex = compiled("-g", R"(
    void main() {
      float z = 0;                                   // vertex
      for (int i = 0; i < gl_VertexIndex; ++i)
        z += 0.125;                                  // stepped
      gl_Position = vec4(gl_VertexIndex % 2 * 2 - 1, gl_VertexIndex / 2 * 2 - 1, z, 1);
      if (gl_VertexIndex != 1)
        return;
      gl_Position.z = 0.5;                           // second
    })");
  for (const std::string word : {"discard", "demote", "terminateInvocation"}) {
    CAPTURE(word);
    Scene scene({.features = [](Features& features) {
      features.vulkan13.shaderDemoteToHelperInvocation = features.vulkan13.shaderTerminateInvocation = VK_TRUE;
    }});
    const std::string fragment = compiled("-gVS", R"(
      #extension GL_EXT_demote_to_helper_invocation : enable
      #extension GL_EXT_terminate_invocation : enable
      layout(location = 0) out vec4 color;
      void cut() {
        if (int(gl_FragCoord.x) % 2 == 0)
          )" + word + R"(;                           // cut
      }
      void main() {
        color = vec4(dFdx(gl_FragCoord.x), 0, 0, 1); // entered
        cut();
        color.g = 0.25;                              // survived
        for (int i = 0; i < 3; ++i)
          color.b += 0.25;                           // looped
      })");
    const Image target = scene.colorImage("target"), other = scene.colorImage("other");
    // Its edges cut through quads. Columns 2 and 4 are discarded.
    scene.pass("small").clear(target).draw({.rect = {1, 1, 5, 3}, .fragment = fragment}).store(target);
    // This one has whole quads, of one triangle.
    const auto inCorner = [](VkCommandBuffer commands) {
      const VkRect2D corner{{0, 0}, {8, 8}};
      vkCmdSetScissor(commands, 0, 1, &corner);
      vkCmdDraw(commands, 3, 1, 0, 0);
    };
    scene.pass("whole").clear(other).draw({.vertex = vertex, .fragment = fragment, .issue = inCorner}).store(other);
    Trace trace = scene.captureAndOpen();

    const LineCosts small = trace.call<GetLineCosts>({.node = trace.pathOf(NodeKind::Pass, "small")});
    checkExecutions(small, {{"entered", 15}, {"cut", 6}, {"survived", 9}, {"looped", 27}});
    CHECK(lineWith(small, "// entered").divergence == Approx(0));
    CHECK_FALSE(shaderOf(small, "fragment").lateTests);
    const LineCosts whole = trace.call<GetLineCosts>({.node = trace.pathOf(NodeKind::Pass, "whole")});
    checkExecutions(whole, {{"entered", 64}, {"looped", 3 * 32}, {"vertex", 3}, {"stepped", 0 + 1 + 2}, {"second", 1}});
    CHECK(lineWith(whole, "// looped").divergence.value_or(0) == Approx(0.5));
    // Either it is there, or a note says why not.
    CHECK(lineWith(whole, "// vertex").divergence.has_value() == shaderOf(whole, "vertex").notes.empty());
    checkExecutions(trace.call<GetLineCosts>(), {{"entered", 64 + 15}});
    checkUnchanged(trace, "target");
  }
}

TEST_CASE("hidden fragments count only where early tests would change the image, and then a note says so") {
  SKIP_ON_MESA_22("rejects hidden fragments early even when their shader stores");
  const auto coveredDraw = [](const std::string& line, const std::function<void(GraphicsState&)>& adjust = {}) {
    Scene scene;
    const Image target = scene.colorImage("target");
    const std::string fragment = compiled("-g", R"(
      layout(location = 0) out vec4 color;
      void main() {
        color = vec4(1, 0, 0, gl_FragCoord.y < 8 ? 0 : 1);
        )" + line + "\n}");
    // The last draw shows wherever the second wrote no depth.
    scene.pass()
        .clear(target)
        .clear(scene.depthImage("depth"))
        .drawRect(kLeft, kGreen, 0.1F)
        .draw({.fragment = fragment, .adjust = adjust})
        .drawRect(kAll, kBlue, 0.9F)
        .store(target);
    Trace trace = scene.captureAndOpen();
    checkUnchanged(trace, "target");
    const LineCosts costs = trace.call<GetLineCosts>({.node = trace.paths(NodeKind::Draw).at(1)});
    const protocol::ShaderCost shader = shaderOf(costs, "fragment");
    CHECK(shader.lateTests == (!costs.notes.empty() && costs.notes[0].find("early depth") != std::string::npos));
    return text("{}{}", shader.invocations.value_or(0), shader.lateTests ? " late" : "");
  };
  CHECK(coveredDraw("") == "128");
  CHECK(coveredDraw("if (color.a == 0) discard;") == "256 late");
  CHECK(coveredDraw("gl_SampleMask[0] = int(color.a);") == "256 late");
  CHECK(coveredDraw("", [](GraphicsState& state) { state.multisample.alphaToCoverageEnable = VK_TRUE; }) == "256 late");
  // The program's own tests are late here.
  CHECK(coveredDraw("gl_FragDepth = color.a;") == "256");
}

TEST_CASE("counts go to the right draw, pipeline, stage and pass") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const auto shader = [](const std::string& name) {
    return compiled("-g", "layout(location = 0) out vec4 color;\nvoid main() {\ncolor = vec4(1); // " + name + "\n}");
  };
  scene.pass("first", PassStyle::RenderPass)
      .clear(target)
      .inSecondaries()
      .draw({.rect = kLeft, .fragment = shader("one")})
      .draw({.rect = kMiddle, .fragment = shader("two")})
      .draw({.rect = {0, 0, 3, 1}, .fragment = shader("one")})
      .store(target);
  scene.fill(scene.buffer("filled"), 1);
  scene.pass("second")
      .load(target)
      .draw({.rect = kTop, .fragment = shader("one")})
      .suspendAndResume()
      .draw({.rect = {0, 0, 5, 1}, .fragment = shader("one")})
      .store(target);
  Trace trace = scene.captureAndOpen();
  const auto at = [&](const std::string& node) { return trace.call<GetLineCosts>({.node = node}); };

  const LineCosts first = at(trace.paths(NodeKind::Pass).front());
  checkExecutions(first, {{"one", 128 + 3}, {"two", 64}});
  checkExecutions(at(trace.paths(NodeKind::Draw).at(2)), {{"one", 3}});
  checkExecutions(at(trace.paths(NodeKind::Draw).at(4)), {{"one", 5}});
  checkExecutions(trace.call<GetLineCosts>(), {{"one", 128 + 3 + 128 + 5}, {"two", 64}});
  const std::string stage = lineWith(first, "// two").shaders.at(0);
  CHECK(at(stage).shaders.size() == 1);
  CHECK(at(stage).shaders.at(0).share == Approx(1));
  CHECK(shaderOf(at(stage.substr(0, stage.find('/'))), "vertex").invocations == 6);
  CHECK(at(trace.paths(NodeKind::Transfer).at(0)).shaders.empty());
  checkUnchanged(trace, "target");
}

TEST_CASE("a planted hot line ranks first, among the lines and in the cost graph") {
  const std::string work = R"(
    float heavy(float x) {
      for (int i = 0; i < 200; ++i)
        x = pow(abs(sin(x)) + 0.5, 1.5);  // hot
      return x;
    }
    float work(float x) {
      for (int i = 0; i < 400; ++i)
        x += 0.25;                        // frequent
      return heavy(x);
    })";
  Scene scene;
  const Image target = scene.colorImage("target", {.extent = {64, 64, 1}});
  scene.pass("shaded")
      .clear(target)
      .draw({.fragment = compiled("-g", work + R"(
        layout(location = 0) out vec4 color;
        void main() { color = vec4(work(gl_FragCoord.x)); })")})
      .store(target);
  scene.dispatch({compiled("-gVS", work + R"(
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Result { float result[]; };
        void main() { result[gl_LocalInvocationIndex] = work(gl_LocalInvocationIndex); })"),
                  {storage(scene.bufferOf("result", Words(64)))}});
  scene.endFrame();
  Trace trace = scene.captureAndOpen();

  for (const std::string& pass : trace.paths(NodeKind::Pass)) {
    const protocol::LineCost hottest = trace.call<GetLineCosts>({.node = pass}).lines.at(0);
    CHECK(hottest.text.value_or("").ends_with("// hot"));
    CHECK(hottest.kinds.at(0).name == "special");
    CHECK(hottest.dataTypes.at(0).name == "float32");

    const std::vector<protocol::CostNode> nodes = trace.call<GetCostGraph>({.node = pass}).nodes;
    const auto line = std::ranges::max_element(
        nodes, {}, [](const protocol::CostNode& node) { return node.kind == CostNodeKind::Line ? node.share : 0; });
    CHECK(line->line == hottest.line);
    CHECK(line->executions == hottest.executions);
    CHECK(line->share == Approx(hottest.share).epsilon(0.01));
    Strings chain;
    for (auto parent = line->parent; parent; parent = nodes[*parent].parent)
      chain.emplace_back(nodes[*parent].kind == CostNodeKind::Function ? std::string_view(nodes[*parent].label)
                                                                       : nameOf(nodes[*parent].kind));
    CHECK(chain == Strings{"heavy", "work", "main", "stage", "pipeline", "pass", "frame", "root"});
  }

  const std::vector<protocol::CostNode> nodes = trace.call<GetCostGraph>({.minShare = 0}).nodes;
  std::vector<double> children(nodes.size());
  for (const protocol::CostNode& node : nodes)
    if (node.parent) children[*node.parent] += node.share;
  for (size_t i = 0; i < nodes.size(); ++i)
    if (nodes[i].kind != CostNodeKind::Line) CHECK(children[i] == Approx(nodes[i].share).epsilon(0.001));
  checkUnchanged(trace, "target");
}

TEST_CASE("a probed module is valid, has few counters, and carries past 32 bits") {
  Scene scene({.features = [](Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }});
  spirv::Module module = spirv::Module::parse(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 64) in;
    void main() {
      for (int i = 0; i < 10; ++i)
        if (i < 4) {}
    })"))
                             .value_or(spirv::Module());
  const spirv::ControlFlow flow(module);
  const spirv::BlockCounters counters(flow, {0});
  REQUIRE(counters.counted().size() == 3);
  const Buffer log = scene.bufferOf("log", joined(std::vector(6, Words{UINT32_MAX - 99, 7})));
  spirv::probeBlocks(module, flow, counters, {{{0, scene.addressOf(log)}}, true});
  const Words code = module.words();
  const test::TemporaryFolder folder;
  writeWholeFile(folder / "probed.spv", bytesOf(code.data(), code.size()));
  const Outcome validation = run({SPIRV_VAL, "--target-env", "vulkan1.2", folder / "probed.spv"});
  REQUIRE_MESSAGE(validation.status == 0, validation.errors);

  scene.dispatch(computePipeline(scene, code, setLayout(scene, {})), VK_NULL_HANDLE);
  const Words entry{UINT32_MAX - 99 + 64, 7}, body{640 - 100, 8}, branch{256 - 100, 8};
  CHECK(scene.read(log) == joined({entry, entry, body, body, branch, branch}));
}

// "main.comp:3 x = 1;" for each store, with the line's text as the map has it.
Strings storesIn(const std::string& option, const std::map<std::string, std::string>& files) {
  const test::TemporaryFolder folder;
  for (const auto& [name, source] : files) writeWholeFile(folder / name, bytesOf(source.data(), source.size()));
  const Outcome outcome = run({GLSLANG, "-V", option, "-o", folder / "out.spv", folder / "main.comp"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.output);
  const auto module = spirv::Module::parse(wordsOf(readFile(folder / "out.spv"))).value_or(spirv::Module());
  const spirv::SourceMap map = spirv::mapSource(module).value_or(spirv::SourceMap());
  Strings stores;
  for (size_t i = 0; i < map.lines.size(); ++i) {
    if (module.functions[i].op != SpvOpStore) continue;
    const spirv::SourceFile& file = map.files.at(map.lines[i].file);
    const std::string whole = file.text.value_or("");
    size_t start = 0;
    for (uint32_t line = 1; line < map.lines[i].line; ++line) start = whole.find('\n', start) + 1;
    stores.push_back(text("{}:{} {}", file.name.substr(file.name.rfind('/') + 1), map.lines[i].line,
                          whole.substr(start, whole.find('\n', start) - start)));
  }
  return stores;
}

TEST_CASE("lines are found in includes, after #line directives, and in text too long for one instruction") {
  const std::string head = "#version 450\n#extension GL_GOOGLE_include_directive : require\nint x;\n";
  for (const std::string option : {"-g", "-gVS"}) {
    CAPTURE(option);
    CHECK(storesIn(option, {{"main.comp", head + "#include \"part.glsl\"\nvoid main() {\nx = 1;\nset();\n}"},
                            {"part.glsl", "void set() {\nx = 2;\n}\n"}}) ==
          Strings{"main.comp:6 x = 1;", "part.glsl:2 x = 2;"});
    CHECK(storesIn(option, {{"main.comp", head + "#line 1\nvoid main() {\nx = 1;\n  # line 40\nx = 2;\n}"}}) ==
          Strings{"main.comp:2 x = 1;", "main.comp:40 x = 2;"});
    CHECK(storesIn(option, {{"main.comp", head + "void main() {\n#line 7 \"made.glsl\"\nx = 1;\n}"}}) ==
          Strings{"made.glsl:7 x = 1;"});
  }
  CHECK(storesIn("-g", {{"main.comp", head + std::string(300'000, '\n') + "void main() {\nx = 1;\n}"}}) ==
        Strings{"main.comp:300005 x = 1;"});
}

}  // namespace
}  // namespace vkscope::scenes
