#include "demo/targets.h"

#include "demo/mesh.h"

namespace demo {

Targets createTargets(gpu::Device& device, gpu::Commands& upload, VkExtent2D size) {
  // Every device has these colour formats, for the uses that they are put to here.
  constexpr VkFormat kBytes = VK_FORMAT_R8G8B8A8_UNORM;
  constexpr VkFormat kHalves = VK_FORMAT_R16G16B16A16_SFLOAT;
  constexpr VkImageUsageFlags kSampled = VK_IMAGE_USAGE_SAMPLED_BIT;
  constexpr VkImageUsageFlags kColour = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  constexpr VkImageUsageFlags kDepth = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  constexpr uint32_t kNoiseSize = 512;
  const VkFormat depth =
      device.chooseFormat({VK_FORMAT_D32_SFLOAT, VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D16_UNORM},
                          VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT);
  const auto shrunk = [&](uint32_t by) {
    return VkExtent2D{gpu::groupsFor(size.width, by), gpu::groupsFor(size.height, by)};
  };
  const auto image = [&](const std::string& name, VkFormat format, VkExtent2D extent, VkImageUsageFlags usage) {
    return gpu::createImage(device, name, format, extent, usage);
  };

  const std::vector<uint8_t> noise = buildNoise(kNoiseSize);
  constexpr VkSamplerAddressMode kClamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  Targets targets{
      // Inefficiency: it is uncompressed, and is minified with no mip levels.
      .noise = upload.upload("Noise", std::as_bytes(std::span(noise)), kBytes, {kNoiseSize, kNoiseSize}),
      // Inefficiency: nothing uses it.
      .colourGrading = image("Colour grading table", kHalves, {1024, 32}, kSampled | VK_IMAGE_USAGE_TRANSFER_DST_BIT),
      .shadowMap = image("Shadow map", VK_FORMAT_D16_UNORM, {2048, 1024}, kDepth | kSampled),
      .reflection = image("Reflection", kHalves, size, kColour | kSampled | VK_IMAGE_USAGE_TRANSFER_DST_BIT),
      .reflectionDepth = image("Reflection depth", depth, size, kDepth),
      .albedo = image("Albedo and metallic", VK_FORMAT_R8G8B8A8_SRGB, size, kColour | kSampled),
      .normals = image("Normals and roughness", kHalves, size, kColour | kSampled),
      .glow = image("Glow and water", kHalves, size, kColour | kSampled),
      .objectIds = image("Object ids", VK_FORMAT_R32_UINT, size, kColour),
      .depth = image("Depth", depth, size, kDepth | kSampled),
      .occlusion = image("Ambient occlusion", VK_FORMAT_R8_UNORM, shrunk(2), kColour | kSampled),
      .lightShafts = image("Light shafts", kHalves, shrunk(2), VK_IMAGE_USAGE_STORAGE_BIT | kSampled),
      // Inefficiency: its storage usage is never used.
      .hdr = image("HDR colour", kHalves, size, kColour | kSampled | VK_IMAGE_USAGE_STORAGE_BIT),
      .toneMapped = image("Tone-mapped colour", kBytes, size, kColour | kSampled),
      .finalImage = image("Final image", kBytes, size, kColour | VK_IMAGE_USAGE_TRANSFER_SRC_BIT),
      .nearest = gpu::createSampler(device, "Nearest sampler", VK_FILTER_NEAREST, kClamp),
      .linear = gpu::createSampler(device, "Linear sampler", VK_FILTER_LINEAR, kClamp),
      .tiling = gpu::createSampler(device, "Tiling sampler", VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT),
      .shadow = gpu::createSampler(device, "Shadow sampler", VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                   VK_COMPARE_OP_GREATER_OR_EQUAL)};
  for (uint32_t level = 0; level < kBloomLevels; ++level) {
    const uint32_t by = 2U << level;
    targets.bloom.at(level) = image("Bloom 1:" + std::to_string(by), kHalves, shrunk(by), kColour | kSampled);
  }
  upload.prepare(targets.noise, gpu::kFragmentSample);
  return targets;
}

}  // namespace demo
