// Which version, extension, feature or property gives each part of Vulkan and SPIR-V, from vk.xml.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::engine {

// An ability is one of those four, by name: "VK_VERSION_1_3", "VK_EXT_mesh_shader", "geometryShader" or
// "property:shaderDenormPreserveFloat32". The tables part the names in a list by spaces.
inline constexpr std::string_view kVersionPrefix = "VK_VERSION_";
inline constexpr std::string_view kPropertyPrefix = "property:";

struct Origin {
  const char* name;
  const char* givers;
};

struct CapabilityOrigin {
  uint32_t capability;
  const char* givers;
};

struct Promotion {
  const char* extension;
  const char* successor;  // A version, or another extension.
};

extern const std::span<const Origin> kOrigins;  // Sorted by name.
extern const std::span<const CapabilityOrigin> kCapabilityOrigins;
extern const std::span<const Promotion> kPromotions;
// Those that gather a whole version's come first.
extern const char* const kFeatureStructures;
extern const char* const kPropertyStructures;

std::vector<std::string> namesIn(std::string_view list);

// The abilities of which any one gives this command, structure, enumerant or SPIR-V extension. None for what every
// device has.
std::vector<std::string> giversOf(std::string_view name);

}  // namespace vkscope::engine
