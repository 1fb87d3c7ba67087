// Turns the planes, or the 4:2:2 blocks, of a video format into red, green and blue.
#pragma once

#include "replay/api/formats.h"
#include "replay/base/bytes.h"

namespace vkscope::image {

// What matters of a VkSamplerYcbcrConversionCreateInfo.
struct Ycbcr {
  VkSamplerYcbcrModelConversion model = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709;
  VkSamplerYcbcrRange range = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  VkComponentMapping components{};
};

inline constexpr VkFormat kRgbFormat = VK_FORMAT_R16G16B16_UNORM;

// It is the whole image's format.
bool holdsYcbcr(const api::Format& format);
// Every aspect at the mip and layer of this one.
std::vector<VkImageSubresource> planesOf(VkFormat format, const VkImageSubresource& one);
// The pixels that share one sample of chroma.
VkExtent2D chromaCellOf(const api::Format& format);

// Gives an area of an image of that extent as tightly packed texels of kRgbFormat, clamped and still gamma-encoded.
// `planes` has the texels of each aspect. A pixel takes the chroma of its cell, unfiltered.
Bytes toRgb(const api::Format& format, const Ycbcr& conversion, VkExtent2D extent, std::span<const Bytes> planes,
            VkRect2D area);

}  // namespace vkscope::image
