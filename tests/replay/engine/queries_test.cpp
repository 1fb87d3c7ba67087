// Queries whose results are copied to buffers, also from before the capture and from several views.
#include "tests/scenes/old_driver.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

constexpr uint32_t kColumnArea = 2 * kSide;

void queryFeatures(Features& features) {
  features.core.occlusionQueryPrecise = features.core.pipelineStatisticsQuery = VK_TRUE;
  features.vulkan11.multiview = features.vulkan12.hostQueryReset = VK_TRUE;
}

Draw counted(VkQueryPool pool, uint32_t query, uint32_t columnCount) {
  return {.vertex = kColumnShader, .issue = [=](VkCommandBuffer commands) {
            vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
            vkCmdDraw(commands, 6, columnCount, 0, 0);
            vkCmdEndQuery(commands, pool, query);
          }};
}

TEST_CASE("one copy takes results from an earlier frame and from this one, and later work computes with them") {
  Scene scene(startOrMiddle({.features = queryFeatures}));
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 4);
  const Image target = scene.colorImage("target");
  const Buffer wide = scene.bufferOf("wide", Words(16, 7));
  const Buffer narrow = scene.bufferOf("narrow", Words(6, 7));
  const Buffer result = scene.buffer("result");
  vkResetQueryPool(scene.device(), pool, 0, 4);

  // Query 0 is never used, 1 and 3 are in the first frame only, and 2 in both.
  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    vkResetQueryPool(scene.device(), pool, 2, 1);
    Pass& pass = scene.pass().clear(target).store(target).draw(counted(pool, 2, 3 * frame));
    if (frame == 1) {
      pass.draw(counted(pool, 1, 1)).draw(counted(pool, 3, 2));
      return;
    }
    VkCommandBuffer commands = scene.barrier().commandBuffer();
    vkCmdCopyQueryPoolResults(commands, pool, 1, 3, wide.handle, 8, 16,
                              VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_64_BIT);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 2, narrow.handle, 0, 8, VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    scene.dispatch({kAddShader, {storage(wide), storage(result)}, {0}}).fill(wide, 0);
    scene.submit();
    vkResetQueryPool(scene.device(), pool, 1, 1);
    vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 1, 1, narrow.handle, 16, 8,
                              VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
  });
  CHECK(trace.words("result") ==
        Words{7, 7, kColumnArea, 0, 7, 7, 6 * kColumnArea, 0, 7, 7, 2 * kColumnArea, 0, 7, 7, 7, 7});
  // Drivers differ in what they leave as the value of an unavailable query.
  const Words copied = trace.words("narrow");
  CHECK(Words{copied.at(1), copied.at(2), copied.at(3), copied.at(5)} == Words{0, kColumnArea, 1, 0});
  trace.checkSeeking({"result", "narrow", "target"});
  trace.checkReplay();
}

TEST_CASE("a statistics query spans passes, and a stop may come while it is open") {
  Scene scene(startOrMiddle({.features = queryFeatures}));
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_PIPELINE_STATISTICS, 2,
                                     VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                         VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT);
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const Buffer statistics = scene.bufferOf("statistics", Words(4, 0));

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    vkCmdResetQueryPool(scene.commandBuffer(), pool, frame - 1, 1);
    vkCmdBeginQuery(scene.commandBuffer(), pool, frame - 1, 0);
    scene.pass().clear(target).drawRect(kLeft, kRed).drawRect(kTop, kGreen).store(target);
    scene.dispatch({kAccumulateShader, {storage(totals)}, {1}});
    scene.pass().load(target).draw({.rect = kMiddle, .vertices = 6 * frame}).store(target);
    vkCmdEndQuery(scene.commandBuffer(), pool, frame - 1);
    vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, frame, statistics.handle, 0, 8,
                              VK_QUERY_RESULT_WAIT_BIT);
    scene.barrier();
  });
  CHECK(trace.words("target", afterDraw(trace, 0)) == painted(kBlack, {{kLeft, kRed}}));
  CHECK(trace.words("statistics") == Words{18, 6, 24, 8});
  trace.checkSeeking({"target", "statistics"});
  trace.checkReplay();
}

