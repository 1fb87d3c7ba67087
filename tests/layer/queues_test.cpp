// Programs with several queues and queue families replay on one queue of any device.

#include <thread>

#include "tests/layer/gpu_like.h"

namespace vkscope::scenes {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkDeviceSize kImageBytes = VkDeviceSize{kSide} * kSide * 4;

// One half of a transfer of ownership: the same barrier releases on one queue, and acquires on the other.
void handOver(Scene& scene, const Image& image, uint32_t from, uint32_t to, VkImageLayout before, VkImageLayout after) {
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     before,
                                     after,
                                     from,
                                     to,
                                     image.handle,
                                     image.whole()};
  vkCmdPipelineBarrier(scene.commandBuffer(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                       0, nullptr, 0, nullptr, 1, &barrier);
  scene.layoutOf(image) = after;
}

TEST_CASE("an image goes from the transfer to the graphics to the compute queue, wherever the capture starts") {
  for (const std::string submits : {"", "2-3", "3"}) {
    CAPTURE(submits);
    Scene scene({.submits = submits, .gpuLike = true});
    const Image image = scene.colorImage("image");
    const Buffer result = scene.buffer("result", {.size = kImageBytes});
    VkSemaphore uploaded = scene.semaphore();
    VkSemaphore drawn = scene.semaphore();
    const auto toGraphics = [&] {
      handOver(scene, image, kTransferFamily, kGraphicsFamily, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, kGeneral);
    };
    const auto toCompute = [&] {
      handOver(scene, image, kGraphicsFamily, kComputeFamily, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, kGeneral);
    };

    scene.useQueue(kTransferFamily);
    scene.upload(image, painted(kBlue));
    toGraphics();
    scene.submit({.signal = {uploaded}, .waitIdle = false});
    scene.useQueue(kGraphicsFamily);
    toGraphics();
    scene.pass().load(image).drawRect(kLeft, kRed).store(image);
    toCompute();
    scene.submit({.wait = {uploaded}, .signal = {drawn}, .waitIdle = false});
    scene.useQueue(kComputeFamily);
    toCompute();
    scene.copy(image, result);
    scene.submit({.wait = {drawn}});
    const Words expected = painted(kBlue, {{kLeft, kRed}});
    CHECK(scene.read(result) == expected);
    checkOnEveryDevice(scene, {{"image", expected}, {"result", expected}});
  }
}

TEST_CASE("a queue waits for a value that another signals in a later submit") {
  for (const std::string submits : {"", "3"}) {
    CAPTURE(submits);
    // The validation layer follows layouts in the order of submits. It still judges the replay.
    Scene scene({.submits = submits, .validation = Validation::Off, .gpuLike = true});
    const Image image = scene.colorImage("image");
    const Buffer early = scene.buffer("early", {.size = kImageBytes});
    const Buffer late = scene.buffer("late", {.size = kImageBytes});
    VkSemaphore drawn = scene.timeline();
    scene.pass().clear(image, kGreen).drawRect(kTop, kRed).store(image);
    const std::vector<VkCommandBuffer> drawing = scene.take();

    scene.useQueue(kGraphicsFamily, 1);
    scene.copy(image, early);
    scene.submit({.wait = {drawn, 1}, .waitIdle = false});
    scene.useQueue(kGraphicsFamily, 0);
    scene.submit({.recorded = drawing, .signal = {drawn, 1}, .waitIdle = false});
    vkDeviceWaitIdle(scene.device());
    scene.copy(image, late);
    const Words expected = painted(kGreen, {{kTop, kRed}});
    CHECK(scene.read(early) == expected);
    checkOnEveryDevice(scene, {{submits.empty() ? "early" : "image", expected}, {"late", expected}});
  }
}

TEST_CASE("device-only contents behind work that waits for the host are read through another queue") {
  Scene scene({.submits = "2-3", .gpuLike = true});
  const Buffer local = scene.buffer("local", {.place = {.kind = MemoryKind::DeviceOnly}});
  VkSemaphore ready = scene.timeline();
  scene.fill(local, 40);
  scene.submit();
  scene.useQueue(kComputeFamily);
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.dispatch({kAccumulateShader, {storage(local)}, {2}});
  scene.submit({.waitIdle = false});
  scene.signalFromHost(ready, 1);
  scene.waitIdle();
  checkOnEveryDevice(scene, {{"local", Words(16, 42)}});
}

TEST_CASE("a program uses only a compute queue") {
  Scene scene({.submits = "2", .gpuLike = true, .queueFamily = kComputeFamily});
  const Buffer totals = scene.buffer("totals", {.place = {.kind = MemoryKind::DeviceOnly}});
  const Image image = scene.image("image");
  const Buffer texels = scene.buffer("texels", {.size = kImageBytes});
  scene.fill(totals, 3).clear(image, kRed);
  scene.submit();
  scene.dispatch({kAccumulateShader, {storage(totals)}, {4}}).copy(image, texels);
  checkOnEveryDevice(scene, {{"totals", Words(16, 7)}, {"texels", painted(kRed)}});
}

TEST_CASE("a depth image that the compute queue is first to use in the capture has its contents") {
  Scene scene({.submits = "2", .gpuLike = true});
  const Image depth = scene.depthImage("depth");
  const Buffer result = scene.buffer("result");
  const auto toCompute = [&] {
    handOver(scene, depth, kGraphicsFamily, kComputeFamily, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, kGeneral);
  };
  scene.clearDepth(depth, 0.25F);
  toCompute();
  scene.submit();
  scene.useQueue(kComputeFamily);
  toCompute();
  scene.dispatch({R"(layout(local_size_x = 16) in;
                     layout(binding = 0) uniform sampler2D depth;
                     layout(binding = 1) writeonly buffer Result { uint result[]; };
                     void main() { result[gl_LocalInvocationIndex] = uint(texelFetch(depth, ivec2(0), 0).r * 100); })",
                  {sampled(depth), storage(result)}});
  checkOnEveryDevice(scene, {{"result", Words(16, 25)}});
}

