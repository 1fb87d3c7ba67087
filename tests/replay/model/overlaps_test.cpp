// The sweep that finds resources in the same bytes at the same time, against trying every pair.
#include "replay/model/overlaps.h"

#include <doctest/doctest.h>

#include <random>

namespace vkscope::model {
namespace {

TEST_CASE("the overlaps that are found are the pairs that have some byte at some time in common") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Tenancy> all(20);
    for (Tenancy& each : all) {
      each = {{random() % 64, random() % (1U << (random() % 7))}, NodeIndex(random() % 8), NodeIndex(random() % 12)};
    }
    const auto holds = [&](size_t each, uint64_t byte, NodeIndex time) {
      const auto& [bytes, from, until] = all[each];
      return bytes.offset <= byte && byte < bytes.offset + bytes.size && from <= time && time < until;
    };
    std::vector<std::pair<size_t, size_t>> expected;
    for (size_t a = 0; a < all.size(); ++a) {
      for (size_t b = a + 1; b < all.size(); ++b) {
        bool meet = false;
        for (uint32_t cell = 0; cell < 128 * 12; ++cell)
          meet |= holds(a, cell / 12, cell % 12) && holds(b, cell / 12, cell % 12);
        if (meet) expected.emplace_back(a, b);
      }
    }
    REQUIRE(findOverlaps(all) == expected);
  }
}

}  // namespace
}  // namespace vkscope::model
