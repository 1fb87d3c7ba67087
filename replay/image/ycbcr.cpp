// The arithmetic is that of "Sampler Y'CbCr Conversion" in the Vulkan specification.
#include "replay/image/ycbcr.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "replay/image/values.h"

namespace vkscope::image {
namespace {

// Red, green and blue, which are Cr, Y' and Cb until they are converted.
using Triple = std::array<double, 3>;

double swizzled(const Triple& texel, VkComponentSwizzle swizzle, size_t own) {
  switch (swizzle) {
    case VK_COMPONENT_SWIZZLE_ZERO: return 0;
    case VK_COMPONENT_SWIZZLE_ONE:
    case VK_COMPONENT_SWIZZLE_A: return 1;
    case VK_COMPONENT_SWIZZLE_R: return texel[0];
    case VK_COMPONENT_SWIZZLE_G: return texel[1];
    case VK_COMPONENT_SWIZZLE_B: return texel[2];
    default: return texel.at(own);
  }
}

// The shares of red and of blue in luma.
std::pair<double, double> weightsOf(VkSamplerYcbcrModelConversion model) {
  if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601) return {0.299, 0.114};
  if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020) return {0.2627, 0.0593};
  return {0.2126, 0.0722};
}

Triple convert(const Triple& stored, const Ycbcr& conversion, unsigned bits) {
  const VkComponentMapping& from = conversion.components;
  const Triple texel{swizzled(stored, from.r, 0), swizzled(stored, from.g, 1), swizzled(stored, from.b, 2)};
  if (conversion.model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY) return texel;

  const double largest = (1U << bits) - 1;
  const double unit = 1U << (bits - 8);
  const bool narrow = conversion.range == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  const auto chroma = [&](double value) { return (value * largest - 128 * unit) / (narrow ? 224 * unit : largest); };
  const double luma = narrow ? (texel[1] * largest - 16 * unit) / (219 * unit) : texel[1];
  const auto [ofRed, ofBlue] = weightsOf(conversion.model);
  const double red = luma + 2 * (1 - ofRed) * chroma(texel[0]);
  const double blue = luma + 2 * (1 - ofBlue) * chroma(texel[2]);
  return {red, (luma - ofRed * red - ofBlue * blue) / (1 - ofRed - ofBlue), blue};
}

}  // namespace

bool holdsYcbcr(const api::Format& format) {
  return !format.planes.empty() || std::ranges::count(format.components, 'G', &api::Component::name) == 2;
}

std::vector<VkImageSubresource> planesOf(VkFormat format, const VkImageSubresource& one) {
  std::vector<VkImageSubresource> planes;
  for (VkImageAspectFlags left = api::aspectsOf(format); left; left &= left - 1)
    planes.push_back({left & -left, one.mipLevel, one.arrayLayer});
  return planes;
}

VkExtent2D chromaCellOf(const api::Format& format) {
  if (format.planes.empty()) return {format.blockExtent.width, 1};
  return {format.planes.back().widthDivisor, format.planes.back().heightDivisor};
}

Bytes toRgb(const api::Format& format, const Ycbcr& conversion, VkExtent2D extent, std::span<const Bytes> planes,
            VkRect2D area) {
  std::vector<Values> all;
  if (format.planes.empty()) all.push_back(valuesOf(format.format, extent, planes.front()));
  for (const api::Plane& plane : format.planes)
    all.push_back(valuesOf(plane.format, {extent.width / plane.widthDivisor, extent.height / plane.heightDivisor},
                           planes[all.size()]));
  const VkExtent2D cell = chromaCellOf(format);
  const auto storedAt = [&](uint32_t x, uint32_t y) -> Triple {
    const std::span<const double> first = all.front().at(x, y);
    if (all.size() == 1) return {first[0], first[1], first[2]};
    // An image of an odd size, which Vulkan forbids, lacks its last chroma.
    const uint32_t column = std::min(x / cell.width, all[1].width - 1);
    const uint32_t row = std::min(y / cell.height, all[1].height - 1);
    return {all.back().at(column, row).back(), first[0], all[1].at(column, row).front()};
  };

  Bytes rgb;
  rgb.reserve(size_t{area.extent.width} * area.extent.height * sizeof(uint16_t) * 3);
  for (uint32_t y = 0; y < area.extent.height; ++y) {
    for (uint32_t x = 0; x < area.extent.width; ++x) {
      const Triple stored = storedAt(area.offset.x + x, area.offset.y + y);
      for (const double value : convert(stored, conversion, format.components.front().bits)) {
        const auto word = uint16_t(std::lround(std::clamp(value, 0.0, 1.0) * UINT16_MAX));
        rgb.push_back(uint8_t(word));
        rgb.push_back(uint8_t(word >> 8));
      }
    }
  }
  return rgb;
}

}  // namespace vkscope::image
