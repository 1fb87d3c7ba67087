// Small programs that have broken other capture tools.
#include <algorithm>
#include <thread>

#include "tests/scenes/rewrite.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("what is rendered into an allocation that stays mapped is not replayed as a host write") {
  Scene scene;
  VkDeviceMemory memory = scene.allocate(1 << 20);
  scene.map({memory});
  const Buffer shade = scene.buffer("shade", {.place = {memory}});
  const Image target = scene.colorImage("target", {.preinitialized = true, .place = {memory, 1 << 16}});
  const Buffer result = scene.buffer("result", {.size = sizeof(Color) * kSide * kSide});
  scene.write(shade, Words(16, kRed));
  scene.pass().clear(target).store(target).draw({.fragment = R"(
      layout(binding = 0) readonly buffer Shade { uint shade; };
      layout(location = 0) out vec4 color;
      void main() { color = unpackUnorm4x8(shade); })",
                                                 .bindings = {storage(shade)}});
  scene.barrier({{target, VK_IMAGE_LAYOUT_GENERAL}});
  scene.submit();
  scene.copy(target, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == painted(kRed));
  trace.checkReplay();
  CHECK(withChangedInput(trace, Words(16, kRed), Words(16, kGreen)).words("result") == painted(kGreen));
}

TEST_CASE("a fence from before the capture is waited for inside it, and absolute timeline values replay twice") {
  Scene scene({.submits = "2-9"});
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  VkFence fence = scene.fence();
  VkSemaphore timeline = scene.timeline(1000);
  const auto add = [&](uint32_t amount, uint64_t waitFor, VkFence signalled) {
    scene.dispatch({kAccumulateShader, {storage(totals)}, {amount}});
    scene.submit(
        {.wait = {timeline, waitFor}, .signal = {timeline, waitFor + 1000}, .fence = signalled, .waitIdle = false});
  };
  add(1, 1000, fence);
  add(10, 2000, VK_NULL_HANDLE);
  REQUIRE(vkWaitForFences(scene.device(), 1, &fence, VK_TRUE, UINT64_MAX) == VK_SUCCESS);
  add(100, 3000, VK_NULL_HANDLE);
  const uint64_t last = 4000;
  const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &last};
  REQUIRE(vkWaitSemaphores(scene.device(), &wait, UINT64_MAX) == VK_SUCCESS);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.call<protocol::FindNodes>({.filter = "WaitForFences"}).total == 1);
  trace.checkReplay();
  trace.checkReplay();
  CHECK(trace.words("totals") == Words(16, 111));
}

// Gives every object the same bytes, and so the same handle, and calls back when the driver frees them.
struct OneBlock {
  alignas(64) std::array<uint8_t, 4096> bytes{};
  std::function<void()> onFree;

  VkAllocationCallbacks callbacks() {
    return {this,
            [](void* self, size_t size, size_t, VkSystemAllocationScope) -> void* {
              auto& block = static_cast<OneBlock*>(self)->bytes;
              return size <= block.size() ? block.data() : nullptr;
            },
            [](void*, void*, size_t, size_t, VkSystemAllocationScope) -> void* { return nullptr; },
            [](void* self, void* freed) {
              auto& then = static_cast<OneBlock*>(self)->onFree;
              if (freed && then) std::exchange(then, {})();
            }};
  }
};

TEST_CASE("one thread creates a buffer with the handle that another is still destroying") {
  OneBlock block;
  const VkAllocationCallbacks callbacks = block.callbacks();
  Scene scene(startOrMiddle({.validation = Validation::Off}));
  const Buffer result = scene.bufferOf("result", Words(32, 0));
  const auto make = [&](const std::string& name, VkDeviceSize size, VkDeviceMemory memory) {
    Buffer buffer{{.size = size}};
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = buffer.usage};
    vkCreateBuffer(scene.device(), &info, &callbacks, &buffer.handle);
    vkBindBufferMemory(scene.device(), buffer.handle, memory, 0);
    scene.setName(VK_OBJECT_TYPE_BUFFER, buffer.handle, name);
    return buffer;
  };

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    const Buffer old = make(text("old {}", frame), 128, scene.allocate(4096));
    scene.fill(old, frame).copy(old, result);
    scene.submit();
    Buffer young;
    VkDeviceMemory memory = scene.allocate(4096);
    block.onFree = [&] { std::thread([&] { young = make(text("young {}", frame), 64, memory); }).join(); };
    vkDestroyBuffer(scene.device(), old.handle, &callbacks);
    REQUIRE(young.handle == old.handle);
    scene.fill(young, 10 * frame).copy(young, result);
    scene.submit();
    vkDestroyBuffer(scene.device(), young.handle, &callbacks);
  });
  CHECK(trace.words("old 2") == Words(32, 2));
  CHECK(trace.words("young 2") == Words(16, 20));
  CHECK(trace.words("result") == joined({Words(16, 20), Words(16, 2)}));
  trace.checkReplay();
}

TEST_CASE("a specialization constant may have a huge id") {
  constexpr uint32_t kId = 4'000'000'000;
  Scene scene(startOrMiddle({}));
  const Buffer totals = scene.bufferOf("totals", sequence(16));
  Words code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, R"(
    layout(local_size_x = 16) in;
    layout(constant_id = 1234) const uint kAmount = 1;
    layout(binding = 0) buffer Totals { uint totals[]; };
    void main() { totals[gl_GlobalInvocationID.x] += kAmount; })");
  // glslang takes only small ones.
  REQUIRE(std::ranges::count(code, 1234U) == 1);
  std::ranges::replace(code, 1234U, kId);
  VkShaderModule module = shaderModule(scene, code);
  const uint32_t amount = 500;
  const VkSpecializationMapEntry entry{kId, 0, sizeof amount};
  const VkSpecializationInfo constants{1, &entry, sizeof amount, &amount};
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  const Pipeline pipeline =
      computePipeline(scene,
                      VkPipelineShaderStageCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                      VK_SHADER_STAGE_COMPUTE_BIT, module, "main", &constants},
                      layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});

  Trace trace = twoFrames(scene, [&](uint32_t) { scene.dispatch(pipeline, set); });
  CHECK(trace.words("totals") == sequence(16, 1000));
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
