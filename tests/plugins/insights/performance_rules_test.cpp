// Each performance rule, where it must fire and where it must not.

#include "plugins/insights/performance/spill_statistics.h"
#include "tests/plugins/insights/found.h"
#include "tests/scenes/old_driver.h"

namespace vkscope::scenes {
namespace {

using protocol::InsightSeverity;
using protocol::NodeKind;

constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags kTransfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

// It fires once: repeats that are folded into a finding would hide a false alarm.
protocol::Insight once(const Insights& insights) {
  protocol::Insight insight = only(insights);
  CHECK(insight.totalPlaces == 1);
  return insight;
}

// Compute work with only the barriers that a test asks for.
struct Adder {
  explicit Adder(const Options& options = {}) : scene(options) {}

  void add(const Buffer& from, const Buffer& to) {
    pipeline.bind(scene.commandBuffer(), descriptorSet(scene, layout, {storage(from), storage(to)}), {1});
    vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  }
  void pass(const std::string& name, const Buffer& from, const Buffer& to) {
    scene.beginLabel(name);
    add(from, to);
    scene.endLabel();
  }
  void barrier(VkPipelineStageFlags source = kCompute, VkPipelineStageFlags destination = kCompute,
               VkAccessFlags access = kAnyAccess) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, access};
    vkCmdPipelineBarrier(scene.commandBuffer(), source, destination, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }
  // Some work that is safe after any other.
  void work(int dispatches = 1) {
    for (int i = 0; i < dispatches; ++i) {
      barrier();
      add(source, a);
    }
  }

  Scene scene;
  Buffer source = scene.bufferOf("source", sequence(16));
  Buffer a = scene.buffer("a");
  Buffer b = scene.buffer("b");
  Buffer result = scene.buffer("result");
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(a), storage(b)});
  Pipeline pipeline = computePipeline(scene, kAddShader, layout);
};

TEST_CASE("dead-pass: a pass whose image nothing reads is reported, and leaving it out is proved") {
  Scene scene({.frames = "2"});
  const Image shadows = scene.colorImage("shadows");
  const Image forgotten = scene.colorImage("forgotten", {.extent = {8, 8, 1}});
  const Image history = scene.colorImage("history", {.extent = {32, 32, 1}});
  const Image target = scene.colorImage("target");
  scene.clear(history, kBlue);
  for (int frame = 0; frame < 2; ++frame) {
    scene.pass("feeds").clear(shadows).draw(fetching(history)).store(shadows);
    scene.pass("dead").clear(forgotten).drawTriangle().store(forgotten);
    scene.pass("for the next frame").clear(history).drawTriangle().store(history);
    scene.pass("last").clear(target).draw(fetching(shadows)).store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "dead-pass"));
  CHECK(insight.node == trace.pathOf(NodeKind::Pass, "dead"));
  CHECK(insight.resource == "forgotten");
  CHECK(insight.assumesRepeat);
  proved(trace, "dead-pass");
}

TEST_CASE("dead-pass: one dispatch of a pass that is needed is reported, but not an upload that a short run ignores") {
  Adder adder;
  Scene& scene = adder.scene;
  scene.upload(scene.image("for later"), painted(kRed));
  scene.beginLabel("both");
  adder.add(adder.source, adder.a);
  adder.add(adder.source, adder.b);
  scene.endLabel();
  adder.barrier();
  adder.pass("last", adder.a, adder.result);
  CHECK(scene.read(adder.result) == sequence(16, 2));
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "dead-pass"));
  CHECK(insight.node == trace.paths(NodeKind::Dispatch).at(1));
  CHECK(insight.resource == "b");
  CHECK_FALSE(insight.assumesRepeat);
  proved(trace, "dead-pass");
}

