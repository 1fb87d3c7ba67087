// Times and counters of passes and commands, through the real worker. No test depends on how long anything takes.

#include <numeric>

#include "replay/engine/worker.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/own_worker.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/scene.h"
#include "tests/scenes/stages.h"

namespace vkscope::scenes {
namespace {

using engine::Counter;
using engine::Measurements;
using engine::MeasureRequest;

constexpr uint32_t kArea = kSide * kSide;
constexpr uint32_t kColumnArea = 2 * kSide;
constexpr uint32_t kNone = ~0U;
const MeasureRequest kPasses{.samples = 2};
const MeasureRequest kCommands{.commandsOf = {model::kRoot}, .samples = 2};

// Any validation error in its replays fails the test.
class Measuring {
 public:
  explicit Measuring(Scene& scene) : model(File::openToRead(scene.capture())) {}
  Measuring(const Measuring&) = delete;
  Measuring& operator=(const Measuring&) = delete;
  ~Measuring() {
    const engine::Verification verification = worker.verify({});
    CHECK(verification.mismatches.empty());
    checkNoValidationError(verification);
  }

  Measurements measure(const MeasureRequest& request, const Monitor& monitor = {}) {
    return worker.run({.measure = request}, monitor).measurements;
  }

  // After the run that counts and after one that times, of passes and of commands.
  void checkOutput(const std::string& name, const Words& expected, uint32_t layer = 0) {
    const api::Id resource = idOfResource(model, name);
    for (MeasureRequest request : {kPasses, kCommands}) {
      for (const uint32_t samples : {0, 1}) {
        request.samples = samples;
        request.counters = !samples;
        const engine::PlanResult result =
            worker.run({.readBacks = {{resource, {VK_IMAGE_ASPECT_COLOR_BIT, 0, layer}}}, .measure = request}, {});
        CHECK(wordsOf(result.contents.at(0)) == expected);
        CHECK(result.warnings == Strings());
      }
    }
  }

