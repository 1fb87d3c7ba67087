// Dispatches replay, with the events, semaphores and queries around them.
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

TEST_CASE("a chain of dispatches can be read after each link") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", sequence(16));
  const Buffer result = scene.buffer("result");
  scene.dispatch({kAddShader, {storage(source), storage(result)}, {10}});
  scene.secondary(
      [&](Commands& commands) { commands.dispatch({kAddShader, {storage(result), storage(source)}, {100}}); });
  scene.dispatch({kAddShader, {storage(source), storage(result)}, {1000}});

  Trace trace = scene.captureAndOpen();
  const Strings dispatches = trace.paths(NodeKind::Dispatch);
  REQUIRE(dispatches.size() == 3);
  CHECK(trace.words("result", {.at = dispatches[2]}) == sequence(16, 1110));
  CHECK(trace.words("source", {.at = dispatches[0]}) == sequence(16));
  CHECK(trace.words("source", {.at = dispatches[1]}) == sequence(16, 110));
  CHECK(trace.words("result", {.at = dispatches[1]}) == sequence(16, 10));
  CHECK(trace.checkReplay().resourcesVerified == 2);
}

TEST_CASE("a dispatch whose size the GPU chose adds a uniform to a storage image from before the capture") {
  Scene scene({.submits = "2"});
  const Image image = scene.image(
      "image", {.format = VK_FORMAT_R32_UINT, .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  const Buffer amount = scene.bufferOf("amount", {30, 0, 0, 0});
  const Buffer groups = scene.buffer("groups");
  const std::vector bindings{storage(image), uniform(amount)};
  VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
  scene.upload(image, painted(5)).barrier({{image, VK_IMAGE_LAYOUT_GENERAL}});
  scene.submit();
  scene.update(groups, {kSide / 2, kSide, 1}).barrier();
  computePipeline(scene, R"(
    layout(binding = 0, r32ui) uniform uimage2D image;
    layout(binding = 1) uniform Amount { uint amount; };
    void main() { imageStore(image, ivec2(gl_WorkGroupID), imageLoad(image, ivec2(gl_WorkGroupID)) + amount); })",
                  layout)
      .bind(scene.commandBuffer(), descriptorSet(scene, layout, bindings));
  vkCmdDispatchIndirect(scene.commandBuffer(), groups.handle, 0);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("image") == painted(5, {{kLeft, 35}}));
  trace.checkReplay();
}

TEST_CASE("a wait for an event orders the work and changes layouts, whoever set the event") {
  Options options{.validation = Validation::AllowHazards};
  bool byHost = false;
  SUBCASE("the GPU") {}
  SUBCASE("the GPU, before the capture") { options.submits = "2-3"; }
  SUBCASE("the host") { byHost = true; }
  Scene scene(options);
  const Image image = scene.image("image");
  const Buffer result = scene.buffer("result", {.size = kSide * kSide * 4});
  VkEvent event = scene.create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  const VkPipelineStageFlags stage = byHost ? VK_PIPELINE_STAGE_HOST_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT;
  scene.clear(image, kGreen);
  if (byHost)
    REQUIRE(vkSetEvent(scene.device(), event) == VK_SUCCESS);
  else
    vkCmdSetEvent(scene.commandBuffer(), event, stage);
  scene.submit();

  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                    .oldLayout = std::exchange(scene.layoutOf(image), VK_IMAGE_LAYOUT_GENERAL),
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .image = image.handle,
                                    .subresourceRange = image.whole()};
  vkCmdWaitEvents(scene.commandBuffer(), 1, &event, stage, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, nullptr, 0, nullptr, 1,
                  &change);
  const VkBufferImageCopy region = regionOf(image, {});
  vkCmdCopyImageToBuffer(scene.commandBuffer(), image.handle, VK_IMAGE_LAYOUT_GENERAL, result.handle, 1, &region);
  scene.submit();
  vkCmdResetEvent(scene.commandBuffer(), event, VK_PIPELINE_STAGE_TRANSFER_BIT);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == painted(kGreen));
  trace.checkReplay();
}

