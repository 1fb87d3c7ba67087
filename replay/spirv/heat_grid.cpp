#include "replay/spirv/heat_grid.h"

#include <algorithm>

namespace vkscope::spirv {

HeatGrid HeatGrid::over(Unit unit, Size extent) {
  HeatGrid grid{unit, extent};
  const auto halve = [&](size_t axis) {
    grid.step[axis] *= 2;
    grid.cells[axis] = (grid.cells[axis] / 2) + (grid.cells[axis] % 2);
  };
  const auto count = [&] { return double(grid.cells[0]) * grid.cells[1] * grid.cells[2]; };
  if (unit == Unit::Pixel) {
    while (count() > kMostPixels || std::ranges::max(grid.cells) > kLongestSide) {
      halve(0);
      halve(1);
    }
  } else {
    while (count() > kMostOfDispatch) halve(std::ranges::max_element(grid.cells) - grid.cells.begin());
  }
  return grid;
}

}  // namespace vkscope::spirv