TEST_CASE("older results that are copied behind a wait for the host are named as missing") {
  Scene scene({.submits = "2-9", .features = queryFeatures});
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 1);
  const Image target = scene.colorImage("target");
  const Buffer counts = scene.bufferOf("counts", Words(16, 0));
  VkSemaphore gate = scene.timeline();
  vkResetQueryPool(scene.device(), pool, 0, 1);
  scene.pass().clear(target).draw(counted(pool, 0, 1));
  scene.submit();
  scene.fill(counts, 1);
  scene.submit({.wait = {gate, 1}, .waitIdle = false});
  vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, 1, counts.handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
  scene.submit({.waitIdle = false});
  scene.signalFromHost(gate, 1);
  scene.waitIdle();

  Trace trace = scene.captureAndOpen();
  const Strings notes = trace.summary().notes;
  REQUIRE(notes.size() == 1);
  CHECK(notes[0].starts_with("Results of queries from before the capture"));
  CHECK(trace.call<protocol::VerifyReplay>().mismatches.empty());
}

// Views 0 and 2 of three layers: each fills the column of its number, and then four more.
void checkMultiview(PassStyle style) {
  constexpr uint32_t kViews = 0b101;
  constexpr VkImageLayout kAttached = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  Scene scene(startOrMiddle({.features = queryFeatures}));
  const Image target = scene.colorImage("target", {.layers = 3});
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 4);
  const Buffer counts = scene.bufferOf("counts", Words(4, 7));

  const VkAttachmentDescription description{.format = target.format,
                                            .samples = target.samples,
                                            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                            .initialLayout = kAttached,
                                            .finalLayout = kAttached};
  const VkAttachmentReference reference{0, kAttached};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &reference};
  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 1, &kViews};
  VkRenderPass renderPass =
      scene.create(vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, &views, 0, 1, &description, 1, &subpass});
  VkFramebuffer framebuffer = scene.create(
      vkCreateFramebuffer, vkDestroyFramebuffer,
      {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, renderPass, 1, &target.view, kSide, kSide, 1});
  const bool dynamic = style == PassStyle::Dynamic;
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, kViews, 1,
                                                &target.format};
  const Pipeline pipeline =
      graphicsPipeline(scene, R"(
      #extension GL_EXT_multiview : require
      const vec2 kCorners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
      void main() {
        vec2 corner = kCorners[gl_VertexIndex];
        gl_Position = vec4((gl_ViewIndex + gl_InstanceIndex + corner.x) / 4 - 1, corner.y * 2 - 1, 0, 1);
      })",
                       kWhiteShader, setLayout(scene, {}),
                       {.renderPass = dynamic ? VK_NULL_HANDLE : renderPass, .colors = {target.format}},
                       [&](GraphicsState& state) { state.info.pNext = dynamic ? &rendering : nullptr; });
  scene.clear(target, kBlue);

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    VkCommandBuffer commands = scene.barrier({{target, kAttached}}).commandBuffer();
    const uint32_t query = 2 * (frame - 1);
    if (frame == 1) vkCmdResetQueryPool(commands, pool, 0, 4);
    const VkClearValue black = clearValueOf(kBlack);
    const VkRenderPassBeginInfo begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, renderPass, framebuffer, scissorOf(kAll), 1, &black};
    dynamic ? beginRendering(commands, {cleared(target, kBlack, kAttached)}, nullptr, kViews)
            : vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(commands, 0, 1, &kViewport);
    vkCmdSetScissor(commands, 0, 1, &begin.renderArea);
    pipeline.bind(commands);
    vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdDraw(commands, 6, 2 * frame, 0, 1);
    vkCmdEndQuery(commands, pool, query);
    dynamic ? vkCmdEndRendering(commands) : vkCmdEndRenderPass(commands);
    vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, query + 2, counts.handle, 0, 4,
                              VK_QUERY_RESULT_WAIT_BIT);
  });
  const std::optional<std::string> first = afterDraw(trace, 0).at;
  CHECK(trace.words("target", {.at = first, .layer = 2}) == painted(kBlack, {{columns(2), kWhite}}));
  CHECK(trace.words("target", {.at = first, .layer = 1}) == painted(kBlue));
  CHECK(trace.words("target", {.layer = 2}) == painted(kBlack, {{columns(2, 5), kWhite}}));
  // A driver may share the total among a query's slots as it likes. The lavapipe of Mesa 22 miscounts for the
  // program too, so there the self-check alone judges them.
  if (const Words slots = trace.words("counts"); !isMesa22()) {
    CHECK(slots.at(0) + slots.at(1) == 2 * 3 * kColumnArea);
    CHECK(slots.at(2) + slots.at(3) == 2 * 5 * kColumnArea);
  }
  trace.checkSeeking({"target", "counts"});
  trace.checkReplay();
}

TEST_CASE("dynamic multiview leaves the layers between its views, and a query takes a slot for each") {
  checkMultiview(PassStyle::Dynamic);
}
TEST_CASE("a multiview render pass leaves the layers between its views, and a query takes a slot for each") {
  checkMultiview(PassStyle::RenderPass);
}

}  // namespace
}  // namespace vkscope::scenes
