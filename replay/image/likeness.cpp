#include "replay/image/likeness.h"

#include <algorithm>
#include <cmath>

#include "replay/api/formats.h"
#include "replay/base/text.h"
#include "replay/image/picture.h"

namespace vkscope::image {
namespace {

using api::Numeric;
using Plane = std::vector<float>;

constexpr float kFull = 255;
constexpr size_t kReach = 1;
constexpr size_t kShiftSide = 16;
constexpr size_t kStraySide = 8;

double brightOf(const std::vector<double>& values) {
  Plane sizes;
  for (const double value : values)
    if (std::isnormal(static_cast<float>(value))) sizes.push_back(static_cast<float>(std::abs(value)));
  if (sizes.empty()) return 1;
  const auto place = sizes.begin() + (sizes.size() * 19 / 20);
  std::ranges::nth_element(sizes, place);
  return *place;
}

// Above full scale, a float's differences count in proportion to its size.
Plane scaled(const std::vector<double>& values, Range range, bool compress) {
  constexpr double kFar = 1e30;
  Plane plane(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const double share = (values[i] - range.low) / (range.high - range.low);
    const double finite = std::isnan(share) ? -2 * kFar : std::clamp(share, -kFar, kFar);
    const bool high = compress && std::abs(finite) > 1;
    plane[i] = kFull * static_cast<float>(high ? std::copysign(1 + std::log(std::abs(finite)), finite) : finite);
  }
  return plane;
}

std::pair<float, float> rangeAround(const Plane& plane, size_t width, size_t x, size_t y) {
  std::pair<float, float> range{INFINITY, -INFINITY};
  for (size_t row = y - std::min(y, kReach); row <= y + kReach && row * width < plane.size(); ++row) {
    const float* line = &plane[row * width];
    for (size_t column = x - std::min(x, kReach); column <= x + kReach && column < width; ++column) {
      if (line[column] < range.first) range.first = line[column];
      if (line[column] > range.second) range.second = line[column];
    }
  }
  return range;
}

// A picture smaller than the square is one square.
void findWorst(Likeness::Worst& worst, const Plane& plane, size_t width, size_t side) {
  const size_t height = plane.size() / width;
  const size_t across = std::min(side, width);
  const size_t down = std::min(side, height);
  std::vector<double> columns(width);
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x)
      columns[x] += double{plane[(y * width) + x]} - (y >= down ? plane[((y - down) * width) + x] : 0);
    double sum = 0;
    for (size_t x = 0; y + 1 >= down && x < width; ++x) {
      sum += columns[x] - (x >= across ? columns[x - across] : 0);
      const double mean = std::abs(sum) / static_cast<double>(across * down);
      if (x + 1 >= across && mean > worst.value)
        worst = {mean, static_cast<uint32_t>(x - (across / 2)), static_cast<uint32_t>(y - (down / 2))};
    }
  }
}

void findSpot(Likeness::Worst& worst, const Plane& strays, const Plane& differences, size_t width) {
  for (size_t i = 0; i + width + 1 < strays.size(); ++i) {
    if (strays[i] <= worst.value || (i + 1) % width == 0) continue;
    float least = strays[i];
    for (const size_t other : {i + 1, i + width, i + width + 1})
      least = std::min(least, differences[other] * differences[i] > 0 ? strays[other] : 0);
    if (least > worst.value) worst = {least, static_cast<uint32_t>(i % width), static_cast<uint32_t>(i / width)};
  }
}

void measure(Likeness& likeness, const Plane& one, const Plane& other, size_t width) {
  Plane differences(one.size());
  Plane strays(one.size());
  double total = 0;
  for (size_t i = 0; i < one.size(); ++i) {
    if (one[i] == other[i]) continue;
    differences[i] = std::clamp(one[i] - other[i], -kFull, kFull);
    total += std::abs(differences[i]);
    const auto [low, high] = rangeAround(one, width, i % width, i / width);
    const auto [otherLow, otherHigh] = rangeAround(other, width, i % width, i / width);
    const float outside = std::max({other[i] - high, low - other[i], one[i] - otherHigh, otherLow - one[i]});
    strays[i] = std::clamp(outside - (std::min(high - low, otherHigh - otherLow) / 2), 0.0F, kFull);
  }
  likeness.mean = std::max(likeness.mean, total / static_cast<double>(one.size()));
  findWorst(likeness.shift, differences, width, kShiftSide);
  findWorst(likeness.stray, strays, width, kStraySide);
  findSpot(likeness.spot, strays, differences, width);
}

}  // namespace

double Likeness::strain() const {
  return std::max({mean / kMostMean, shift.value / kMostShift, stray.value / kMostStray, spot.value / kMostSpot});
}

std::string Likeness::describe() const {
  const auto figure = [](const char* name, double value, double most) {
    return text("{} {:.2f}{}", name, value, value > most ? text(" (over {})", most) : "");
  };
  const auto place = [](const Worst& worst) { return worst.value > 0 ? text(" at [{}, {}]", worst.x, worst.y) : ""; };
  return text("{}, {}{}, {}{}, {}{}", figure("mean", mean, kMostMean), figure("shift", shift.value, kMostShift),
              place(shift), figure("stray", stray.value, kMostStray), place(stray),
              figure("spot", spot.value, kMostSpot), place(spot));
}

Likeness likenessOf(VkFormat format, VkExtent3D extent, ByteSpan expected, ByteSpan found) {
  const Range inUse = fittingRange(format, extent, expected);
  const api::Format& layout = *api::findFormat(format);
  Likeness likeness;
  for (size_t index = 0; index < layout.components.size(); ++index) {
    const api::Component& component = layout.components[index];
    const std::vector<double> values = componentOf(format, extent, expected, index);
    const bool isFloat = component.numeric == Numeric::Ufloat || component.numeric == Numeric::Sfloat;
    Range range{component.numeric == Numeric::Snorm ? -1.0 : 0.0, isFloat ? brightOf(values) : 1};
    if (component.name == 'D') range = inUse;
    measure(likeness, scaled(values, range, isFloat), scaled(componentOf(format, extent, found, index), range, isFloat),
            extent.width / layout.blockExtent.width);
  }
  return likeness;
}

}  // namespace vkscope::image
