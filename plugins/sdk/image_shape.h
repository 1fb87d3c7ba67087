// An image's size and format in a few words.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <string_view>

#include "replay/api/types.h"
#include "replay/base/text.h"

namespace vkscope::plugins {

// "256×256 R8G8B8A8_UNORM, 9 mips". It leaves out what the image has only one of.
inline std::string describeImageShape(const VkImageCreateInfo& image) {
  constexpr std::string_view kPrefix = "VK_FORMAT_";
  std::string words = text("{}×{}", image.extent.width, image.extent.height);
  if (image.extent.depth > 1) words += text("×{}", image.extent.depth);
  const std::string format = api::valueName("VkFormat", image.format);
  words += " " + format.substr(format.starts_with(kPrefix) ? kPrefix.size() : 0);
  if (image.mipLevels > 1) words += text(", {} mips", image.mipLevels);
  if (image.arrayLayers > 1) words += text(", {} layers", image.arrayLayers);
  if (image.samples > 1) words += text(", {} samples", uint32_t{image.samples});
  return words;
}

}  // namespace vkscope::plugins
