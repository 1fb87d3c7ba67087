// What a probe saw an action's shaders reach through descriptor arrays and device addresses.
#pragma once

#include <string>
#include <vector>

#include "replay/state/objects.h"
#include "replay/state/ranges.h"

namespace vkscope::state {

// What it does not list stays what the shaders may access.
struct Sighting {
  struct Array {
    uint32_t set = 0;
    uint32_t binding = 0;
    std::vector<uint32_t> read;  // Elements, rising. An atomic both reads and writes.
    std::vector<uint32_t> written;
    // False when other draws of the pass had other descriptors there, and their elements are listed too.
    bool exact = true;
  };
  // From the first byte that was reached to the last.
  struct Extent {
    Id buffer = 0;
    Range bytes{};
    bool written = false;
  };

  std::vector<Array> arrays;
  bool hasAddresses = false;  // `extents` has all that was reached by address.
  std::vector<Extent> extents;
  std::string doubt;  // Why something is left out or is not exact, as a sentence; else empty.
};

}  // namespace vkscope::state
