// Expected contents of buffers and images, worked out on the host, and how a failed check prints them.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "replay/base/bytes.h"

namespace vkscope::scenes {

// The elements of a buffer, or an image's 32-bit texels in rows from the top.
using Words = std::vector<uint32_t>;

// A texel of R8G8B8A8_UNORM.
using Color = uint32_t;
inline constexpr Color kBlack = 0xff000000, kRed = 0xff0000ff, kGreen = 0xff00ff00, kBlue = 0xffff0000,
                       kYellow = kRed | kGreen, kWhite = 0xffffffff;
std::array<float, 4> channelsOf(Color color);

// Images are this wide and high unless a test says otherwise.
inline constexpr uint32_t kSide = 16;

struct Rect {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t width = kSide;
  uint32_t height = kSide;
};
inline constexpr Rect kAll{};
inline constexpr Rect kLeft{.width = kSide / 2};
inline constexpr Rect kRight{.x = kSide / 2, .width = kSide / 2};
inline constexpr Rect kTop{.height = kSide / 2};
inline constexpr Rect kMiddle{kSide / 4, kSide / 4, kSide / 2, kSide / 2};

struct Patch {
  Rect rect;
  uint32_t texel = 0;
};
// An image of the usual size, with the patches painted in order.
Words painted(uint32_t background, const std::vector<Patch>& patches = {});

// first, first + step, first + 2 * step and so on.
Words sequence(size_t count, uint32_t first = 0, uint32_t step = 1);
Words joined(const std::vector<Words>& parts);
Words wordsOf(ByteSpan bytes);
Words wordsOfFloats(const std::vector<float>& numbers);
// The low half, then the high one.
Words wordsOfAddress(uint64_t address);

// "[128 x 0xff0000ff, 0x7]": runs, and not too many of them.
doctest::String describeRuns(const Words& words);

}  // namespace vkscope::scenes

template <>
struct doctest::StringMaker<vkscope::scenes::Words> {
  static String convert(const vkscope::scenes::Words& words) { return vkscope::scenes::describeRuns(words); }
};

template <>
struct doctest::StringMaker<vkscope::Bytes> {
  static String convert(const vkscope::Bytes& bytes) {
    return vkscope::scenes::describeRuns({bytes.begin(), bytes.end()});
  }
};