TEST_CASE("synchronization2's submits, barriers and events replay, again and again") {
  Scene scene({.validation = Validation::AllowHazards});
  const Buffer source = scene.buffer("source");
  const Buffer result = scene.buffer("result");
  VkEvent event = scene.create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  const VkMemoryBarrier2 memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                .srcStageMask = VK_PIPELINE_STAGE_2_TRANSFER_BIT,
                                .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                .dstStageMask = VK_PIPELINE_STAGE_2_TRANSFER_BIT,
                                .dstAccessMask = VK_ACCESS_2_TRANSFER_READ_BIT};
  const VkDependencyInfo dependency{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  const VkCommandBufferSubmitInfo first{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                        .commandBuffer = scene.record([&](Commands& commands) {
                                          VkCommandBuffer handle = commands.fill(source, 6).commandBuffer();
                                          vkCmdSetEvent2(handle, event, &dependency);
                                          vkCmdWaitEvents2(handle, 1, &event, &dependency);
                                          const VkBufferCopy region{.size = source.size};
                                          vkCmdCopyBuffer(handle, source.handle, result.handle, 1, &region);
                                          vkCmdPipelineBarrier2(handle, &dependency);
                                        })};
  const VkCommandBufferSubmitInfo second{.sType = first.sType, .commandBuffer = scene.record([&](Commands& commands) {
                                           commands.dispatch({kAccumulateShader, {storage(result)}, {1}});
                                         })};
  const VkSemaphoreSubmitInfo between{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                      .semaphore = scene.timeline(),
                                      .value = 5,
                                      .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  const std::array<VkSubmitInfo2, 2> batches{
      {{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 0, nullptr, 1, &first, 1, &between},
       {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &between, 1, &second, 0, nullptr}}};
  REQUIRE(vkQueueSubmit2(scene.queue(), countOf(batches), batches.data(), VK_NULL_HANDLE) == VK_SUCCESS);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().overview.submits == 1);
  CHECK(trace.summary().overview.commandBuffers == 2);
  CHECK(trace.words("result") == Words(16, 7));
  CHECK(trace.words("result", {.at = trace.paths(NodeKind::Transfer).back()}) == Words(16, 6));
  CHECK(trace.words("result") == Words(16, 7));
  trace.checkReplay();
}

// An occlusion query around each of two draws.
struct Queries {
  Scene& scene;
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 2);
  Image target = scene.colorImage("target");
  Buffer counts = scene.buffer("counts", {.size = 8});

  void reset() const { vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 2); }
  void count() const {
    Pass& pass = scene.pass().clear(target).store(target);
    for (const uint32_t query : {0, 1})
      pass.draw({.rect = query ? kMiddle : kLeft, .issue = [this, query](VkCommandBuffer commands) {
                   vkCmdBeginQuery(commands, pool, query, VK_QUERY_CONTROL_PRECISE_BIT);
                   vkCmdDraw(commands, 6, 1, 0, 0);
                   vkCmdEndQuery(commands, pool, query);
                 }});
  }
  void copy() const {
    vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, 2, counts.handle, 0, 4,
                              VK_QUERY_RESULT_WAIT_BIT);
  }
};

void preciseQueries(Features& features) { features.core.occlusionQueryPrecise = VK_TRUE; }

TEST_CASE("occlusion queries are copied to a buffer, and replay can stop while one is open") {
  Options options{.features = preciseQueries};
  SUBCASE("reset during the capture") {}
  SUBCASE("reset before it") { options.submits = "2"; }
  Scene scene(options);
  const Queries queries{scene};
  queries.reset();
  scene.submit();
  queries.count();
  queries.copy();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target", {.at = trace.paths(NodeKind::Draw).at(0)}) == painted(kBlack, {{kLeft, kWhite}}));
  CHECK(trace.words("counts") == Words{kLeft.width * kLeft.height, kMiddle.width * kMiddle.height});
  trace.checkReplay();
}

TEST_CASE("waiting for queries that ended before the capture neither hangs nor counts as a mismatch") {
  Scene scene({.submits = "2", .features = preciseQueries});
  const Queries queries{scene};
  queries.reset();
  queries.count();
  scene.submit();
  queries.copy();
  scene.fill(scene.buffer("other"), 1);

  const auto result = scene.captureAndOpen().call<protocol::VerifyReplay>({.validate = true});
  CHECK(result.mismatches.empty());
  CHECK(result.verdict == protocol::Verdict::Identical);
}

TEST_CASE("timestamps that are copied to a buffer do not count against the replay") {
  Scene scene;
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
  const Buffer times = scene.buffer("times");
  VkCommandBuffer commands = scene.fill(times, 3).barrier().commandBuffer();
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
  vkCmdCopyQueryPoolResults(commands, pool, 0, 1, times.handle, 0, 8,
                            VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_64_BIT);
  scene.fill(scene.buffer("other"), 1);

  const auto result = scene.captureAndOpen().call<protocol::VerifyReplay>({.validate = true});
  CHECK(result.mismatches.empty());
  CHECK(result.verdict == protocol::Verdict::Identical);
}

}  // namespace
}  // namespace vkscope::scenes