  model::Model model;
  engine::Worker worker{&model, {.validate = true}};
};

template <class Value>
Words ofEachRow(const Measurements& measurements, Value value) {
  Words values;
  for (const engine::Measurement& row : measurements.rows) values.push_back(value(row));
  return values;
}
Words counts(const Measurements& measurements, Counter counter) {
  return ofEachRow(measurements, [&](const auto& row) { return row[counter].value_or(kNone); });
}
Words timings(const Measurements& measurements) {
  return ofEachRow(measurements, [](const auto& row) { return row.isolatedNs.size(); });
}

TEST_CASE("the interval of a median is the range of few samples, and leaves out the extremes of many") {
  const auto spread = [](size_t count) {
    std::vector<double> samples(count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const engine::Spread found = engine::spreadOf(samples);
    return std::array{found.low, found.median, found.high};
  };
  // The ranks are those of the published tables of the sign test, at 95%.
  CHECK(spread(1) == std::array{1.0, 1.0, 1.0});
  CHECK(spread(8) == std::array{1.0, 4.5, 8.0});
  CHECK(spread(9) == std::array{2.0, 5.0, 8.0});
  CHECK(spread(20) == std::array{6.0, 10.5, 15.0});
  CHECK(spread(100) == std::array{40.0, 50.5, 61.0});
}

TEST_CASE("every pass and command is timed and counted exactly, and leaves what it did") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  const Buffer totals = scene.buffer("totals");
  const Buffer arguments = scene.bufferOf("arguments", {6, 3, 0, 5});
  scene.fill(totals, 1).dispatch({kAccumulateShader, {storage(totals)}, {2}});
  scene.submit();
  PassStyle style = PassStyle::Dynamic;
  bool secondaries = false;
  bool suspended = false;
  SUBCASE("dynamic rendering") {}
  SUBCASE("suspended") { suspended = true; }
  SUBCASE("render pass, in secondaries") { style = PassStyle::RenderPass, secondaries = true; }
  SUBCASE("imageless framebuffer") { style = PassStyle::Imageless; }
  // Depth is not stored, and hides half of the second draw and a half of the last.
  Pass& pass = scene.pass("main", style).clear(target, kBlue).clear(depth).store(target);
  if (secondaries) pass.inSecondaries();
  pass.drawRect(kLeft, kRed, 0.125F);
  if (suspended) pass.suspendAndResume();
  pass.drawRect(kTop, kGreen, 0.25F).draw(inColumns(kWhite, [&](VkCommandBuffer commands) {
    vkCmdDrawIndirect(commands, arguments.handle, 0, 1, 0);
  }));

  Measuring trace(scene);
  const Measurements passes = trace.measure(kPasses);
  REQUIRE(timings(passes) == Words{2, 2, 2});
  CHECK(passes.wholeNs.size() == 2);
  CHECK(passes.rows[2].overlappedNs.empty() != passes.whyNoOverlap.empty());
  CHECK(passes.rows[2].isolatedNs[0] > 0);
  CHECK(trace.model.find(passes.rows[2].queue)->type == VK_OBJECT_TYPE_QUEUE);
  CHECK(counts(passes, Counter::Vertices) == Words{kNone, 0, 30});
  CHECK(counts(passes, Counter::ComputeInvocations) == Words{kNone, 16, 0});
  CHECK(counts(passes, Counter::SamplesPassed) == Words{kNone, 0, (3 * kArea / 4) + (3 * kColumnArea / 2)});

  const Measurements commands = trace.measure(kCommands);
  CHECK(timings(commands) == Words(5, 2));
  CHECK(commands.splitCosts.size() == 3);
  CHECK(counts(commands, Counter::Vertices) == Words{kNone, 0, 6, 6, 18});
  CHECK(counts(commands, Counter::VertexInvocations) == Words{kNone, 0, 6, 6, 18});
  CHECK(counts(commands, Counter::Primitives) == Words{kNone, 0, 2, 2, 6});
  CHECK(counts(commands, Counter::ClippingIn) == Words{kNone, 0, 2, 2, 6});
  CHECK(counts(commands, Counter::SamplesPassed) == Words{kNone, 0, kArea / 2, kArea / 4, 3 * kColumnArea / 2});
  // How many helper and hidden fragments run is up to the driver.
  CHECK(commands.rows[2][Counter::FragmentInvocations] >= kArea / 2);

  // One draw alone still has the depth that the one before it wrote.
  const Measurements one = trace.measure({.commandsOf = {commands.rows[3].node}, .samples = 1});
  CHECK(counts(one, Counter::SamplesPassed) == Words{kArea / 4});
  CHECK(timings(one) == Words{1});
  trace.checkOutput("target", painted(kBlue, {{columns(5, 3), kWhite}, {kTop, kGreen}, {kLeft, kRed}}));
}

TEST_CASE("a split keeps a transient input attachment for the later subpass") {
  Scene scene;
  const Image albedo = scene.colorImage("albedo", {.usage = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Image lit = scene.colorImage("lit");
  scene.pass("deferred", PassStyle::RenderPass2)
      .clear(albedo, kGreen)
      .drawRect(kLeft, kRed)
      .drawRect(kTop, kBlue)
      .nextSubpass()
      .clear(lit, kWhite)
      .draw({.rect = kLeft, .fragment = kSwapInputShader, .bindings = {input(albedo)}})
      .draw({.rect = kTop, .fragment = kSwapInputShader, .bindings = {input(albedo)}})
      .store(lit);

  Measuring trace(scene);
  CHECK(timings(trace.measure(kCommands)) == Words(4, 2));
  trace.checkOutput("lit", painted(kWhite, {{kLeft, kBlue}, {kTop, kRed}}));
}

TEST_CASE("a split keeps the samples of an attachment that is only resolved") {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("render pass") { style = PassStyle::RenderPass; }
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT, .usage = 0});
  const Image resolved = scene.colorImage("resolved");
  scene.pass("smooth", style).clear(samples, kBlue).drawTriangle().drawRect(kMiddle, kRed).resolve(samples, resolved);
  const Words seen = scene.read(resolved);

  Measuring trace(scene);
  const Measurements commands = trace.measure(kCommands);
  CHECK(timings(commands) == Words(3, 2));
  CHECK(commands.rows.at(1)[Counter::SamplesPassed] == 4 * kArea / 4);
  trace.checkOutput("resolved", seen);
}

TEST_CASE("a pass that draws over what it has resolved is not split, and is still counted") {
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT, .usage = 0});
  const Image resolved = scene.colorImage("resolved");
  Pass& pass = scene.pass("twice", PassStyle::RenderPass).clear(samples, kBlue).drawRect(kLeft, kRed);
  pass.resolve(samples, resolved).nextSubpass().load(samples).drawRect(kTop, kGreen);

