// Axis-aligned bounds, and the transforms of acceleration structures.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace vkscope::plugins::inspector::rays {

using Point = std::array<float, 3>;

inline Point transformed(const VkTransformMatrixKHR& transform, const Point& point) {
  Point moved{};
  for (size_t axis = 0; axis < moved.size(); ++axis) {
    const float* row = transform.matrix[axis];
    moved[axis] = (row[0] * point[0]) + (row[1] * point[1]) + (row[2] * point[2]) + row[3];
  }
  return moved;
}

struct Bounds {
  static constexpr float kFar = std::numeric_limits<float>::infinity();

  Point low{kFar, kFar, kFar};
  Point high{-kFar, -kFar, -kFar};

  bool empty() const { return low[0] > high[0]; }
  // A point that is not finite is left out.
  void add(const Point& point) {
    if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2])) return;
    for (size_t axis = 0; axis < point.size(); ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  void add(const Bounds& other) {
    add(other.low);
    add(other.high);
  }
  // Around its eight corners.
  Bounds under(const VkTransformMatrixKHR& transform) const {
    Bounds moved;
    for (unsigned corner = 0; corner < 8 && !empty(); ++corner)
      moved.add(transformed(
          transform, {(corner & 1 ? high : low)[0], (corner & 2 ? high : low)[1], (corner & 4 ? high : low)[2]}));
    return moved;
  }
  // Neighbours that only touch do not overlap, but flat things in one plane do.
  bool overlaps(const Bounds& other) const {
    for (size_t axis = 0; axis < low.size(); ++axis) {
      const float shared = std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]);
      if (shared < 0 || (shared == 0 && low[axis] < high[axis] && other.low[axis] < other.high[axis])) return false;
    }
    return true;
  }
};

}  // namespace vkscope::plugins::inspector::rays
