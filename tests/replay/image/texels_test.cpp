// Expected bytes are worked out from the specification's formulas. sRGB encodes 0.5 as 188, 0.25 as 137, 0.125 as 99.
#include <doctest/doctest.h>

#include <cmath>
#include <optional>
#include <ostream>

#include "replay/api/formats.h"
#include "replay/base/error.h"
#include "replay/image/picture.h"

namespace vkscope::image {
namespace {

// "r g b a" for each pixel, so that a failure shows the values.
template <class Word>
std::string shown(VkFormat format, std::initializer_list<Word> words, uint32_t width = 1) {
  std::string values;
  for (const uint8_t value : toPicture(format, {width, 1, 1}, bytesOf(words.begin(), words.size())).rgba)
    values += (values.empty() ? "" : " ") + std::to_string(value);
  return values;
}

std::optional<ErrorCode> refusal(VkFormat format, VkExtent3D extent, size_t bytes) {
  try {
    toPicture(format, extent, Bytes(bytes));
    return std::nullopt;
  } catch (const Error& error) {
    return error.code();
  }
}

TEST_CASE("eight-bit channels keep every byte value, in any order") {
  Bytes texels(256 * 4);
  for (size_t i = 0; i < texels.size(); ++i) texels[i] = uint8_t(i / 4 + i % 4 * 50);
  for (const VkFormat format :
       {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_A8B8G8R8_UNORM_PACK32})
    CHECK(toPicture(format, {16, 16, 1}, texels).rgba == texels);
  CHECK(shown<uint8_t>(VK_FORMAT_B8G8R8A8_SRGB, {1, 2, 3, 4}) == "3 2 1 4");
}

TEST_CASE("a missing colour is zero and missing alpha is opaque") {
  CHECK(shown<uint8_t>(VK_FORMAT_R8_UNORM, {7, 9}, 2) == "7 7 7 255 9 9 9 255");
  CHECK(shown<uint8_t>(VK_FORMAT_B8G8R8_UNORM, {1, 2, 3, 4, 5, 6}, 2) == "3 2 1 255 6 5 4 255");
}

TEST_CASE("normalised channels are spread over the range") {
  CHECK(shown<uint16_t>(VK_FORMAT_R16G16B16A16_UNORM, {0, 257 * 100, 257 * 100 + 129, 65535}) == "0 100 101 255");
  CHECK(shown<int8_t>(VK_FORMAT_R8G8B8A8_SNORM, {-128, -127, 0, 127}) == "0 0 128 255");
  CHECK(shown<int16_t>(VK_FORMAT_R16G16_SNORM, {-16384, 16384}) == "64 191 0 255");
}

TEST_CASE("integers are clamped") {
  CHECK(shown<uint32_t>(VK_FORMAT_R32G32B32_UINT, {3, 256, 0x80000000}) == "3 255 255 255");
  CHECK(shown<int32_t>(VK_FORMAT_R32G32B32_SINT, {-1, 200, 70000}) == "0 200 255 255");
  CHECK(shown<int64_t>(VK_FORMAT_R64G64B64_SINT, {INT64_MIN, 42, int64_t{1} << 40}) == "0 42 255 255");
  CHECK(shown<uint16_t>(VK_FORMAT_R16G16_USCALED, {17, 40000}) == "17 255 0 255");
  CHECK(shown<int8_t>(VK_FORMAT_R8G8_SSCALED, {-5, 100}) == "0 100 0 255");
}

TEST_CASE("floats are clamped, and their colour but not their alpha is sRGB-encoded") {
  CHECK(shown<float>(VK_FORMAT_R32G32B32A32_SFLOAT, {0.5F, -3, 1e9F, 0.25F}) == "188 0 255 64");
  CHECK(shown<float>(VK_FORMAT_R32G32B32A32_SFLOAT, {NAN, INFINITY, -INFINITY, NAN}) == "0 255 0 0");
  CHECK(shown<double>(VK_FORMAT_R64G64B64_SFLOAT, {0.25, 0.001, 1}) == "137 3 255 255");
  CHECK(shown<uint16_t>(VK_FORMAT_R16G16B16A16_SFLOAT, {0x3800, 0xB800, 0x3A00, 0x3400}) == "188 0 225 64");
  CHECK(shown<uint16_t>(VK_FORMAT_R16G16B16A16_SFLOAT, {0x7C00, 0x7E00, 0x03FF, 0x3C00}) == "255 0 0 255");
}

TEST_CASE("packed components are read from the highest bits down") {
  CHECK(shown<uint8_t>(VK_FORMAT_R4G4_UNORM_PACK8, {0x12}) == "17 34 0 255");
  CHECK(shown<uint16_t>(VK_FORMAT_R5G6B5_UNORM_PACK16, {31 << 11 | 21 << 5 | 1}) == "255 85 8 255");
  CHECK(shown<uint16_t>(VK_FORMAT_B5G5R5A1_UNORM_PACK16, {31 << 11 | 1 << 6}) == "0 8 255 0");
  CHECK(shown<uint16_t>(VK_FORMAT_A4R4G4B4_UNORM_PACK16, {0x1234}) == "34 51 68 17");
  CHECK(shown<uint32_t>(VK_FORMAT_A2B10G10R10_UNORM_PACK32, {1 << 30 | 1023 << 20 | 682 << 10 | 4}) == "1 170 255 85");
  CHECK(shown<uint32_t>(VK_FORMAT_A2R10G10B10_SNORM_PACK32, {1 << 30 | 511 << 20 | 512 << 10}) == "255 0 128 255");
}

TEST_CASE("padding below a component is not read") {
  CHECK(shown<uint16_t>(VK_FORMAT_R10X6_UNORM_PACK16, {341 << 6 | 63}) == "85 85 85 255");
  CHECK(shown<uint16_t>(VK_FORMAT_R12X4G12X4_UNORM_2PACK16, {15, 2730 << 4}) == "0 170 0 255");
}

TEST_CASE("the two packed float formats") {
  // Red is 2^-1, green 1.5 * 2^-1 with six bits of mantissa, blue 1.5 * 2^-1 with five.
  CHECK(shown<uint32_t>(VK_FORMAT_B10G11R11_UFLOAT_PACK32, {(14 << 5 | 16) << 22 | (14 << 6 | 32) << 11 | 14 << 6}) ==
        "188 225 225 255");
  // With an exponent of 15, a mantissa counts 512ths.
  CHECK(shown<uint32_t>(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {15 << 27 | 64 << 18 | 128 << 9 | 256}) == "188 137 99 255");
}

TEST_CASE("depth and stencil are grey, and not encoded") {
  CHECK(shown<float>(VK_FORMAT_D32_SFLOAT, {0.25F}) == "64 64 64 255");
  CHECK(shown<uint16_t>(VK_FORMAT_D16_UNORM, {257 * 10}) == "10 10 10 255");
  CHECK(shown<uint32_t>(VK_FORMAT_X8_D24_UNORM_PACK32, {0xFF555555}) == "85 85 85 255");
  CHECK(shown<uint8_t>(VK_FORMAT_S8_UINT, {130}) == "130 130 130 255");
}

TEST_CASE("the two pixels of a 4:2:2 block share red and blue") {
  CHECK(shown<uint8_t>(VK_FORMAT_G8B8G8R8_422_UNORM, {1, 2, 3, 4}, 2) == "4 1 2 255 4 3 2 255");
}

TEST_CASE("the slices of a 3D image stand below one another") {
  const Picture picture = toPicture(VK_FORMAT_R8_UNORM, {1, 2, 3}, Bytes{1, 2, 3, 4, 5, 6});
  CHECK(picture.width == 1);
  REQUIRE(picture.height == 6);
  CHECK(picture.rgba[4 * 4] == 5);
}

TEST_CASE("every uncompressed format of Vulkan 1.0 with one aspect can be shown") {
  for (int number = VK_FORMAT_R4G4_UNORM_PACK8; number <= VK_FORMAT_S8_UINT; ++number) {
    const api::Format& format = *api::findFormat(VkFormat(number));
    INFO(std::string(format.name));
    CHECK(toPicture(format.format, {3, 2, 1}, Bytes(6 * format.blockBytes, 0xFF)).rgba.size() == 24);
  }
}

TEST_CASE("what cannot be shown is refused") {
  CHECK(refusal(VK_FORMAT_BC1_RGB_UNORM_BLOCK, {4, 4, 1}, 8) == ErrorCode::Unsupported);
  CHECK(refusal(VK_FORMAT_D24_UNORM_S8_UINT, {1, 1, 1}, 4) == ErrorCode::Unsupported);
  CHECK(refusal(VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, {2, 2, 1}, 6) == ErrorCode::Unsupported);
  CHECK(refusal(VkFormat(999), {1, 1, 1}, 4) == ErrorCode::Unsupported);
}

TEST_CASE("texels of the wrong size are refused") {
  CHECK(refusal(VK_FORMAT_R8G8_UNORM, {2, 2, 1}, 8) == std::nullopt);
  for (const size_t bytes : {0, 4, 7, 9, 12})
    CHECK(refusal(VK_FORMAT_R8G8_UNORM, {2, 2, 1}, bytes) == ErrorCode::BadTrace);
  CHECK(refusal(VK_FORMAT_R8_UNORM, {0, 1, 1}, 0) == ErrorCode::BadTrace);
  // The size of this extent wraps around to zero.
  CHECK(refusal(VK_FORMAT_R32_UINT, {1U << 31, 1U << 31, 1}, 0) == ErrorCode::BadTrace);
}

}  // namespace
}  // namespace vkscope::image