TEST_CASE("invisible-draw: a hidden draw is reported and proved, but none that has another effect") {
  constexpr const char* kStoreShader = R"(
    layout(binding = 0) writeonly buffer Marks { uint marks[]; };
    layout(location = 0) out vec4 color;
    void main() { marks[0] = 1; color = vec4(1); })";
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  const Buffer marks = scene.buffer("marks");
  const Buffer nothing = scene.bufferOf("culled", {6, 0, 0, 0});
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 1);
  const auto countFailures = [](GraphicsState& state) {
    state.depthStencil.stencilTestEnable = VK_TRUE;
    state.depthStencil.front = state.depthStencil.back = {
        .depthFailOp = VK_STENCIL_OP_INCREMENT_AND_WRAP, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 0xff};
  };
  const auto inQuery = [&](VkCommandBuffer commands) {
    vkCmdBeginQuery(commands, pool, 0, 0);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdEndQuery(commands, pool, 0);
  };
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  scene.pass("main")
      .clear(target)
      .clear(depth)
      .drawRect(kAll, kRed, 0.5F)
      .drawRect(kLeft, kGreen, 0.75F)
      .drawRect({.width = 1, .height = 1}, kBlue, 0.25F)
      .draw({.depth = 0.75F, .adjust = countFailures})
      .draw({.depth = 0.75F, .fragment = kStoreShader, .bindings = {storage(marks)}})
      .draw({.depth = 0.75F, .issue = inQuery})
      .draw({.issue = [&](VkCommandBuffer commands) { vkCmdDrawIndirect(commands, nothing.handle, 0, 1, 0); }})
      .store(target);
  CHECK(scene.read(target) == painted(kRed, {{{.width = 1, .height = 1}, kBlue}}));
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = proved(trace, "invisible-draw");
  CHECK(insight.totalPlaces == 1);
  CHECK(insight.node == trace.paths(NodeKind::Draw).at(1));
  checkSays(insight, "6 vertices");
}

TEST_CASE("needless-barrier: one between unrelated passes is reported, and one before a reader is not") {
  Adder adder;
  adder.pass("first", adder.source, adder.a);
  adder.barrier();
  adder.pass("second", adder.source, adder.b);
  adder.barrier();
  adder.pass("third", adder.b, adder.result);
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "needless-barrier"));
  CHECK(insight.node == callsNamed(trace, "vkCmdPipelineBarrier").at(0));
  CHECK(insight.severity == InsightSeverity::Note);
  CHECK_FALSE(insight.provable);
  checkSays(insight, "between \"first\" and \"second\"");
}

TEST_CASE("needless-barrier: of two alike in a row the second is reported, but not a second that does more") {
  Adder adder;
  adder.pass("first", adder.source, adder.a);
  adder.barrier();
  adder.barrier();
  adder.pass("second", adder.a, adder.b);
  adder.barrier();
  adder.barrier(kCompute, kTransfer);
  adder.pass("third", adder.b, adder.a);
  const VkBufferCopy region{.size = 64};
  vkCmdCopyBuffer(adder.scene.commandBuffer(), adder.b.handle, adder.result.handle, 1, &region);
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "needless-barrier"));
  CHECK(insight.node == callsNamed(trace, "vkCmdPipelineBarrier").at(1));
  CHECK(insight.severity == InsightSeverity::Warning);
}

TEST_CASE("needless-barrier: one that orders a frame with the next is needed, unless the host waits between them") {
  bool waits = false;
  SUBCASE("frames overlap") {}
  SUBCASE("the host waits") { waits = true; }
  Adder adder({.frames = "2"});
  for (int frame = 0; frame < 2; ++frame) {
    adder.pass("first", adder.source, adder.a);
    adder.barrier();
    adder.pass("second", adder.source, adder.b);
    adder.scene.endFrame({.waitIdle = waits});
  }
  Trace trace = adder.scene.captureAndOpen();

  if (waits)
    CHECK(once(found(trace, "needless-barrier")).assumesRepeat);
  else
    CHECK(found(trace, "needless-barrier").empty());
}

TEST_CASE("needless-barrier: one that may have a job that hazards do not show is not judged") {
  Adder adder({.validation = Validation::AllowHazards});
  Scene& scene = adder.scene;
  SUBCASE("for the host") {
    adder.pass("first", adder.source, adder.a);
    adder.barrier(kCompute, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    adder.pass("second", adder.source, adder.b);
  }
  SUBCASE("for a query") {
    VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
    vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
    adder.pass("first", adder.source, adder.a);
    vkCmdWriteTimestamp(scene.commandBuffer(), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, pool, 0);
    adder.barrier(kCompute, kTransfer);
    vkCmdCopyQueryPoolResults(scene.commandBuffer(), pool, 0, 1, adder.result.handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    adder.pass("second", adder.source, adder.b);
  }
  SUBCASE("for a reader that this run never has") {
    adder.pass("first", adder.source, adder.a);
    const VkBufferMemoryBarrier ready{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT,
                                      .buffer = adder.a.handle,
                                      .size = VK_WHOLE_SIZE};
    vkCmdPipelineBarrier(scene.commandBuffer(), kCompute, kCompute, 0, 0, nullptr, 1, &ready, 0, nullptr);
    adder.pass("second", adder.source, adder.b);
  }
  SUBCASE("with the wrong stage for a real hazard") {
    adder.pass("first", adder.source, adder.a);
    adder.barrier(kTransfer, kCompute);
    adder.pass("second", adder.a, adder.b);
  }
  Trace trace = scene.captureAndOpen();
  CHECK(found(trace, "needless-barrier").empty());
}

TEST_CASE("wide-barrier: one on all commands is reported with the stages that would do, and a fitting one is not") {
  Adder adder;
  adder.pass("first", adder.source, adder.a);
  adder.barrier();
  adder.pass("second", adder.a, adder.b);
  adder.scene.copy(adder.b, adder.result);
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "wide-barrier"));
  CHECK(insight.node == callsNamed(trace, "vkCmdPipelineBarrier").at(1));
  CHECK(insight.resource == "b");
  CHECK_FALSE(insight.provable);
  checkSays(insight, "Source stage COMPUTE_SHADER and destination stage COPY would do");
}

