#include "plugins/profiling/heat_picture.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "replay/base/text.h"
#include "replay/image/srgb.h"

namespace vkscope::plugins {
namespace {

using spirv::HeatMetric;
using Rgba = std::array<uint8_t, 4>;

constexpr double kNothing = -1;  // Below every value.
constexpr size_t kShades = 256;
constexpr size_t kLegendStride = 17;  // Divides 255, so the legend has both ends.
constexpr size_t kIdColors = 24;
constexpr size_t kMostBins = 64;

// From Oklab's lightness, chroma and hue in degrees, in which equal steps look equal.
Rgba colorOf(double lightness, double chroma, double hue) {
  const double a = chroma * std::cos(hue * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue * std::numbers::pi / 180);
  const double l = std::pow(lightness + (0.3963377774 * a) + (0.2158037573 * b), 3);
  const double m = std::pow(lightness - (0.1055613458 * a) - (0.0638541728 * b), 3);
  const double s = std::pow(lightness - (0.0894841775 * a) - (1.2914855480 * b), 3);
  const auto byte = image::lightToByte;
  return {byte((4.0767416621 * l) - (3.3077115913 * m) + (0.2309699292 * s)),
          byte((-1.2684380046 * l) + (2.6097574011 * m) - (0.3413193965 * s)),
          byte((-0.0041960863 * l) - (0.7034186147 * m) + (1.7076147010 * s)), 255};
}

// Heat runs from deep blue through red to yellow. Its lightness rises evenly, so it also reads without colour vision.
// Neighbouring ids are far apart in hue.
std::vector<Rgba> paletteOf(HeatMetric metric) {
  constexpr double kGoldenAngle = 137.508;
  const bool ids = metric == HeatMetric::LastAction;
  std::vector<Rgba> palette(ids ? kIdColors : kShades);
  for (size_t i = 0; i < palette.size(); ++i) {
    const double t = double(i) / (kShades - 1);
    palette[i] = ids ? colorOf(0.58 + (0.11 * double(i % 3)), 0.13, 250 + (kGoldenAngle * double(i)))
                     : colorOf(0.30 + (0.63 * t), 0.13 + (0.06 * std::sin(t * std::numbers::pi)), 275 + (190 * t));
  }
  return palette;
}

double valueOf(HeatMetric metric, spirv::HeatCell cell) {
  if (!cell.base || (metric == HeatMetric::LastAction && !cell.amount)) return kNothing;
  if (metric == HeatMetric::Divergence) return double(cell.amount) / double(cell.base);
  return double(metric == HeatMetric::Invocations ? cell.base : cell.amount);
}

double quantile(std::vector<double>& values, double share) {
  const auto place = values.begin() + static_cast<ptrdiff_t>(share * double(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace

HeatValues::HeatValues(HeatMetric metric, ByteSpan cells, uint32_t width)
    : metric_(metric), width_(std::max(width, 1U)) {
  const size_t count = cells.size() / sizeof(spirv::HeatCell);
  values_.assign(std::max<size_t>((count + width_ - 1) / width_, 1) * width_, kNothing);
  std::vector<double> present;
  for (size_t i = 0; i < count; ++i) {
    spirv::HeatCell cell{};
    std::memcpy(&cell, &cells[i * sizeof cell], sizeof cell);
    values_[i] = valueOf(metric, cell);
    if (values_[i] != kNothing) present.push_back(values_[i]);
  }
  histogram.binWidth = 1;
  if (!present.empty()) summarise(std::move(present));
}

void HeatValues::summarise(std::vector<double> present) {
  covered = present.size();
  least = std::ranges::min(present);
  greatest = std::ranges::max(present);
  mean = std::accumulate(present.begin(), present.end(), 0.0) / double(covered);

  double top = greatest;
  fitting = {least < greatest ? least : 0, greatest > 0 ? greatest : 1};
  if (metric_ == HeatMetric::Clock) {
    // A clock runs on while the device does something else, which makes a few values enormous.
    if (const double most = quantile(present, 0.99); most > least) {
      fitting.high = most;
      top = std::min(greatest, least + (1.5 * (most - least)));
    }
  }

  histogram.low = fitting.low;
  const double span = std::max(top, fitting.high) - histogram.low;
  const bool whole = metric_ != HeatMetric::Divergence;
  histogram.binWidth = whole ? std::ceil((span + 1) / kMostBins) : span / kMostBins;
  histogram.counts.resize(whole ? static_cast<size_t>(span / histogram.binWidth) + 1 : kMostBins);
  for (const double value : present)
    ++histogram.counts[std::min(static_cast<size_t>((value - histogram.low) / histogram.binWidth),
                                histogram.counts.size() - 1)];
}

std::optional<double> HeatValues::at(uint32_t x, uint32_t y) const {
  const double value = values_.at((size_t{y} * width_) + x);
  return value == kNothing ? std::nullopt : std::optional(value);
}

image::Picture HeatValues::picture(image::Range range, uint32_t maxWidth, uint32_t maxHeight) const {
  const uint32_t rows = height();
  const double scale = std::min({1.0, double(maxWidth) / width_, double(maxHeight) / rows});
  const auto scaled = [&](uint32_t side) { return std::max(1U, static_cast<uint32_t>(std::lround(side * scale))); };
  image::Picture picture{scaled(width_), scaled(rows)};
  std::vector<double> reduced;
  if (scale < 1) {
    reduced.assign(size_t{picture.width} * picture.height, kNothing);
    for (size_t y = 0; y < rows; ++y) {
      for (size_t x = 0; x < width_; ++x) {
        double& greatestHere = reduced[(y * picture.height / rows * picture.width) + (x * picture.width / width_)];
        greatestHere = std::max(greatestHere, values_[(y * width_) + x]);
      }
    }
  }

  const std::vector<double>& shown = scale < 1 ? reduced : values_;
  const std::vector<Rgba> palette = paletteOf(metric_);
  picture.rgba.resize(shown.size() * sizeof(Rgba));
  for (size_t i = 0; i < shown.size(); ++i) {
    if (shown[i] == kNothing) continue;
    const size_t shade =
        metric_ == HeatMetric::LastAction
            ? (static_cast<size_t>(shown[i]) - 1) % kIdColors
            : std::lround(std::clamp((shown[i] - range.low) / (range.high - range.low), 0.0, 1.0) * (kShades - 1));
    std::memcpy(&picture.rgba[i * sizeof(Rgba)], &palette[shade], sizeof(Rgba));
  }
  return picture;
}

std::vector<std::string> HeatValues::colors() const {
  const std::vector<Rgba> palette = paletteOf(metric_);
  std::vector<std::string> colors;
  for (size_t i = 0; i < palette.size(); i += metric_ == HeatMetric::LastAction ? 1 : kLegendStride)
    colors.push_back(text("#{:02x}{:02x}{:02x}", palette[i][0], palette[i][1], palette[i][2]));
  return colors;
}

}  // namespace vkscope::plugins
