// Images of each shape, with texels that tell their place. The texture viewer's browser tests open this trace.
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <limits>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

Image cubeOf(Scene& scene) {
  ImageSpec spec{.format = VK_FORMAT_R32_UINT, .mips = 2, .layers = 12};
  VkImage handle = scene.create(vkCreateImage, vkDestroyImage,
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = spec.format,
                                 .extent = spec.extent,
                                 .mipLevels = spec.mips,
                                 .arrayLayers = spec.layers,
                                 .samples = spec.samples,
                                 .usage = spec.usage});
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(scene.device(), handle, &needs);
  spec.place.memory = scene.allocate(needs.size, MemoryKind::Coherent, needs.memoryTypeBits);
  require(vkBindImageMemory(scene.device(), handle, spec.place.memory, 0), "vkBindImageMemory");
  return scene.adopt("cubes", handle, spec);
}

TEST_CASE("the gallery of images replays") {
  Scene scene;
  const Image cubes = cubeOf(scene);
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
      .draw({.rect = kTop, .color = kGreen, .adjust = [&](GraphicsState& state) { state.multisample.pSampleMask = &third; }})
      .store(samples)
      .store(depth);
  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("volume") == sequence(64));
  CHECK(trace.words("floats") == floats);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable meanwhile.
  if (const char* copy = std::getenv("VKSCOPE_TEST_GALLERY")) std::filesystem::copy_file(trace.path(), copy);
}

}  // namespace
}  // namespace vkscope::scenes
