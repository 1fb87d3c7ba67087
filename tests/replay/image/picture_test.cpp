#include "replay/image/picture.h"

#include <doctest/doctest.h>
#include <png.h>

#include <random>

namespace vkscope::image {
namespace {

Picture filled(uint32_t width, uint32_t height, const Bytes& pixel) {
  Picture picture{width, height, {}};
  for (uint32_t i = 0; i < width * height; ++i) picture.rgba.insert(picture.rgba.end(), pixel.begin(), pixel.end());
  return picture;
}

TEST_CASE("shrinking keeps the proportions, and never enlarges") {
  const auto sizeOf = [](uint32_t width, uint32_t height, uint32_t maxWidth, uint32_t maxHeight) {
    const Picture small = shrinkToFit(filled(width, height, {0, 0, 0, 0}), maxWidth, maxHeight);
    CHECK(small.rgba.size() == size_t{small.width} * small.height * 4);
    return std::pair<int, int>(small.width, small.height);
  };
  CHECK(sizeOf(160, 90, 32, 32) == std::pair(32, 18));
  CHECK(sizeOf(90, 160, 100, 32) == std::pair(18, 32));
  CHECK(sizeOf(16, 9, 100, 100) == std::pair(16, 9));
  CHECK(sizeOf(1000, 1, 10, 10) == std::pair(10, 1));
}

TEST_CASE("a flat colour survives any scale, even when it is transparent") {
  for (int value = 0; value < 256; ++value) {
    const Bytes pixel{uint8_t(value), uint8_t(255 - value), 77, uint8_t(value)};
    CHECK(shrinkToFit(filled(7, 7, pixel), 3, 3).rgba == filled(3, 3, pixel).rgba);
  }
}

TEST_CASE("a checkerboard shrinks to half its light") {
  const Picture board{2, 2, {255, 255, 0, 255, 0, 0, 0, 0, 0, 255, 0, 0, 255, 0, 0, 0}};
  CHECK(shrinkToFit(board, 1, 1).rgba == Bytes{188, 188, 0, 64});
}

TEST_CASE("a pixel on an edge is shared by its area") {
  // Each new pixel is two thirds an outer pixel and one third the middle one. sRGB encodes those as 213 and 156.
  const Picture row{3, 1, {255, 0, 0, 0, 0, 255, 0, 255, 0, 0, 255, 0}};
  CHECK(shrinkToFit(row, 2, 1).rgba == Bytes{213, 156, 0, 85, 0, 156, 213, 85});
  CHECK(shrinkToFit({1, 3, row.rgba}, 1, 2).rgba == Bytes{213, 156, 0, 85, 0, 156, 213, 85});
}

TEST_CASE("making a picture opaque changes only alpha") {
  Picture picture{2, 1, {1, 2, 3, 4, 5, 6, 7, 8}};
  makeOpaque(picture);
  CHECK(picture.rgba == Bytes{1, 2, 3, 255, 5, 6, 7, 255});
}

TEST_CASE("a PNG of noise, which does not compress, decodes to the same pixels") {
  std::mt19937 random(1);
  for (const auto& [width, height] : {std::pair(1U, 1U), std::pair(301U, 200U), std::pair(1U, 9000U)}) {
    Picture picture = filled(width, height, {0, 0, 0, 0});
    for (uint8_t& byte : picture.rgba) byte = uint8_t(random());
    const Bytes png = encodePng(picture);

    png_image image{.version = PNG_IMAGE_VERSION};
    REQUIRE(png_image_begin_read_from_memory(&image, png.data(), png.size()));
    CHECK(image.width == width);
    CHECK(image.height == height);
    image.format = PNG_FORMAT_RGBA;
    Bytes decoded(PNG_IMAGE_SIZE(image));
    REQUIRE(png_image_finish_read(&image, nullptr, decoded.data(), 0, nullptr));
    CHECK(decoded == picture.rgba);
  }
}

}  // namespace
}  // namespace vkscope::image
