// The values of a heat map: their histogram, and their picture in a colour scale.
#pragma once

#include "protocol/parts/heat_map.h"
#include "replay/image/picture.h"
#include "replay/spirv/heat_grid.h"

namespace vkscope::plugins {

// Immutable once made.
class HeatValues {
 public:
  // From the worker's cells, in rows of `width`.
  HeatValues(spirv::HeatMetric metric, ByteSpan cells, uint32_t width);

  uint32_t width() const { return width_; }
  uint32_t height() const { return static_cast<uint32_t>(values_.size() / width_); }
  // Nothing where no shader ran.
  std::optional<double> at(uint32_t x, uint32_t y) const;

  // A reduced picture has the greatest value under each pixel, since a mean would hide a small hot spot.
  image::Picture picture(image::Range range, uint32_t maxWidth, uint32_t maxHeight) const;
  std::vector<std::string> colors() const;

  uint64_t covered = 0;
  double least = 0;
  double greatest = 0;
  double mean = 0;
  image::Range fitting;  // Shows the map well.
  protocol::HeatHistogram histogram;

 private:
  void summarise(std::vector<double> present);

  spirv::HeatMetric metric_;
  uint32_t width_;
  std::vector<double> values_;
};

}  // namespace vkscope::plugins
