// What the shaders of a pipeline or a shader object can touch.
#pragma once

#include <unordered_map>

#include "replay/spirv/reflection.h"
#include "replay/state/objects.h"

namespace vkscope::state {

struct ShaderUse : spirv::Reflection {
  // Some code could not be read (a binary, a module identifier), so any binding may be read and written.
  bool unknown = false;
};

// Reflects on each object once.
class ShaderUses {
 public:
  const ShaderUse& of(const Objects& objects, Id pipelineOrShader);

 private:
  std::unordered_map<Id, ShaderUse> uses_;
};

}  // namespace vkscope::state
