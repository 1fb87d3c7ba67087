// Images of each shape, with texels that tell their place. The texture viewer's browser tests open this trace.
#include <bit>
#include <limits>

#include "tests/scenes/special_images.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("the gallery of images replays") {
  Scene scene;
  const Image cubes = flaggedImage(scene, "cubes", {.format = VK_FORMAT_R32_UINT, .mips = 2, .layers = 12},
                                   VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT);
  scene.upload(cubes, sequence(size_t{kSide} * kSide));
  scene.upload(cubes, sequence(size_t{kSide} * kSide / 4, 9000), {.mip = 1, .layer = 9});
  scene.upload(scene.image("volume", {.format = VK_FORMAT_R32_UINT, .extent = {4, 4, 4}}), sequence(64));
  scene.upload(scene.image("wide", {.extent = {4096, 8, 1}}), sequence(size_t{4096} * 8, kBlack));

  Words floats;
  for (uint32_t i = 0; i < kSide * kSide; ++i) floats.push_back(std::bit_cast<uint32_t>(static_cast<float>(i) / 4));
  floats[(2 * kSide) + 3] = std::bit_cast<uint32_t>(std::numeric_limits<float>::quiet_NaN());
  floats[(9 * kSide) + 5] = std::bit_cast<uint32_t>(-std::numeric_limits<float>::infinity());
  scene.upload(scene.image("floats", {.format = VK_FORMAT_R32_SFLOAT}), floats);

  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image depth = scene.depthImage("z", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT, .samples = VK_SAMPLE_COUNT_4_BIT});
  const VkSampleMask third = 4;
  scene.pass("main")
      .clear(samples, kBlue)
      .clearDepth(depth, 1, 7)
      .drawRect(kLeft, kRed, 0.25F)
      .draw({.rect = kTop,
             .color = kGreen,
             .adjust = [&](GraphicsState& state) { state.multisample.pSampleMask = &third; }})
      .store(samples)
      .store(depth);

  constexpr VkFormat kRgba = VK_FORMAT_R8G8B8A8_UNORM;
  const Image slices =
      flaggedImage(scene, "slices", {.format = kRgba, .extent = {kSide, kSide, 3}, .usage = samples.usage},
                   VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT);
  const Image middle = viewed(scene, slices, VK_IMAGE_VIEW_TYPE_2D, kRgba, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, 1});
  scene.clear(slices, kGreen);
  // Its red is transparent.
  scene.pass("slice").clear(middle, kBlue).drawRect(kLeft, kRed - kBlack).store(middle);
  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("volume") == sequence(64));
  CHECK(trace.words("floats") == floats);
  keepFor("VKSCOPE_TEST_GALLERY", trace);
}

}  // namespace
}  // namespace vkscope::scenes
