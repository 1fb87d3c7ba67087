// What the backend asks of two workers, to compare a trace that has edited shaders with the one that has not.
#pragma once

#include "replay/engine/texel_tasks.h"

namespace vkscope::engine {

// The numbers of a rectangle, as image::Values has them. It is run with the other tasks on texels.
struct ValuesTask {
  static constexpr const char* kName = "texels/values";
  using Result = std::vector<double>;

  Slice slice;
  VkRect2D area{};
};

// Replays all of the trace, and gives the device's time for it if there are timestamps. It is run by the prover's file.
struct WholeRunTask {
  static constexpr const char* kName = "replay/whole";
  using Result = std::optional<double>;
};

// What a shader needs that a replay does not have, such as "shaderFloat64". A replay enables little more than the
// program did. It is run by the file that knows shaders' needs.
struct ShaderLacksTask {
  static constexpr const char* kName = "shader/lacks";
  using Result = std::vector<std::string>;

  std::vector<uint32_t> code;
  VkShaderStageFlagBits stage{};
  std::string entryPoint;
  VKSCOPE_FIELDS(code, stage, entryPoint)
};

}  // namespace vkscope::engine
