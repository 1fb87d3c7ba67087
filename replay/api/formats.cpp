#include "replay/api/formats.h"

#include <algorithm>
#include <bit>

#include "replay/base/error.h"

namespace vkscope::api {
namespace {

const Format& knownFormat(VkFormat format) {
  const Format* found = findFormat(format);
  if (!found) fail(ErrorCode::Unsupported, "this build does not know image format {}", static_cast<int>(format));
  return *found;
}

}  // namespace

const Format* findFormat(VkFormat format) {
  // Core formats come first, in order from 1.
  const size_t place = static_cast<size_t>(format) - 1;
  if (place < kAllFormats.size() && kAllFormats[place].format == format) return &kAllFormats[place];
  const auto found = std::ranges::find(kAllFormats, format, &Format::format);
  return found == kAllFormats.end() ? nullptr : &*found;
}

VkImageAspectFlags aspectsOf(VkFormat format) {
  const Format* found = findFormat(format);
  if (!found) return VK_IMAGE_ASPECT_COLOR_BIT;
  VkImageAspectFlags aspects = 0;
  for (size_t plane = 0; plane < found->planes.size(); ++plane) aspects |= VK_IMAGE_ASPECT_PLANE_0_BIT << plane;
  for (const Component& component : found->components) {
    if (component.name == 'D') aspects |= VK_IMAGE_ASPECT_DEPTH_BIT;
    if (component.name == 'S') aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
  }
  return aspects ? aspects : VkImageAspectFlags{VK_IMAGE_ASPECT_COLOR_BIT};
}

const Format& formatOfAspect(VkFormat format, VkImageAspectFlags aspect) {
  const Format& whole = knownFormat(format);
  if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT) return knownFormat(VK_FORMAT_S8_UINT);
  if (format == VK_FORMAT_D16_UNORM_S8_UINT) return knownFormat(VK_FORMAT_D16_UNORM);
  if (format == VK_FORMAT_D24_UNORM_S8_UINT) return knownFormat(VK_FORMAT_X8_D24_UNORM_PACK32);
  if (format == VK_FORMAT_D32_SFLOAT_S8_UINT) return knownFormat(VK_FORMAT_D32_SFLOAT);
  const size_t plane = std::countr_zero(aspect / VK_IMAGE_ASPECT_PLANE_0_BIT);
  return plane < whole.planes.size() ? knownFormat(whole.planes[plane].format) : whole;
}

uint64_t packedSize(const Format& format, VkExtent3D extent) {
  const auto blocks = [](uint64_t texels, uint64_t each) { return (texels + each - 1) / each; };
  return blocks(extent.width, format.blockExtent.width) * blocks(extent.height, format.blockExtent.height) *
         blocks(extent.depth, format.blockExtent.depth) * format.blockBytes;
}

}  // namespace vkscope::api