  Measuring trace(scene);
  const Measurements commands = trace.measure(kCommands);
  REQUIRE(timings(commands) == Words{0, 0});
  CHECK(commands.rows[0].whyNoTime.ends_with("an attachment that an earlier one resolves."));
  CHECK(counts(commands, Counter::Vertices) == Words{6, 6});
  trace.checkOutput("resolved", painted(kBlue, {{kLeft, kRed}}));
}

TEST_CASE("a multiview pass has its state set again after a split, and its views counted together") {
  constexpr uint32_t kViews = 0b101;
  constexpr VkImageLayout kAttached = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  Scene scene({.features = [](Features& features) { features.vulkan11.multiview = VK_TRUE; }});
  const Image target = scene.colorImage("target", {.layers = 3});
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, kViews, 1,
                                                &target.format};
  const Pipeline pipeline =
      graphicsPipeline(scene, kColumnShader, kWhiteShader, setLayout(scene, {}), {.colors = {target.format}},
                       [&](GraphicsState& state) { state.info.pNext = &rendering; });
  VkCommandBuffer commands = scene.barrier({{target, kAttached}}).commandBuffer();
  beginRendering(commands, {cleared(target, kBlack, kAttached)}, nullptr, kViews);
  setViewport(commands);
  pipeline.bind(commands, VK_NULL_HANDLE, Words(8, 0));
  vkCmdDraw(commands, 6, 1, 0, 0);
  vkCmdDraw(commands, 6, 2, 0, 3);
  vkCmdEndRendering(commands);

  Measuring trace(scene);
  const Measurements measured = trace.measure(kCommands);
  CHECK(timings(measured) == Words{2, 2});
  // The lavapipe of Mesa 22 miscounts views for the program too.
  if (!isMesa22()) CHECK(counts(measured, Counter::SamplesPassed) == Words{2 * kColumnArea, 4 * kColumnArea});
  trace.checkOutput("target", painted(kBlack, {{columns(0), kWhite}, {columns(3, 2), kWhite}}), 2);
}

