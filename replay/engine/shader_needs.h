// What a shader's SPIR-V needs of a device.
#pragma once

#include "replay/engine/needs.h"

namespace vkscope::engine {

struct ShaderStage {
  std::span<const uint32_t> code;
  VkShaderStageFlagBits stage;
  std::string_view entryPoint;
  const VkSpecializationInfo* specialization;
};

void addShaderNeeds(Needs& needs, const ShaderStage& shader);

}  // namespace vkscope::engine
