// The images and samplers that a frame's passes share.
#pragma once

#include <array>

#include "gpu/commands.h"

namespace demo {

inline constexpr uint32_t kBloomLevels = 5;

struct Targets {
  gpu::Image noise;
  gpu::Image colourGrading;
  gpu::Image shadowMap;
  gpu::Image reflection, reflectionDepth;
  gpu::Image albedo, normals, glow, objectIds, depth;
  gpu::Image occlusion, lightShafts;
  gpu::Image hdr;
  std::array<gpu::Image, kBloomLevels> bloom;  // Each is half the size of the one before.
  gpu::Image toneMapped;
  gpu::Image finalImage;
  VkSampler nearest = VK_NULL_HANDLE;
  VkSampler linear = VK_NULL_HANDLE;
  VkSampler tiling = VK_NULL_HANDLE;
  VkSampler shadow = VK_NULL_HANDLE;
};

// Records the noise texture's upload.
Targets createTargets(gpu::Device& device, gpu::Commands& upload, VkExtent2D size);

// What the passes are built from. It and all that it refers to outlive them.
struct Setup {
  gpu::Device& device;
  gpu::DescriptorPool& pool;
  gpu::Commands& upload;  // Being recorded; submitted before the first frame.
  Targets& targets;
  VkDescriptorSetLayout frameLayout;  // Set 0 of every shader that includes frame.glsl.
};

}  // namespace demo
