// The numbers in a rectangle of texels, whatever their format was, and the pictures that they make.
#pragma once

#include <string>

#include "replay/api/formats.h"
#include "replay/image/picture.h"

namespace vkscope::image {

// As `texelAt` gives them, except that integers past 2^53 are rounded.
struct Values {
  uint32_t width = 0;
  uint32_t height = 0;
  size_t channels = 0;
  std::vector<double> numbers;  // Row by row, a texel's channels together.

  std::span<double> at(size_t x, size_t y) { return {&numbers[(y * width + x) * channels], channels}; }
  std::span<const double> at(size_t x, size_t y) const { return {&numbers[(y * width + x) * channels], channels}; }
};

// These are for the format of one aspect. Its channels are letters, in the order R, G, B, A, D, S.
std::string channelsOf(const api::Format& format);
// Its first component other than alpha, which tells what kind of numbers it holds.
const api::Component& leadingComponent(const api::Format& format);
bool isFloat(const api::Component& component);
// What a picture shows as black and as white unless it is told otherwise.
Range ownRange(const api::Component& component);

// On the host. It fails as `toPicture` does.
Values valuesOf(VkFormat format, VkExtent2D extent, ByteSpan texels);

// For each square of the area with that side: its NaN, else its infinity, else its mean.
Values reduce(const Values& values, VkRect2D area, uint32_t step);

struct Look {
  std::string channels;  // Some of the format's. One alone is grey; with others, A is transparency.
  Range range;
  double exposure = 0;  // In stops.
  bool flip = false;
  bool marks = false;  // NaN is magenta, infinity yellow, and minus infinity cyan.
};

// One channel's way into the bytes of a pixel.
struct Route {
  enum class Curve : uint8_t { Straight, Light, Encoded };

  size_t channel = 0;
  size_t firstByte = 0;
  size_t lastByte = 0;
  Range range;
  double gain = 1;
  Curve curve = Curve::Straight;

  uint8_t shade(double value) const;
};
// One for each of the look's channels. Both `shade` and `toPicture` follow them.
std::vector<Route> routesOf(const api::Format& format, const Look& look);

Picture shade(const api::Format& format, const Values& values, const Look& look);

}  // namespace vkscope::image
