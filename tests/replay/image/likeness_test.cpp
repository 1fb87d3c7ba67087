#include "replay/image/likeness.h"

#include <doctest/doctest.h>

#include <cmath>
#include <functional>

namespace vkscope::image {
namespace {

constexpr int kSide = 256;

template <class Texel>
Bytes drawn(const std::function<Texel(int, int)>& texelAt) {
  std::vector<Texel> texels;
  for (int y = 0; y < kSide; ++y)
    for (int x = 0; x < kSide; ++x) texels.push_back(texelAt(x, y));
  const ByteSpan bytes = bytesOf(texels.data(), texels.size());
  return {bytes.begin(), bytes.end()};
}

// Either picture may be the expected one.
Likeness compare(const std::function<uint8_t(int, int)>& one, const std::function<uint8_t(int, int)>& other) {
  Likeness likeness = likenessOf(VK_FORMAT_R8_UNORM, {kSide, kSide, 1}, drawn(one), drawn(other));
  CHECK(likenessOf(VK_FORMAT_R8_UNORM, {kSide, kSide, 1}, drawn(other), drawn(one)).strain() == likeness.strain());
  return likeness;
}

bool within(int x, int y, int left, int top, int side) {
  return x >= left && x < left + side && y >= top && y < top + side;
}

uint8_t grey(int, int) { return 100; }

TEST_CASE("rounding, a stray pixel, a sliver and an edge that moved by a pixel are tolerated") {
  const Likeness rounded = compare(grey, [](int x, int y) { return 98 + (4 * ((x + y) % 2)); });
  CHECK(rounded.mean == doctest::Approx(2));
  CHECK(rounded.strain() < 1);
  CHECK(compare(grey, [](int x, int y) { return within(x, y, 9, 9, 1) ? 255 : 100; }).strain() < 1);
  CHECK(compare(grey, [](int x, int y) { return y == 9 && x < 30 ? 200 : 100; }).strain() < 1);

  const Likeness moved =
      compare([](int x, int) { return x < 50 ? 0 : 255; }, [](int x, int) { return x < 51 ? 0 : 255; });
  CHECK(moved.stray.value == 0);
  CHECK(moved.strain() < 1);
}

TEST_CASE("a tint, a small object, a thin line and a wrong region are not, however small their mean") {
  CHECK(compare(grey, [](int, int) { return 104; }).strain() > 1);

  for (const int corner : {0, 127, kSide - 2}) {
    const Likeness object = compare(grey, [&](int x, int y) { return within(x, y, corner, corner, 2) ? 150 : 100; });
    CHECK(object.mean < 0.01);
    CHECK(object.stray.value == doctest::Approx(4 * 50 / 64.0));
    CHECK(object.spot.value == doctest::Approx(50));
    CHECK(object.spot.x == corner);
    CHECK(object.strain() > 1);
  }
  CHECK(compare(grey, [](int x, int y) { return x == y && x < 8 ? 220 : 100; }).strain() > 1);
  CHECK(compare(grey, [](int x, int y) { return within(x, y, 30, 30, 20) ? 115 : 100; }).strain() > 1);

  // In a texture of this contrast, every wrong pixel has a neighbour that explains it.
  const auto checks = [](int x, int y) { return (x + y) % 2 * 200; };
  const Likeness region =
      compare(checks, [&](int x, int y) { return checks(x, y) + (within(x, y, 30, 30, 16) ? 30 : 0); });
  CHECK(region.stray.value == 0);
  CHECK(region.shift.value == doctest::Approx(30));
  CHECK(region.strain() > 1);
}

TEST_CASE("floats are judged by their own size, and what is not a number stands out") {
  for (const float size : {1e-6F, 1.0F, 1e6F}) {
    const auto strainWith = [&](float patch, float elsewhere) {
      const auto found = [&](int x, int y) { return size * (within(x, y, 9, 9, 3) ? patch : elsewhere); };
      return likenessOf(VK_FORMAT_R32_SFLOAT, {kSide, kSide, 1}, drawn<float>([&](int, int) { return size; }),
                        drawn<float>(found))
          .strain();
    };
    CHECK(strainWith(1.002F, 0.998F) < 1);
    CHECK(strainWith(1.05F, 1.05F) > 1);
    CHECK(strainWith(2, 1) > 1);
    CHECK(strainWith(NAN, 1) > 1);
  }
}

}  // namespace
}  // namespace vkscope::image
