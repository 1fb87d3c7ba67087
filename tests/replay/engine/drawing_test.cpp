// Draws that the GPU steers, feeds back or reads within the pass, and stops among them.
#include <bit>

#include "tests/scenes/raw_draws.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

using Issue = std::function<void(VkCommandBuffer)>;

Buffer bufferFor(Scene& scene, const std::string& name, VkBufferUsageFlags usage, VkDeviceSize size) {
  const Buffer made = scene.buffer(name, {.size = size, .usage = BufferSpec().usage | usage});
  scene.write(made, Words(size / sizeof(uint32_t), 0));
  return made;
}

TEST_CASE("indirect, counted and multi-draws each make several draws in one command") {
  SKIP_WITHOUT(VK_EXT_MULTI_DRAW_EXTENSION_NAME);
  Scene scene(startOrMiddle(
      {.extensions = {VK_EXT_MULTI_DRAW_EXTENSION_NAME},
       .features =
           [](Features& features) { features.core.multiDrawIndirect = features.vulkan12.drawIndirectCount = VK_TRUE; }},
      VkPhysicalDeviceMultiDrawFeaturesEXT{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT, nullptr,
                                           VK_TRUE}));
  const Image target = scene.colorImage("target");
  const Buffer plain = scene.bufferOf("plain", {6, 1, 0, 0, 6, 1, 6, 0});
  const Buffer indexed = scene.bufferOf("indexed", {6, 1, 0, 12, 0, 6, 1, 0, 18, 0, 6, 1, 0, 0, 0});
  const Buffer count = scene.bufferOf("count", Words(16, 0));
  const Buffer indices = scene.buffer("indices");
  // Their strides skip a word.
  const Words multi{24, 6, 99, 30, 6, 99};
  const Words multiIndexed{0, 6, 36, 99, 0, 6, 42, 99};

  Trace trace = twoFrames(scene, [&](uint32_t) {
    scene.update(indices, sequence(6)).dispatch({kAccumulateShader, {storage(count)}, {1}});
    vkCmdBindIndexBuffer(scene.commandBuffer(), indices.handle, 0, VK_INDEX_TYPE_UINT32);
    scene.pass()
        .clear(target)
        .store(target)
        .draw(inColumns(kRed, [&](VkCommandBuffer commands) { vkCmdDrawIndirect(commands, plain.handle, 0, 2, 16); }))
        .draw(inColumns(kGreen,
                        [&](VkCommandBuffer commands) {
                          vkCmdDrawIndexedIndirectCount(commands, indexed.handle, 0, count.handle, 0, 3, 20);
                        }))
        .draw(inColumns(kBlue,
                        [&](VkCommandBuffer commands) {
                          SCENE_FUNCTION(vkCmdDrawMultiEXT)(
                              commands, 2, reinterpret_cast<const VkMultiDrawInfoEXT*>(multi.data()), 1, 0, 12);
                        }))
        .draw(inColumns(kWhite, [&](VkCommandBuffer commands) {
          SCENE_FUNCTION(vkCmdDrawMultiIndexedEXT)(
              commands, 2, reinterpret_cast<const VkMultiDrawIndexedInfoEXT*>(multiIndexed.data()), 1, 0, 16, nullptr);
        }));
  });
  std::vector<Patch> patches;
  for (const Color color : {kRed, kGreen, kBlue, kWhite}) {
    patches.push_back({columns(2 * countOf(patches), 2), color});
    CHECK(trace.words("target", afterDraw(trace, patches.size() - 1)) == painted(kBlack, patches));
  }
  trace.checkSeeking({"target"});
  trace.checkReplay();
}

