// How two images of one size differ, pixel by pixel, and a picture of that.
#pragma once

#include <span>

#include "protocol/parts/shader_edit.h"

namespace vkscope::plugins {

// Above 1 the tolerance grows with the values, as a float's error does. Two NaNs are alike.
bool areAlike(double a, double b, double tolerance);

struct PixelChanges {
  uint32_t width = 0;
  std::vector<float> changes;  // Each pixel's largest, which is infinite where it is no number.
  uint64_t differing = 0;
  uint64_t notFinite = 0;
  std::optional<double> largest;               // Of the finite ones.
  std::optional<std::vector<uint32_t>> pixel;  // Where that is; else the first that differs.

  // The next pixel's channels, row by row.
  void add(std::span<const double> before, std::span<const double> after, double tolerance = 0);
  // A tile from that corner, or else all of it reduced to fit. Fails with InvalidParams for a corner outside it.
  protocol::EditPicture paint(const std::optional<std::vector<uint32_t>>& corner, uint32_t mostWidth,
                              uint32_t mostHeight, std::string_view name) const;
};

}  // namespace vkscope::plugins
