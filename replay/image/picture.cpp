#include "replay/image/picture.h"

#include <png.h>

#include <algorithm>
#include <array>

#include "replay/base/error.h"
#include "replay/image/srgb.h"

namespace vkscope::image {
namespace {

// Calls `visit` with each old pixel along one axis that a new pixel covers, and the share of it that the old one makes.
template <class Visit>
void forEachCovered(uint64_t pixel, uint64_t newSize, uint64_t oldSize, Visit visit) {
  // In units of 1/newSize of an old pixel, all edges are whole numbers.
  const uint64_t begin = pixel * oldSize;
  const uint64_t end = begin + oldSize;
  for (uint64_t old = begin / newSize; old * newSize < end; ++old)
    visit(old, double(std::min(end, (old + 1) * newSize) - std::max(begin, old * newSize)) / double(oldSize));
}

}  // namespace

Picture shrinkToFit(const Picture& picture, uint32_t width, uint32_t height) {
  if (picture.width <= width && picture.height <= height) return picture;
  const double scale = std::min(double(width) / picture.width, double(height) / picture.height);
  const auto scaled = [&](uint32_t size) { return uint32_t(std::max(1L, std::lround(size * scale))); };
  Picture small{scaled(picture.width), scaled(picture.height), {}};
  small.rgba.reserve(size_t{small.width} * small.height * 4);

  std::array<double, 256> light{};
  for (size_t byte = 0; byte < light.size(); ++byte) light[byte] = byteToLight(uint8_t(byte));

  for (uint32_t y = 0; y < small.height; ++y)
    for (uint32_t x = 0; x < small.width; ++x) {
      std::array<double, 4> mean{};
      forEachCovered(y, small.height, picture.height, [&](uint64_t row, double rowShare) {
        forEachCovered(x, small.width, picture.width, [&](uint64_t column, double columnShare) {
          const uint8_t* pixel = &picture.rgba[(row * picture.width + column) * 4];
          for (int channel = 0; channel < 3; ++channel) mean[channel] += rowShare * columnShare * light[pixel[channel]];
          mean[3] += rowShare * columnShare * pixel[3] / 255;
        });
      });
      for (int channel = 0; channel < 3; ++channel) small.rgba.push_back(lightToByte(mean[channel]));
      small.rgba.push_back(unitToByte(mean[3]));
    }
  return small;
}

void makeOpaque(Picture& picture) {
  for (size_t alpha = 3; alpha < picture.rgba.size(); alpha += 4) picture.rgba[alpha] = 255;
}

Bytes encodePng(const Picture& picture) {
  png_image image{
      .version = PNG_IMAGE_VERSION, .width = picture.width, .height = picture.height, .format = PNG_FORMAT_RGBA};
  // libpng's own bound is worked out in 32 bits. Deflate adds far less than an eighth to the filtered rows.
  png_alloc_size_t size = (picture.rgba.size() + picture.height) / 8 * 9 + 1024;
  Bytes png(size);
  if (!png_image_write_to_memory(&image, png.data(), &size, 0, picture.rgba.data(), 0, nullptr))
    fail(ErrorCode::Unsupported, "cannot make a PNG of {}x{}: {}", picture.width, picture.height, &image.message[0]);
  png.resize(size);
  png.shrink_to_fit();
  return png;
}

}  // namespace vkscope::image