TEST_CASE("transform feedback resumes across passes and frames, and a stop inside it leaves its counter alone") {
  SKIP_WITHOUT(VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME);
  Scene scene(startOrMiddle({.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}},
                            VkPhysicalDeviceTransformFeedbackFeaturesEXT{
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE}));
  const Image unseen = scene.colorImage("unseen");
  const Image target = scene.colorImage("target");
  const Buffer scrap = bufferFor(scene, "scrap", VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT, 12);
  const Buffer stream = bufferFor(scene, "stream", VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT, 96);
  const Buffer counter = bufferFor(scene, "counter", VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT, 4);
  const Buffer primitives = bufferFor(scene, "primitives", 0, 8);
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, 1);
  const auto bind = [&](VkCommandBuffer commands, const Buffer& buffer) {
    const VkDeviceSize offset = 0;
    SCENE_FUNCTION(vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &buffer.handle, &offset, nullptr);
  };
  // Appends the numbers of each triangle's vertices.
  const auto feed = [&](VkCommandBuffer commands, const Words& firsts, uint32_t counters) {
    SCENE_FUNCTION(vkCmdBeginTransformFeedbackEXT)(commands, 0, counters, counters ? &counter.handle : nullptr,
                                                   nullptr);
    for (const uint32_t first : firsts) vkCmdDraw(commands, 3, 1, first, 0);
    SCENE_FUNCTION(vkCmdEndTransformFeedbackEXT)(commands, 0, counters, counters ? &counter.handle : nullptr, nullptr);
  };
  const auto feeding = [](Issue issue) {
    return Draw{.vertex = R"(
      layout(location = 0) flat out vec4 shade;
      layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out uint number;
      void main() { number = gl_VertexIndex; shade = gl_Position = vec4(0, 0, 0, 1); })",
                .issue = std::move(issue)};
  };

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    if (frame == 2)
      vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, 1, primitives.handle, 0, 8,
                                VK_QUERY_RESULT_WAIT_BIT);
    vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
    scene.pass("first", PassStyle::RenderPass).clear(unseen).draw(feeding([&, frame](VkCommandBuffer commands) {
      bind(commands, scrap);
      feed(commands, {frame}, 0);
      bind(commands, stream);
      SCENE_FUNCTION(vkCmdBeginQueryIndexedEXT)(commands, pool, 0, 0, 0);
      feed(commands, {100 * frame, (100 * frame) + 3}, 1);
      SCENE_FUNCTION(vkCmdEndQueryIndexedEXT)(commands, pool, 0, 0);
    }));
    scene.pass("second").clear(unseen).draw(
        feeding([&, frame](VkCommandBuffer commands) { feed(commands, {(100 * frame) + 6, (100 * frame) + 9}, 1); }));
    scene.pass("counted").clear(target).store(target).draw(inColumns(kRed, [&](VkCommandBuffer commands) {
      SCENE_FUNCTION(vkCmdDrawIndirectByteCountEXT)(commands, 1, 0, counter.handle, 0, 0, 4);
    }));
  });
  const auto streamed = [](size_t count) {
    return joined({sequence(12, 100), sequence(count, 200), Words(12 - count, 0)});
  };
  for (const size_t draw : {3, 0, 4, 1, 2}) {
    CAPTURE(draw);
    CHECK(trace.words("stream", afterDraw(trace, draw)) == streamed(3 * draw));
    CHECK(trace.words("counter", afterDraw(trace, draw)) == Words{draw < 3 ? 48U : 72U});
  }
  CHECK(trace.words("counter") == Words{96});
  CHECK(trace.words("primitives") == Words{2, 2});
  CHECK(trace.words("target") == painted(kBlack, {{columns(0, 4), kRed}}));
  trace.checkSeeking({"stream", "counter", "scrap"});
  trace.checkReplay();
}

TEST_CASE("a condition holds over the passes inside it, and a stop may come while it is open") {
  SKIP_WITHOUT(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME);
  Scene scene(
      startOrMiddle({.extensions = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME}},
                    VkPhysicalDeviceConditionalRenderingFeaturesEXT{
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, nullptr, VK_TRUE}));
  const Image skipped = scene.colorImage("skipped");
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const Buffer predicate = bufferFor(scene, "predicate", VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT, 4);
  const auto begin = [&](VkConditionalRenderingFlagsEXT flags) {
    return [&, flags](Commands& commands) {
      const VkConditionalRenderingBeginInfoEXT info{VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr,
                                                    predicate.handle, 0, flags};
      SCENE_FUNCTION(vkCmdBeginConditionalRenderingEXT)(commands.commandBuffer(), &info);
    };
  };
  const auto end = [&](Commands& commands) {
    SCENE_FUNCTION(vkCmdEndConditionalRenderingEXT)(commands.commandBuffer());
  };

  // The predicate holds in the first frame only.
  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    begin(0)(scene.fill(predicate, 2 - frame).barrier());
    scene.dispatch({kAccumulateShader, {storage(totals)}, {frame}});
    scene.pass().clear(skipped, kBlue).drawRect(kLeft, kRed).drawRect(kTop, kRed).store(skipped);
    end(scene);
    scene.pass()
        .clear(target)
        .store(target)
        .then(begin(VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT))
        .drawRect(kLeft, kRed)
        .drawRect(kTop, kGreen)
        .then(end)
        .then(begin(0))
        .drawRect(kAll, kWhite)
        .then(end)
        .drawRect(kMiddle, kBlue);
  });
  CHECK(trace.words("skipped") == painted(kBlue));
  CHECK(trace.words("totals") == Words(16, 1));
  CHECK(trace.words("target", afterDraw(trace, 2)) == painted(kBlack, {{kLeft, kRed}}));
  CHECK(trace.words("target") == painted(kBlack, {{kLeft, kRed}, {kTop, kGreen}, {kMiddle, kBlue}}));
  trace.checkSeeking({"skipped", "target", "totals"});
  trace.checkReplay();
}

