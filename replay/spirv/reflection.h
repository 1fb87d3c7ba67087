// Finds which descriptors a SPIR-V module can read and write.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace vkscope::spirv {

struct BindingUse {
  uint32_t set = 0;
  uint32_t binding = 0;
  // Some code may write through it. Whether the descriptor's type allows that is for the caller to say.
  bool writable = false;
  bool readable = true;  // Some code may read through it.

  auto operator<=>(const BindingUse&) const = default;
};

struct Reflection {
  std::vector<BindingUse> bindings;  // Sorted. Those that no function names are left out.
  // It follows the address of a buffer, writes through one, or makes an acceleration structure of one.
  bool usesDeviceAddresses = false;
  bool writesDeviceAddresses = false;
  bool usesStructureAddresses = false;
};

// Over all the module's entry points. It may list too much, never too little. Nothing for code that is malformed.
std::optional<Reflection> reflect(std::span<const uint32_t> code);

}  // namespace vkscope::spirv
