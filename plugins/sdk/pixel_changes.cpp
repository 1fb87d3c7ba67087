#include "plugins/sdk/pixel_changes.h"

#include <algorithm>
#include <cmath>

#include "plugins/sdk/pictures.h"
#include "replay/base/error.h"

namespace vkscope::plugins {
namespace {

// From dark red through yellow to white. Even the least change shows.
void shade(float change, double largest, std::span<uint8_t> rgba) {
  const double heat = change > 0 ? 0.4 + (2.6 * std::min(change / largest, 1.0)) : 0;
  for (int i = 0; i < 3; ++i) rgba[i] = uint8_t(std::lround(255 * std::clamp(heat - i, 0.0, 1.0)));
  rgba[3] = UINT8_MAX;
}

}  // namespace

bool areAlike(double a, double b, double tolerance) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return true;
  return std::isfinite(a - b) && std::abs(a - b) <= tolerance * std::max({1.0, std::abs(a), std::abs(b)});
}

void PixelChanges::add(std::span<const double> before, std::span<const double> after, double tolerance) {
  double own = 0;
  bool isFinite = true;
  for (size_t i = 0; i < before.size(); ++i) {
    if (areAlike(before[i], after[i], tolerance)) continue;
    const double change = std::abs(after[i] - before[i]);
    isFinite &= std::isfinite(change);
    if (std::isfinite(change)) own = std::max(own, change);
  }
  const size_t place = changes.size();
  changes.push_back(isFinite ? float(std::min(own, 1e38)) : INFINITY);
  if (own == 0 && isFinite) return;
  notFinite += isFinite ? 0 : 1;
  const bool isLargest = own > largest.value_or(0);
  if (isLargest) largest = own;
  if (!differing++ || isLargest) pixel = {uint32_t(place % width), uint32_t(place / width)};
}

protocol::EditPicture PixelChanges::paint(const std::optional<std::vector<uint32_t>>& corner, uint32_t mostWidth,
                                          uint32_t mostHeight, std::string_view name) const {
  const auto height = uint32_t(changes.size() / width);
  const std::vector<uint32_t> from = corner.value_or(std::vector<uint32_t>(2));
  if (from.size() != 2 || from[0] >= width || from[1] >= height)
    fail(ErrorCode::InvalidParams, "the pixel must be [x, y] inside {}, which is {}×{}", name, width, height);
  const auto over = [](uint64_t count, uint64_t each) { return uint32_t((count + each - 1) / each); };
  const uint32_t step = corner ? 1 : std::max(over(width, mostWidth), over(height, mostHeight));
  image::Picture picture{std::min(mostWidth, over(width - from[0], step)),
                         std::min(mostHeight, over(height - from[1], step))};
  std::vector<float> reduced(size_t{picture.width} * picture.height);
  for (size_t y = 0; y < std::min(picture.height * step, height - from[1]); ++y) {
    for (size_t x = 0; x < std::min(picture.width * step, width - from[0]); ++x) {
      float& change = reduced[(y / step * picture.width) + (x / step)];
      change = std::max(change, changes[((from[1] + y) * width) + from[0] + x]);
    }
  }
  picture.rgba.resize(reduced.size() * 4);
  for (size_t i = 0; i < reduced.size(); ++i)
    shade(reduced[i], largest.value_or(1), std::span(picture.rgba).subspan(i * 4));
  return {describePicture(picture), step};
}

}  // namespace vkscope::plugins
