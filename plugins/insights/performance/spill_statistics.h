// What the statistics that drivers give of compiled shaders say of spilled registers. No specification names them.
#pragma once

#include <cstdint>
#include <string_view>

namespace vkscope::plugins::insights {

struct SpillFigure {
  enum class Kind : uint8_t {
    None,
    Spills,
    PrivateMemory,  // It holds spills, but also indexed arrays and call stacks.
  };

  Kind kind = Kind::None;
  uint64_t amount = 0;  // In the driver's own unit; 1 for true.
};

SpillFigure readSpillStatistic(std::string_view name, double value);

}  // namespace vkscope::plugins::insights
