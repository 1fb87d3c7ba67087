#include "plugins/insights/performance/spill_statistics.h"

#include <algorithm>

#include "plugins/sdk/terms.h"

namespace vkscope::plugins::insights {

SpillFigure readSpillStatistic(std::string_view name, double value) {
  using Kind = SpillFigure::Kind;
  const std::string words = fold(name);
  const auto has = [&](std::string_view word) { return words.find(word) != std::string::npos; };
  const auto amount = static_cast<uint64_t>(std::clamp(value, 0.0, 0x1p62));

  // RADV's "Spilled VGPRs", ANV's "Spill Count", and the like. Scalar registers spill to vector ones, at little cost.
  if (has("spill")) return has("sgpr") || has("to reg") ? SpillFigure{} : SpillFigure{Kind::Spills, amount};
  // NVIDIA's driver sets a high bit in this for every shader.
  if (words == "local memory size") return {Kind::PrivateMemory, amount & UINT32_MAX};
  // AMD's driver, Turnip and Qualcomm's.
  if (words == "scratchmemusageinbytes" || words == "stp count" || words.starts_with("scratch memory usage"))
    return {Kind::PrivateMemory, amount};
  return {};
}

}  // namespace vkscope::plugins::insights