TEST_CASE("the program's queries give way to ours, unless it computes with their results") {
  Scene scene({.features = [](Features& features) { features.core.occlusionQueryPrecise = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  const Buffer copy = scene.bufferOf("copy", {0});
  std::array<VkQueryPool, 2> pools{};
  for (VkQueryPool& pool : pools) {
    pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 1);
    vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  }
  Pass& pass = scene.pass().clear(target).store(target);
  for (VkQueryPool pool : pools)
    pass.draw(inColumns(kRed, [=](VkCommandBuffer commands) {
      vkCmdBeginQuery(commands, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
      vkCmdDraw(commands, 6, 3, 0, 0);
      vkCmdEndQuery(commands, pool, 0);
    }));
  pass.drawRect(kTop, kGreen);
  vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pools[1], 0, 1, copy.handle, 0, 4,
                            VK_QUERY_RESULT_WAIT_BIT);

  Measuring trace(scene);
  const Measurements commands = trace.measure(kCommands);
  REQUIRE(commands.rows.size() >= 3);
  for (const size_t free : {0, 2}) CHECK(commands.rows[free].isolatedNs.size() == 2);
  CHECK(commands.rows[0][Counter::SamplesPassed] == 3 * kColumnArea);
  CHECK(commands.rows[2][Counter::SamplesPassed] == kArea / 2);
  const engine::Measurement& queried = commands.rows[1];
  CHECK(queried.isolatedNs.empty());
  CHECK(queried.whyNoTime.ends_with("the program copies to a buffer."));
  CHECK_FALSE(queried[Counter::SamplesPassed].has_value());
  CHECK(queried.whyNoCounters.starts_with("The program has a query of its own open"));
  CHECK(queried[Counter::Vertices] == 18);
  trace.checkOutput("copy", {3 * kColumnArea});
}

TEST_CASE("a condition outlasts a split, and transform feedback forbids one") {
  SKIP_WITHOUT(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME, VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME);
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE};
  VkPhysicalDeviceConditionalRenderingFeaturesEXT conditions{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, &feedback, VK_TRUE};
  Scene scene({.extensions = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME, VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME},
               .features = [&](Features& features) { features.vulkan13.pNext = &conditions; }});
  const Image target = scene.colorImage("target");
  const Buffer never = scene.buffer("never", {.size = 4, .usage = VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT});
  const Buffer stream =
      scene.buffer("stream", {.size = 12, .usage = VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT});
  scene.write(never, {0});
  Pass& pass = scene.pass().clear(target, kBlue).store(target);
  pass.draw(inColumns(kRed, [&](VkCommandBuffer commands) {
    const VkConditionalRenderingBeginInfoEXT info{VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr,
                                                  never.handle};
    SCENE_FUNCTION(vkCmdBeginConditionalRenderingEXT)(commands, &info);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdDraw(commands, 6, 1, 0, 1);
    SCENE_FUNCTION(vkCmdEndConditionalRenderingEXT)(commands);
    vkCmdDraw(commands, 6, 1, 0, 2);
  }));
  pass.draw({.vertex = R"(
      layout(location = 0) flat out vec4 shade;
      layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out uint number;
      void main() { number = gl_VertexIndex; shade = gl_Position = vec4(0, 0, 0, 1); })",
             .issue = [&](VkCommandBuffer commands) {
               const VkDeviceSize offset = 0;
               SCENE_FUNCTION(vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &stream.handle, &offset, nullptr);
               SCENE_FUNCTION(vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
               vkCmdDraw(commands, 3, 1, 7, 0);
               SCENE_FUNCTION(vkCmdEndTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
             }});

  Measuring trace(scene);
  const Measurements commands = trace.measure(kCommands);
  REQUIRE(timings(commands) == Words{2, 2, 2, 0});
  CHECK(commands.rows[3].whyNoTime.ends_with("transform feedback is active."));
  CHECK(counts(commands, Counter::Vertices) == Words{0, 0, 6, 3});
  trace.checkOutput("target", painted(kBlue, {{columns(2), kRed}}));
  trace.checkOutput("stream", {7, 8, 9});
}

TEST_CASE("task and mesh invocations are counted beside vertices in one pass") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Scene scene(withMeshShaders());
  const Image target = scene.colorImage("target");
  std::array<VkPipelineShaderStageCreateInfo, 3> stages{shaderStage(scene, VK_SHADER_STAGE_TASK_BIT_EXT, R"(
      #extension GL_EXT_mesh_shader : require
      layout(local_size_x = 2) in;
      void main() { EmitMeshTasksEXT(5, 1, 1); })"),
                                                        shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT, R"(
      #extension GL_EXT_mesh_shader : require
      layout(local_size_x = 4) in;
      layout(triangles, max_vertices = 3, max_primitives = 1) out;
      layout(location = 0) flat out vec4 shade[];
      void main() { SetMeshOutputsEXT(0, 0); })")};
  scene.pass()
      .clear(target)
      .store(target)
      .drawRect(kLeft, kRed)
      .draw({.adjust =
                 [&](GraphicsState& state) {
                   stages[2] = state.info.pStages[1];
                   state.info.stageCount = countOf(stages);
                   state.info.pStages = stages.data();
                 },
             .issue = [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 3, 1, 1); }});

  Measuring trace(scene);
  const Measurements passes = trace.measure({.samples = 0});
  CHECK(counts(passes, Counter::Vertices) == Words{6});
  CHECK(counts(passes, Counter::ClippingIn) == Words{kNone});
  if (passes.rows.at(0).whyNoCounters.starts_with("The device lacks meshShaderQueries"))
    SKIP_TEST("the driver lacks meshShaderQueries");
  CHECK(counts(passes, Counter::TaskInvocations) == Words{3 * 2});
  CHECK(counts(passes, Counter::MeshInvocations) == Words{3 * 5 * 4});
}

TEST_CASE("a pass of many draws is split only so often, and each draw is still counted") {
  constexpr uint32_t kDraws = 200;
  constexpr uint32_t kMostSplits = 16;
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass().clear(target).store(target).draw(inColumns(kRed, [](VkCommandBuffer commands) {
    for (uint32_t draw = 0; draw < kDraws; ++draw) vkCmdDraw(commands, 6, draw % 4, 0, 0);
  }));

  Measuring trace(scene);
  const Measurements commands = trace.measure({.commandsOf = {model::kRoot}, .samples = 1, .mostSplits = kMostSplits});
  REQUIRE(timings(commands) == Words(kDraws, 1));
  size_t groups = 0;
  for (size_t draw = 0; draw < kDraws; draw += commands.rows[draw].timedAmong) ++groups;
  CHECK(groups == kMostSplits);
  for (uint32_t draw = 0; draw < kDraws; ++draw) CHECK(commands.rows[draw][Counter::Vertices] == 6 * (draw % 4));
}