TEST_CASE("threads with a queue each pass a buffer round by a timeline semaphore") {
  constexpr uint32_t kThreads = 4;
  constexpr uint32_t kRounds = 3;
  // The order does not commute, so any other gives another result.
  constexpr const char* kMix = R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Words { uint words[]; };
    layout(push_constant) uniform Constants { uint turn; };
    void main() { words[gl_GlobalInvocationID.x] = words[gl_GlobalInvocationID.x] * 3 + turn; })";
  // The validation layer cannot order submits that threads make before their signals.
  Scene scene({.environment = {{"VKSCOPE_TEST_QUEUES", "graphics,compute"}},
               .validation = Validation::AllowHazards,
               .gpuLike = true});
  const Buffer words = scene.bufferOf("words", Words(16, 1));
  VkSemaphore baton = scene.timeline();
  std::array<VkQueue, kThreads> queues{};
  std::vector<VkCommandBuffer> turns;
  uint32_t expected = 1;
  for (uint32_t turn = 0; turn < kThreads * kRounds; ++turn) {
    scene.useQueue(turn % 2, turn % kThreads / 2);
    queues[turn % kThreads] = scene.queue();
    turns.push_back(scene.record([&](Commands& commands) { commands.dispatch({kMix, {storage(words)}, {turn}}); }));
    expected = (expected * 3) + turn;
  }

  std::vector<std::jthread> threads;
  for (uint32_t thread = kThreads; thread-- > 0;) {
    threads.emplace_back([&, thread] {
      for (uint64_t turn = thread; turn < turns.size(); turn += kThreads) {
        const VkSemaphoreSubmitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, baton, turn,
                                         VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
        VkSemaphoreSubmitInfo signal = wait;
        ++signal.value;
        const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, turns[turn]};
        const VkSubmitInfo2 submit{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &wait, 1, &commands, 1, &signal};
        CHECK(vkQueueSubmit2(queues[thread], 1, &submit, VK_NULL_HANDLE) == VK_SUCCESS);
        if (thread % 2) CHECK(vkQueueWaitIdle(queues[thread]) == VK_SUCCESS);
      }
    });
  }
  threads.clear();
  vkDeviceWaitIdle(scene.device());
  CHECK(scene.read(words) == Words(16, expected));
  checkOnEveryDevice(scene, {{"words", Words(16, expected)}});
}

}  // namespace
}  // namespace vkscope::scenes
