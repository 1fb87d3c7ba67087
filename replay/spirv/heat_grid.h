// What a heat map counts, and how pixels, invocations or workgroups are laid out as its cells.
#pragma once

#include <array>
#include <cstdint>

namespace vkscope::spirv {

enum class HeatMetric : uint8_t { Clock, Weight, Instructions, Divergence, Invocations, LastAction };

// A cell is a box of units. The layers of cells follow one another, each in rows.
struct HeatGrid {
  enum class Unit : uint8_t { Pixel, Invocation, Workgroup };
  using Size = std::array<uint32_t, 3>;

  static constexpr uint32_t kLongestSide = 4096;  // Of a grid of pixels.
  static constexpr uint32_t kMostPixels = 1U << 23U;
  static constexpr uint32_t kMostOfDispatch = 1U << 22U;

  // The finest grid within those bounds that covers so many units.
  static HeatGrid over(Unit unit, Size extent);

  Unit unit = Unit::Pixel;
  Size cells{0, 0, 0};
  Size step{1, 1, 1};  // The units in a cell.

  uint32_t count() const { return cells[0] * cells[1] * cells[2]; }
  bool isCoarse() const { return step != Size{1, 1, 1}; }
};

// As the log holds it.
struct HeatCell {
  uint64_t amount;  // Of the metric. For divergence, instructions times the lanes that were idle.
  uint64_t base;    // For divergence, instructions times all lanes; else invocations.
};

}  // namespace vkscope::spirv
