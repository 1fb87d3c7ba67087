// The words by which users know the aspects of an image.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace vkscope::api {

inline constexpr std::array<std::pair<std::string_view, VkImageAspectFlags>, 6> kAspects = {{
    {"color", VK_IMAGE_ASPECT_COLOR_BIT},
    {"depth", VK_IMAGE_ASPECT_DEPTH_BIT},
    {"stencil", VK_IMAGE_ASPECT_STENCIL_BIT},
    {"plane0", VK_IMAGE_ASPECT_PLANE_0_BIT},
    {"plane1", VK_IMAGE_ASPECT_PLANE_1_BIT},
    {"plane2", VK_IMAGE_ASPECT_PLANE_2_BIT},
}};

// "color", or "depth, stencil".
inline std::string aspectNames(VkImageAspectFlags aspects) {
  std::string names;
  for (const auto& [name, bit] : kAspects)
    if (aspects & bit) names.append(names.empty() ? "" : ", ").append(name);
  return names;
}

}  // namespace vkscope::api
