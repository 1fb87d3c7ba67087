// The interface of a pipeline's or shader object's stage, as the program specialised it.
#pragma once

#include "replay/model/shader_stages.h"
#include "replay/spirv/interface.h"

namespace vkscope::model {

spirv::Specialisation specialisationOf(const ShaderStage& stage);

// Nothing when the trace lacks the stage's code, or that is malformed. It parses the module, so keep the result.
std::optional<spirv::Interface> interfaceOf(const ShaderStage& stage);

}  // namespace vkscope::model
