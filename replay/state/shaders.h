// What the shaders of a pipeline or a shader object can touch.
#pragma once

#include <unordered_map>

#include "replay/spirv/reflection.h"
#include "replay/state/objects.h"

namespace vkscope::state {

struct StagedBinding : spirv::BindingUse {
  VkPipelineStageFlags2 stages = 0;
};

struct ShaderUse : spirv::Reflection {
  // Some code could not be read (a binary, a module identifier), so any binding may be read and written.
  bool unknown = false;
  // The rest is empty for a shader module, which has no stage of its own.
  std::vector<StagedBinding> staged;
  VkPipelineStageFlags2 stages = 0;
  VkPipelineStageFlags2 addressStages = 0;  // Those that follow device addresses.
  // The vertex buffer bindings that feed an attribute, where the pipeline fixes them.
  std::optional<std::vector<uint32_t>> vertexBindings;
};

// Reflects on each object once.
class ShaderUses {
 public:
  const ShaderUse& of(const Objects& objects, Id pipelineOrShader);

 private:
  std::unordered_map<Id, ShaderUse> uses_;
};

}  // namespace vkscope::state