TEST_CASE("depth that a pass writes with no store op can be read at its draws") {
  Scene scene(startOrMiddle({}));
  const Image depth = scene.depthImage("z");
  const Pipeline pipeline =
      graphicsPipeline(scene, kColumnShader, "void main() {}", setLayout(scene, {}), {.depth = depth.format});
  const VkRenderingAttachmentInfo attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = depth.view,
                                             .imageLayout = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_NONE};

  Trace trace = twoFrames(scene, [&](uint32_t) {
    VkCommandBuffer commands = scene.clearDepth(depth, 1).barrier({{depth, attachment.imageLayout}}).commandBuffer();
    beginRendering(commands, {}, &attachment);
    setViewport(commands);
    pipeline.bind(commands, VK_NULL_HANDLE, Words(8, 0));
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdDraw(commands, 6, 1, 0, 1);
    vkCmdEndRendering(commands);
  });
  CHECK(trace.words("z", afterDraw(trace, 0)) ==
        painted(std::bit_cast<uint32_t>(1.0F), {{columns(0), std::bit_cast<uint32_t>(0.5F)}}));
  trace.checkSeeking({"z"});
  trace.checkReplay();
}

#ifdef VK_KHR_dynamic_rendering_local_read
TEST_CASE("a draw reads what an earlier draw of its dynamic pass wrote, with the attachments remapped") {
  SKIP_WITHOUT(VK_KHR_DYNAMIC_RENDERING_LOCAL_READ_EXTENSION_NAME);
  Scene scene(startOrMiddle(
      {.extensions = {VK_KHR_DYNAMIC_RENDERING_LOCAL_READ_EXTENSION_NAME}},
      VkPhysicalDeviceDynamicRenderingLocalReadFeaturesKHR{
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_LOCAL_READ_FEATURES_KHR, nullptr, VK_TRUE}));
  constexpr VkImageLayout kLocal = VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ_KHR;
  const Image albedo = scene.colorImage("albedo");
  const Image lit = scene.colorImage("lit");
  Binding source = input(albedo);
  source.layout = kLocal;
  VkDescriptorSetLayout layout = setLayoutFor(scene, {source});
  VkDescriptorSet set = descriptorSet(scene, layout, {source});
  const std::array formats{albedo.format, lit.format};
  const std::array<uint32_t, 2> toFirst{0, VK_ATTACHMENT_UNUSED};
  const std::array<uint32_t, 2> toSecond{VK_ATTACHMENT_UNUSED, 0};
  // Draws columns with a shader whose one output goes to one of the attachments.
  const auto drawing = [&](const char* fragment, const uint32_t* locations) {
    const VkRenderingAttachmentLocationInfoKHR mapping{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO_KHR,
                                                       nullptr, 2, locations};
    const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, &mapping, 0, 2,
                                                  formats.data()};
    const Pipeline pipeline =
        graphicsPipeline(scene, kColumnShader, fragment, layout, {.colors = {albedo.format, lit.format}},
                         [&](GraphicsState& state) { state.info.pNext = &rendering; });
    return [&, mapping, pipeline](VkCommandBuffer commands, uint32_t first, uint32_t count) {
      SCENE_FUNCTION(vkCmdSetRenderingAttachmentLocationsKHR)(commands, &mapping);
      pipeline.bind(commands, set, Words(8, 0));
      vkCmdDraw(commands, 6, count, 0, first);
    };
  };
  const auto paint =
      drawing("layout(location = 0) out vec4 color; void main() { color = vec4(1, 0, 0, 1); }", toFirst.data());
  const auto light = drawing(kSwapInputShader, toSecond.data());
  scene.clear(albedo, kGreen);

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    VkCommandBuffer commands = scene.barrier({{albedo, kLocal}, {lit, kLocal}}).commandBuffer();
    VkRenderingAttachmentInfo kept = cleared(albedo, 0, kLocal);
    kept.loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    beginRendering(commands, {kept, cleared(lit, kBlack, kLocal)});
    setViewport(commands);
    paint(commands, frame, 1);
    const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                  VK_ACCESS_INPUT_ATTACHMENT_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                         VK_DEPENDENCY_BY_REGION_BIT, 1, &written, 0, nullptr, 0, nullptr);
    light(commands, 0, 4);
    light(commands, 4, 4);
    vkCmdEndRendering(commands);
  });
  CHECK(trace.words("lit", afterDraw(trace, 0)) == painted(kBlack));
  CHECK(trace.words("lit", afterDraw(trace, 1)) == painted(kBlack, {{kLeft, kGreen}, {columns(1, 2), kBlue}}));
  CHECK(trace.words("albedo") == painted(kGreen, {{columns(1, 2), kRed}}));
  trace.checkSeeking({"albedo", "lit"});
  trace.checkReplay();
}
#else
TEST_CASE("VK_KHR_dynamic_rendering_local_read") {
  SKIP_TEST("this build's Vulkan headers lack VK_KHR_dynamic_rendering_local_read");
}
#endif

}  // namespace
}  // namespace vkscope::scenes