TEST_CASE("only the times of shaders that follow device addresses are marked") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  Scene scene({.features = [](Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }});
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const VkDeviceAddress address = scene.addressOf(totals);
  scene.dispatch({kAccumulateShader, {storage(totals)}, {1}});
  scene.dispatch({R"(
      #extension GL_EXT_buffer_reference : require
      layout(buffer_reference) buffer Number { uint value; };
      layout(push_constant) uniform Constants { Number number; };
      void main() { number.value += 1; })",
                  {},
                  {uint32_t(address), uint32_t(address >> 32U)}});
  scene.dispatch({kAccumulateShader, {storage(totals)}, {1}});

  Measuring trace(scene);
  for (const MeasureRequest& request : {kPasses, kCommands})
    CHECK(ofEachRow(trace.measure(request), [](const auto& row) { return row.translated; }) == Words{0, 1, 0});
}

TEST_CASE("a measurement that is cancelled leaves the worker usable") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass().clear(target).drawRect(kLeft, kRed).store(target);

  Measuring trace(scene);
  double reached = 0;
  const Monitor monitor{[&](const std::string&, double fraction) { reached = fraction; }, [&] { return reached > 0; }};
  // Far more work than is done before the first report of progress.
  const MeasureRequest endless{.commandsOf = {model::kRoot}, .samples = 1000};
  CHECK_THROWS_WITH(trace.measure(endless, monitor), "cancelled");
  CHECK(counts(trace.measure(kCommands), Counter::SamplesPassed) == Words{kArea / 2});
}

TEST_CASE("a device that lacks timestamps or a kind of query gives the rest, and names what is missing") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass().clear(target).drawRect(kLeft, kRed).store(target);
  const model::Model model(File::openToRead(scene.capture()));

  for (const std::string lack : {"timestamps", "statistics", "samples"}) {
    CAPTURE(lack);
    const std::map<const char*, std::string> variables{
        {"VK_ADD_LAYER_PATH", testLayerFolder()}, {"VK_INSTANCE_LAYERS", kTestLayerName}, {"VKSCOPE_TEST_LACKS", lack}};
    for (const auto& [name, value] : variables) setenv(name, value.c_str(), 1);
    engine::Worker worker(&model, {});
    worker.devices({});
    for (const auto& [name, value] : variables) unsetenv(name);

    for (const MeasureRequest& request : {kPasses, kCommands}) {
      const Measurements found = worker.run({.measure = request}, {}).measurements;
      CHECK(timings(found) == Words{lack == "timestamps" ? 0U : 2U});
      CHECK(counts(found, Counter::Vertices) == Words{lack == "statistics" ? kNone : 6});
      CHECK(counts(found, Counter::SamplesPassed) == Words{lack == "samples" ? kNone : kArea / 2});
      CHECK(found.whyNoTimes.empty() == (lack != "timestamps"));
      CHECK(found.whyNoStatistics.empty() == (lack != "statistics"));
      CHECK(found.whyNoSamplesPassed.empty() == (lack != "samples"));
    }
  }
}

TEST_CASE("each timed replay starts from the same contents, though what is only read is restored once") {
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  Scene scene({.frames = "2"});
  // Neighbours in one allocation.
  VkDeviceMemory memory = scene.allocate(3072);
  const Buffer constant = scene.buffer("constant", {.size = 64, .place = {memory, 0}});
  const Buffer changed = scene.buffer("changed", {.size = 64, .place = {memory, 1024}});
  const Buffer sum = scene.buffer("sum", {.size = 64, .place = {memory, 2048}});
  const Image texture = scene.image("texture");
  const Image target = scene.colorImage("target");
  scene.fill(constant, 5).fill(changed, 100).clear(texture, kGreen);
  scene.endFrame();
  scene.dispatch({kAddShader, {storage(constant), storage(sum)}, {2}});
  scene.dispatch({kAccumulateShader, {storage(changed)}, {1}});
  // The texture ends in another layout than it begins in.
  scene.pass().clear(target).draw(fetching(texture)).store(target);
  scene.endFrame();

  Measuring trace(scene);
  trace.checkOutput("sum", Words(16, 7));
  trace.checkOutput("changed", Words(16, 101));
  trace.checkOutput("target", Words(kArea, kGreen));
}

}  // namespace
}  // namespace vkscope::scenes
