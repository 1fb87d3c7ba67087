// The size of a compute, task or mesh shader's workgroups.
#pragma once

#include <array>

#include "replay/spirv/interface.h"

namespace vkscope::spirv {

// An axis that cannot be worked out is zero.
std::array<uint32_t, 3> workgroupSizeOf(std::span<const uint32_t> code, SpvExecutionModel model,
                                        std::string_view entryPoint, const Specialisation& specialisation);

}  // namespace vkscope::spirv
