// The memory layout of every image format, from vk.xml.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>

namespace vkscope::api {

enum class Numeric : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Ufloat, Sfloat, Srgb, Other };

struct Component {
  char name;     // R, G, B, A, D or S.
  uint8_t bits;  // Zero in a compressed format.
  Numeric numeric;
};

struct Plane {
  uint8_t widthDivisor;
  uint8_t heightDivisor;
  VkFormat format;
};

struct Format {
  VkFormat format;
  const char* name;  // "VK_FORMAT_R8G8B8A8_UNORM"
  uint8_t blockBytes;
  VkExtent3D blockExtent;
  uint8_t packedBits;  // The size of the word that the components are packed in, or zero.
  bool compressed;
  // In the order of the format's name: by rising address, or from the highest bits down in a packed format. Unused
  // bits (the X of X8_D24 and R10X6) and shared exponents are not listed.
  std::span<const Component> components;
  std::span<const Plane> planes;  // Empty unless the format is multi-planar.
};

extern const std::span<const Format> kAllFormats;

// Null for a format that this build's headers lack.
const Format* findFormat(VkFormat format);

// All the aspects that can be copied one at a time: colour, or depth and stencil, or the planes.
VkImageAspectFlags aspectsOf(VkFormat format);

// The format of one aspect's texels as a copy to a buffer packs them: D24_UNORM_S8_UINT gives X8_D24_UNORM_PACK32 for
// depth and S8_UINT for stencil. Fails for a format that this build lacks.
const Format& formatOfAspect(VkFormat format, VkImageAspectFlags aspect);

// The size of tightly packed texels.
uint64_t packedSize(const Format& format, VkExtent3D extent);

}  // namespace vkscope::api
