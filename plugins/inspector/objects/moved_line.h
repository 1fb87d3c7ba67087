// Follows a line through an edit of its text.
#pragma once

#include <cstdint>
#include <string_view>

namespace vkscope::plugins::inspector {

// Lines count from 1. Inside the part that changed it is the nearest line with the same text, else the same place.
// A line that `before` does not have keeps its number.
uint32_t movedLine(std::string_view before, std::string_view after, uint32_t line);

}  // namespace vkscope::plugins::inspector
