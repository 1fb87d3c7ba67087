// What the block probe counts of each stage, for the tests of unusual stages and pipelines.
#pragma once

#include <algorithm>

#include "protocol/parts/shader_cost.h"
#include "tests/scenes/trace.h"

namespace vkscope::scenes {

// "vertex 3", in the order in which stages run; "vertex 0" for one that could not be counted.
inline Strings invocationsAt(Trace& trace, const std::optional<std::string>& node) {
  std::vector<protocol::ShaderCost> shaders = trace.call<protocol::GetLineCosts>({.node = node, .limit = 0}).shaders;
  std::ranges::sort(shaders, {}, &protocol::ShaderCost::path);
  Strings counts;
  for (const protocol::ShaderCost& each : shaders)
    counts.push_back(text("{} {}", each.stage, each.invocations.value_or(0)));
  return counts;
}

}  // namespace vkscope::scenes
