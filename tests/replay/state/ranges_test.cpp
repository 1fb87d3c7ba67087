#include "replay/state/ranges.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <array>

namespace vkscope::state {
namespace {

constexpr uint64_t kSize = 40;

Range anyRange() {
  const uint64_t offset = *rc::gen::inRange<uint64_t>(0, kSize);
  return {offset, *rc::gen::inRange<uint64_t>(0, kSize - offset + 1)};
}

TEST_CASE("a range map agrees with an array that has a value for each byte") {
  CHECK(rc::check([] {
    RangeMap<int> map;
    std::array<int, kSize> bytes{};  // Zero stands for no value.
    for (const int value : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 3))) {
      const Range range = anyRange();
      std::fill_n(bytes.begin() + range.offset, range.size, value);
      value ? map.set(range, value) : map.erase(range);
    }

    const Range within = anyRange();
    std::array<std::vector<Range>, 2> expected;
    for (uint64_t i = within.offset; i < endOf(within); ++i) {
      std::vector<Range>& runs = expected[bytes[i] == 1 ? 1 : 0];
      if (runs.empty() || endOf(runs.back()) != i) runs.push_back({i, 0});
      ++runs.back().size;
    }
    return map.with(within, 1) == expected[1] && map.without(within, 1) == expected[0];
  }));
}

TEST_CASE("VK_WHOLE_SIZE reaches to the end without wrapping round") {
  CHECK(intersection({16, VK_WHOLE_SIZE}, {0, 64}) == Range{16, 48});
}

}  // namespace
}  // namespace vkscope::state