TEST_CASE("wide-barrier: what a fitting barrier protects counts to that, and not to a wide one that it follows") {
  Adder adder;
  const VkBufferCopy region{.size = 64};
  adder.pass("first", adder.source, adder.a);
  adder.pass("second", adder.source, adder.b);
  adder.scene.barrier();
  adder.pass("third", adder.a, adder.scene.buffer("c"));
  adder.barrier(kCompute, kTransfer);
  vkCmdCopyBuffer(adder.scene.commandBuffer(), adder.b.handle, adder.result.handle, 1, &region);
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "wide-barrier"));
  CHECK(insight.resource == "a");
  checkSays(insight, "destination stage COMPUTE_SHADER would do");
  CHECK(found(trace, "needless-barrier").empty());
}

TEST_CASE("wide-barrier: one at a frame's start is judged by what the frame before would leave") {
  Options options{.frames = "2"};
  SUBCASE("in one frame") {}
  SUBCASE("in two") { options.frames = "2-3"; }
  Adder adder(options);
  const VkBufferCopy region{.size = 64};
  for (int frame = 0; frame < 3; ++frame) {
    adder.scene.barrier();
    adder.pass("step", adder.a, adder.b);
    adder.barrier(kCompute, kTransfer);
    vkCmdCopyBuffer(adder.scene.commandBuffer(), adder.b.handle, adder.a.handle, 1, &region);
    adder.scene.endFrame({.waitIdle = false});
  }
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "wide-barrier"));
  CHECK(insight.node == callsNamed(trace, "vkCmdPipelineBarrier").at(0));
  CHECK(insight.totalPlaces == trace.paths(NodeKind::Frame).size());
  CHECK(insight.assumesRepeat);
  checkSays(insight, "Source stage COPY and destination stage COMPUTE_SHADER would do");
  CHECK(found(trace, "needless-barrier").empty());
}

TEST_CASE("wide-barrier: each frame's call names what it protects itself, and not what the others do") {
  Adder adder({.frames = "2-4"});
  for (int frame = 1; frame <= 4; ++frame) {
    const Buffer sums = adder.scene.buffer(text("sums {}", frame));
    adder.pass("step", adder.source, sums);
    adder.scene.copy(sums, adder.scene.buffer(""));
    adder.scene.endFrame();
  }
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "wide-barrier"));
  Strings resources;
  for (const protocol::InsightPlace& place : insight.places) resources.push_back(place.resource.value_or(""));
  CHECK(resources == Strings{"sums 2", "sums 3", "sums 4"});
  CHECK_MESSAGE(insight.message.find("other resource") == std::string::npos, insight.message);
}

TEST_CASE("created-in-frame: what a later frame creates is reported, and what the first does is not") {
  Adder adder;
  Scene& scene = adder.scene;
  adder.work();
  scene.endFrame();

  std::string call = "vkAllocateMemory";
  InsightSeverity severity = InsightSeverity::Warning;
  SUBCASE("a pipeline that it uses") {
    call = "vkCreateComputePipelines";
    adder.pipeline = computePipeline(scene, kAccumulateShader, adder.layout);
    scene.setName(VK_OBJECT_TYPE_PIPELINE, adder.pipeline.handle, "late");
    adder.source = adder.b;
  }
  SUBCASE("a pipeline for later") {
    call = "vkCreateComputePipelines";
    severity = InsightSeverity::Note;
    scene.setName(VK_OBJECT_TYPE_PIPELINE, computePipeline(scene, kAccumulateShader, adder.layout).handle, "late");
  }
  SUBCASE("memory that it frees") {
    VkDeviceMemory memory = scene.allocate(4096);
    scene.setName(VK_OBJECT_TYPE_DEVICE_MEMORY, memory, "late");
    scene.destroy(memory);
  }
  SUBCASE("memory that it keeps") {
    severity = InsightSeverity::Note;
    scene.setName(VK_OBJECT_TYPE_DEVICE_MEMORY, scene.allocate(4096), "late");
  }
  adder.work();
  scene.endFrame();
  // After the last frame.
  scene.allocate(4096);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "created-in-frame"));
  CHECK(Strings{insight.node.value_or("")} == callsNamed(trace, call, "frame2"));
  CHECK(insight.resource == "late");
  CHECK(insight.severity == severity);
}

