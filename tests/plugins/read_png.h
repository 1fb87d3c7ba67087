// Reads a PNG back with libpng, to see what a user would get.
#pragma once

#include <png.h>

#include "tests/scenes/contents.h"

namespace vkscope::test {

// As texels of R8G8B8A8_UNORM.
inline scenes::Words pixelsOfPng(const Bytes& file) {
  png_image image{.version = PNG_IMAGE_VERSION};
  REQUIRE(png_image_begin_read_from_memory(&image, file.data(), file.size()));
  image.format = PNG_FORMAT_RGBA;
  scenes::Words pixels(size_t{image.width} * image.height);
  REQUIRE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  return pixels;
}

}  // namespace vkscope::test
