// Tells a picture that another driver drew rightly from one that is wrong.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

#include "replay/base/bytes.h"

namespace vkscope::image {

// Drivers round, filter and cover edges differently, so four things are measured, each in the worst channel and in
// 255ths of full scale. The mean alone would hide anything small.
struct Likeness {
  struct Worst {
    double value = 0;
    uint32_t x = 0;  // The middle of the square.
    uint32_t y = 0;
  };

  static constexpr double kMostMean = 3;
  static constexpr double kMostShift = 16;
  static constexpr double kMostStray = 14;
  static constexpr double kMostSpot = 40;

  // Of the size of the difference, over the whole picture.
  double mean = 0;
  // The difference of the means of any 16 by 16 pixels. Noise cancels in it, and a wrong region does not.
  Worst shift;
  // A pixel strays by how far it lies outside the values around it in the other picture, less half the contrast that
  // both have there. An edge that moved does not stray, and a missing object does. This is the mean over any 8 by 8
  // pixels. Its limit leaves room for a sliver of a triangle that covers a row of pixels on only one driver.
  Worst stray;
  // The least that any 2 by 2 pixels all stray the same way, which no sliver does.
  Worst spot;

  // The largest share of its limit that a measure takes: over 1, the picture is wrong.
  double strain() const;
  // "mean 0.75, shift 5.9 at [63, 204], stray 2.2 at [97, 205], spot 0.0"
  std::string describe() const;
};

// Full scale is the range of a normalised format, a step of one for integers, the range in use for depth, and for
// floats the size that a twentieth of the expected values exceed. Fails as `toPicture` does.
Likeness likenessOf(VkFormat format, VkExtent3D extent, ByteSpan expected, ByteSpan found);

}  // namespace vkscope::image