TEST_CASE("tiny-submits: eight in a frame are reported, but not seven, nor larger ones, nor the first frame's") {
  Adder adder;
  for (const auto& [submits, dispatches] : {std::pair(9, 1), {8, 4}, {7, 1}, {8, 5}}) {
    for (int submit = 1; submit < submits; ++submit) {
      adder.work(dispatches);
      adder.scene.submit({.waitIdle = false});
    }
    adder.work(dispatches);
    adder.scene.endFrame();
  }
  Trace trace = adder.scene.captureAndOpen();

  const protocol::Insight insight = once(found(trace, "tiny-submits"));
  CHECK(insight.node == "frame2/submit10");
  CHECK(insight.count == 8);
  checkSays(insight, "only 32 draws");
  CHECK(found(trace, "idle-in-frame").empty());
}

TEST_CASE("a program with no frames may create and wait as it likes, and only a long row of submits is reported") {
  Adder adder;
  for (const bool waits : {true, false}) {
    for (int submit = 0; submit < 32; ++submit) {
      adder.work();
      adder.scene.submit({.waitIdle = waits});
    }
    adder.scene.destroy(adder.scene.allocate(4096));
  }
  Trace trace = adder.scene.captureAndOpen();

  CHECK(once(found(trace, "tiny-submits")).node == "submit33");
  CHECK(found(trace, "created-in-frame").empty());
  CHECK(found(trace, "idle-in-frame").empty());
}

TEST_CASE("idle-in-frame: a wait for all the work so far is reported, but not one for older work or between frames") {
  Adder adder({.features = [](Features& features) { features.vulkan12.timelineSemaphore = VK_TRUE; }});
  Scene& scene = adder.scene;
  const auto submit = [&](Submit how) {
    how.waitIdle = false;
    adder.work();
    scene.submit(how);
  };
  const auto endFrame = [&] {
    adder.work();
    scene.endFrame();
  };
  const auto wait = [&](VkFence fence, uint64_t timeout) { vkWaitForFences(scene.device(), 1, &fence, 1, timeout); };
  submit({});
  scene.waitIdle();
  endFrame();

  std::string call;
  SUBCASE("for the queue") {
    call = "vkQueueWaitIdle";
    submit({});
    scene.waitIdle();
  }
  SUBCASE("for the device") {
    call = "vkDeviceWaitIdle";
    submit({});
    vkDeviceWaitIdle(scene.device());
  }
  SUBCASE("for a fence") {
    call = "vkWaitForFences";
    VkFence fence = scene.fence();
    submit({.fence = fence});
    wait(fence, UINT64_MAX);
  }
  SUBCASE("for a timeline value") {
    call = "vkWaitSemaphores";
    const SemaphoreValue point{scene.timeline(), 1};
    submit({.signal = point});
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &point.semaphore, &point.value};
    vkWaitSemaphores(scene.device(), &info, UINT64_MAX);
  }
  endFrame();

  VkFence older = scene.fence();
  VkFence polled = scene.fence();
  submit({.fence = older});
  submit({.fence = polled});
  wait(older, UINT64_MAX);
  wait(polled, 0);
  endFrame();
  Trace trace = scene.captureAndOpen();

  CHECK(once(found(trace, "idle-in-frame")).node == callsNamed(trace, call, "frame2").back());
}

TEST_CASE("heavy-overdraw: layers that pass are reported, but not hidden ones, nor a few") {
  Scene scene;
  const Image depth = scene.depthImage("depth");
  const auto layers = [&](const std::string& name, int count, float step) {
    const Image target = scene.colorImage(name + " target");
    Pass& pass = scene.pass(name).clear(target).clear(depth).store(target);
    for (int layer = 0; layer < count; ++layer) pass.drawRect(kAll, kRed, 0.5F + (step * static_cast<float>(layer)));
  };
  layers("front to back", 6, 0.05F);
  layers("back to front", 6, -0.05F);
  layers("few", 4, -0.05F);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = once(foundOnDevice(trace, "heavy-overdraw"));
  CHECK(insight.node == trace.pathOf(NodeKind::Pass, "back to front"));
  CHECK(insight.resource == "back to front target");
  checkSays(insight, "6.0 times on average: 1,536 samples");
}

