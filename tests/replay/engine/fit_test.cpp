// A device is asked for what the trace uses, and no more. What SwiftShader lacks here is what vulkaninfo says it does.

#include "tests/scenes/elsewhere.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kDoubleShader = R"(
  layout(binding = 0) buffer Numbers { double number; };
  void main() { number *= 2; })";

Options greedy() {
  return {.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME},
          .features = [](Features& features) {
            features.core.geometryShader = features.core.shaderFloat64 = features.core.wideLines = VK_TRUE;
            features.core.multiViewport = VK_TRUE;
            features.core.logicOp = features.core.dualSrcBlend = features.vulkan12.drawIndirectCount = VK_TRUE;
          }};
}

TEST_CASE("what a program enables, allows or creates without using it is not asked of another device") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene(greedy());
  const Buffer source = scene.bufferOf("source", sequence(16, 100));
  const Buffer sums = scene.buffer(
      "sums", {.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT});
  computePipeline(scene, kDoubleShader, setLayoutFor(scene, {storage(source)}));
  scene.depthImage("unused", {.format = VK_FORMAT_D24_UNORM_S8_UINT});
  scene.dispatch({kAddShader, {storage(source), storage(sums)}, {1}});
  scene.clear(scene.colorImage("never drawn to", {.format = VK_FORMAT_R8G8B8A8_SNORM}), kRed);
  scene.clear(scene.image("linear with mips", {.mips = 2, .preinitialized = true}), kBlue);

  Elsewhere elsewhere(scene.capture());
  CHECK(elsewhere.lacks() == "");
  const protocol::Verification found = elsewhere.verify();
  CHECK(found.verdict == protocol::Verdict::Identical);
  CHECK(found.resourcesVerified == 3);
}

TEST_CASE("a device that lacks something which the work uses is refused, by that thing alone") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene(greedy());
  const Buffer data = scene.buffer("data", {.size = 1024});
  const Image target = scene.colorImage("target");
  const auto drawWith = [&](const std::function<void(GraphicsState&)>& adjust) {
    scene.pass().clear(target).draw({.adjust = adjust}).store(target);
  };
  std::string lack;
  SUBCASE("a capability") {
    scene.dispatch({kDoubleShader, {storage(data)}});
    lack = "lacks the feature shaderFloat64, which pipeline";
  }
  SUBCASE("a number in a pipeline") {
    drawWith([](GraphicsState& state) { state.rasterization.lineWidth = 3; });
    lack = "lacks the feature wideLines";
  }
  SUBCASE("a line that is thinner than a pixel") {
    drawWith([](GraphicsState& state) { state.rasterization.lineWidth = 0.5F; });
    lack = "lacks the feature wideLines";
  }
  SUBCASE("one viewport that is not the first") {
    const VkViewport viewport{0, 0, 1, 1, 0, 1};
    vkCmdSetViewport(scene.commandBuffer(), 1, 1, &viewport);
    lack = "lacks the feature multiViewport, which vkCmdSetViewport needs";
  }
  SUBCASE("one vertex binding with a high number") {
    static constexpr VkVertexInputBindingDescription kBinding{16, 4};
    // No attribute reads it, but old validation layers want it bound.
    const Buffer vertices = scene.buffer("vertices", {.usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT});
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(scene.commandBuffer(), kBinding.binding, 1, &vertices.handle, &offset);
    drawWith([](GraphicsState& state) {
      state.vertexInput.vertexBindingDescriptionCount = 1;
      state.vertexInput.pVertexBindingDescriptions = &kBinding;
    });
    lack = "has a maxVertexInputBindings of 16, and pipeline";
  }
  SUBCASE("a command's feature") {
    scene.fill(data, 0);
    const auto issue = [&](VkCommandBuffer commands) {
      vkCmdDrawIndirectCount(commands, data.handle, 0, data.handle, 0, 1, 16);
    };
    scene.pass().clear(target).draw({.issue = issue}).store(target);
    lack = "lacks the feature drawIndirectCount, which vkCmdDrawIndirectCount needs";
  }
  SUBCASE("a flag of an extension") {
    auto* const pushed = setLayout(scene, {}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
    computePipeline(scene, "void main() {}", pushed).bind(scene.commandBuffer());
    lack = "lacks VK_KHR_push_descriptor";
  }
  SUBCASE("a format") {
    const Image depth = scene.depthImage("depth", {.format = VK_FORMAT_D24_UNORM_S8_UINT});
    scene.pass().clear(target).clear(depth).drawTriangle().store(target);
    lack = "lacks the format VK_FORMAT_D24_UNORM_S8_UINT, which depth needs";
  }
  SUBCASE("a use of a format") {
    const Image normals = scene.colorImage("normals", {.format = VK_FORMAT_R8G8B8A8_SNORM});
    scene.pass().clear(normals).drawTriangle().store(normals);
    lack = "lacks VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT for VK_FORMAT_R8G8B8A8_SNORM";
  }
  SUBCASE("a work group's size") {
    scene.dispatch({"layout(local_size_x = 32, local_size_y = 16) in; void main() {}"});
    lack = "has a maxComputeWorkGroupInvocations of 256, and pipeline";
  }
  SUBCASE("an offset") {
    scene.dispatch({kAccumulateShader, {storage(data, 256 + 64, 64)}, {1}});
    lack = "has a minStorageBufferOffsetAlignment of 256, and vkUpdateDescriptorSets needs 64 or less";
  }

  Elsewhere elsewhere(scene.capture());
  const std::string lacks = elsewhere.lacks();
  INFO(lacks);
  CHECK(lacks.starts_with(lack));
  CHECK(std::ranges::count(lacks, '\n') == 1);
  const Outcome outcome = elsewhere.replay();
  CHECK(outcome.status == 2);
  CHECK(outcome.errors.find(lack) != std::string::npos);
}

}  // namespace
}  // namespace vkscope::scenes
