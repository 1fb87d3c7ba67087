// What the backend asks of two workers, to compare two traces, or one with its shaders edited and unedited.
#pragma once

#include "replay/engine/texel_tasks.h"
#include "replay/state/ranges.h"

namespace vkscope::engine {

// The numbers of a rectangle, as image::Values has them. It is run with the other tasks on texels.
struct ValuesTask {
  static constexpr const char* kName = "texels/values";
  using Result = std::vector<double>;

  Slice slice;
  VkRect2D area{};
};

// Some bytes of a buffer, or a subresource with all its samples, just after a node and so before its children. The
// asker has checked that the work uses the resource, and that it is alive there.
struct Part {
  api::Id resource = 0;
  VkImageSubresource subresource{};
  state::Range bytes{};
  model::NodeIndex after = model::kRoot;
};

// Nothing for an image that is in no layout, or that the device cannot read.
struct PartTask {
  static constexpr const char* kName = "part/bytes";
  using Result = std::optional<Bytes>;

  Part part;
  bool afresh = false;  // From a new replay, in which memory that nothing has written holds the pattern.
  uint32_t undefinedPattern = 0;
};

// A hash of each of those, which costs least when they are in the trace's order.
struct DigestsTask {
  static constexpr const char* kName = "part/digests";
  using Result = std::vector<std::optional<uint64_t>>;

  std::vector<Part> parts;
  bool atBatchEnds = false;  // Each as the batch of its node leaves it, which takes one replay however they depend.
  VKSCOPE_FIELDS(parts, atBatchEnds)
};

// Replays all of the trace. If there are timestamps, it gives the device's time for each of the passes and then for
// the whole. It is run by the prover's file.
struct WholeRunTask {
  static constexpr const char* kName = "replay/whole";
  using Result = std::vector<double>;

  std::vector<model::NodeIndex> passes;  // In order.
  VKSCOPE_FIELDS(passes)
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
