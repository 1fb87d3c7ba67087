#include "plugins/inspector/geometry/projection.h"

#include <algorithm>
#include <cmath>

#include "replay/model/command_state.h"

namespace vkscope::plugins::inspector {
namespace {

using protocol::GeometrySpace;

// Clip space does not tell the field of view. This is the tangent of half of 60 degrees.
constexpr double kSpread = 0.57735;
// A far plane is often so far away that the draw would be a dot.
constexpr double kFurthestShown = 1.25;

// In a perspective z = a w + b, which gives the w of both planes. With any other z, the frustum runs from the eye.
std::pair<double, double> depthsOf(const std::vector<Vector4>& positions, const Vector4& nearest,
                                   const Vector4& furthest, double leastDepth) {
  const double shown = kFurthestShown * std::max(std::abs(furthest[3]), std::abs(nearest[3]));
  const double a = (furthest[2] - nearest[2]) / (furthest[3] - nearest[3]);
  const double b = nearest[2] - (a * nearest[3]);
  const bool fits = std::isfinite(a) && std::ranges::all_of(positions, [&](const Vector4& each) {
                      return !isFinite(each) || std::abs((a * each[3]) + b - each[2]) <= 1e-4 * shown;
                    });
  const auto planeAt = [&](double depth) { return b / (depth - a) > 0 ? b / (depth - a) : double{INFINITY}; };
  const double first = std::min(planeAt(leastDepth), planeAt(1));
  if (!fits || std::isinf(first)) return {0, shown};
  return {first, std::min(std::max(planeAt(leastDepth), planeAt(1)), std::max(shown, 2 * first))};
}

}  // namespace

Projection::Projection(const model::Model& model, const DrawGeometry& geometry) {
  if (!geometry.outputs) return;
  const model::FixedState state = model::commandStateAt(model, geometry.draw).fixed;
  const VkViewport viewport = state.viewports.empty() ? VkViewport{} : state.viewports[0];
  const double aspect = std::abs(double{viewport.width} / viewport.height);
  const bool reversed =
      state.depthCompare == VK_COMPARE_OP_GREATER || state.depthCompare == VK_COMPARE_OP_GREATER_OR_EQUAL;
  scale_ = {std::isnormal(aspect) ? aspect : 1, viewport.height < 0 ? 1.0 : -1.0, reversed ? 1.0 : -1.0};

  const Vector4* nearest = nullptr;
  const Vector4* furthest = nullptr;
  for (const Vector4& each : geometry.positions) {
    if (!isFinite(each)) continue;
    if (!nearest || each[3] < (*nearest)[3]) nearest = &each;
    if (!furthest || each[3] > (*furthest)[3]) furthest = &each;
  }
  const double leastDepth = state.negativeOneToOne ? -1 : 0;
  std::pair depths = reversed ? std::pair(1.0, leastDepth) : std::pair(leastDepth, 1.0);
  space = GeometrySpace::Device;
  if (nearest && furthest && ((*nearest)[3] <= 0 || (*furthest)[3] > (*nearest)[3] * (1 + 1e-6))) {
    space = GeometrySpace::Eye;
    depths = depthsOf(geometry.positions, *nearest, *furthest, leastDepth);
  }
  for (uint32_t corner = 0; corner < 8; ++corner) {
    const double depth = corner & 4U ? depths.second : depths.first;
    const double w = space == GeometrySpace::Eye ? depth : 1;
    for (const double each : place({corner & 1U ? w : -w, (corner & 2U ? w : -w) * scale_[1], depth, w}))
      frustum.push_back(each);
  }
}

std::array<double, 3> Projection::place(const Vector4& position) const {
  const auto [x, y, z, w] = position;
  if (!isFinite(position)) return {NAN, NAN, NAN};
  if (space == GeometrySpace::Model) return {x, y, z};
  if (space == GeometrySpace::Eye) return {x * scale_[0] * kSpread, y * scale_[1] * kSpread, -w};
  return {x * scale_[0] / w, y * scale_[1] / w, z * scale_[2] / w};
}

}  // namespace vkscope::plugins::inspector