// Each line of the loop's body is the same work. The first is line 7, after the version's line.
std::string loopShader(int lines, int rounds) {
  std::string source = text(R"(// glslang -g
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Values {{ vec4 values[]; }};
    void main() {{ vec4 x = values[0];
      for (int i = 0; i < {}; ++i) {{)",
                            rounds);
  for (int line = 0; line < lines; ++line) source += "\n x = sin(x) + cos(x * 1.5);";
  return source + "\n }\n if (gl_GlobalInvocationID.x == 0) values[0] = x; }";
}

// With one command in the trace, its pipeline has all the time, however long that is.
TEST_CASE("dominant-line: the body of a long loop is reported, but not an even spread, nor a line of a short shader") {
  SKIP_ON_MESA_22("crashes when these commands are measured");
  int lines = 1;
  int rounds = 200;
  SUBCASE("one line") {}
  SUBCASE("eight lines alike") { lines = 8; }
  SUBCASE("one line, once") { rounds = 1; }
  Scene scene;
  scene.dispatch({.shader = loopShader(lines, rounds), .bindings = {storage(scene.bufferOf("values", Words(4)))}});
  Trace trace = scene.captureAndOpen();

  const Insights insights = foundOnDevice(trace, "dominant-line");
  if (lines > 1 || rounds == 1) {
    CHECK(insights.empty());
    return;
  }
  const protocol::Insight insight = once(insights);
  CHECK(insight.node == trace.paths(NodeKind::Dispatch).at(0));
  CHECK(insight.file.value_or("").ends_with("shader.comp"));
  CHECK(insight.line == 7U);
  checkSays(insight, "shader.comp");
}

TEST_CASE("register-spills: the pipeline that the driver says spills is reported, and with no word it is not run") {
  Scene scene;
  const Buffer values = scene.bufferOf("values", Words(4));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(values)});
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(values)});
  // The test layer says that a shader spills from 17 times 16 words of SPIR-V on.
  const std::string small = "void main() {}";
  const std::string large = loopShader(8, 2);
  REQUIRE(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, small).size() < 272);
  REQUIRE(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, large).size() >= 272);
  scene.dispatch(computePipeline(scene, small, layout), set);
  const Pipeline hungry = computePipeline(scene, large, layout);
  scene.setName(VK_OBJECT_TYPE_PIPELINE, hungry.handle, "hungry");
  scene.dispatch(hungry, set);
  const std::string path = scene.capture();

  Trace plain(path);
  const protocol::InsightList list = plain.call<protocol::ListInsights>({.prove = true, .rule = "register-spills"});
  CHECK(list.insights.empty());
  REQUIRE(list.notRun.size() == 1);
  CHECK(list.notRun[0].reason.find("VK_KHR_pipeline_executable_properties") != std::string::npos);

  SKIP_ON_MESA_22("crashes when these commands are measured");
  Trace trace(path, {}, test::Environment{{"VKSCOPE_TEST_REPORTS", "executables"}});
  const protocol::Insight insight = once(foundOnDevice(trace, "register-spills"));
  CHECK(insight.node == trace.paths(NodeKind::Dispatch).at(1));
  CHECK(insight.resource == "hungry");
  CHECK(insight.severity == InsightSeverity::Warning);
  CHECK(insight.file.value_or("").ends_with("shader.comp"));
}

TEST_CASE("register-spills: each driver's statistics are told apart") {
  using plugins::insights::readSpillStatistic;
  using Kind = plugins::insights::SpillFigure::Kind;
  for (const char* name : {"Spilled VGPRs", "Spill Count"}) CHECK(readSpillStatistic(name, 3).kind == Kind::Spills);
  for (const char* name : {"scratchMemUsageInBytes", "STP Count", "Local Memory Size"})
    CHECK(readSpillStatistic(name, 3).kind == Kind::PrivateMemory);
  for (const char* name : {"Spilled SGPRs", "VGPRs", "Register Count", "Shared Memory Size", "Scratch size"})
    CHECK(readSpillStatistic(name, 3).amount == 0);
  CHECK(readSpillStatistic("Local Memory Size", 0x1p36).amount == 0);
  CHECK(readSpillStatistic("Local Memory Size", 0x1p36 + 48).amount == 48);
}

}  // namespace
}  // namespace vkscope::scenes
