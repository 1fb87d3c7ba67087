// Every scene relies on the validation layer to check it and the capture layer, so it must really be listening.
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("a scene that misuses Vulkan fails its test" * doctest::expected_failures(1) * doctest::no_output()) {
  Scene scene;
  scene.fill(scene.buffer("filled from an odd offset"), 1, 3, 4);
}

TEST_CASE("a scene that lacks a barrier fails its test" * doctest::expected_failures(1) * doctest::no_output()) {
  Scene scene;
  const Buffer buffer = scene.buffer("written twice");
  vkCmdFillBuffer(scene.fill(buffer, 1).commandBuffer(), buffer.handle, 0, buffer.size, 2);
}

}  // namespace
}  // namespace vkscope::scenes
