// Where the resources of one of the program's allocations go on a device with other sizes, alignments and memory types.
#pragma once

#include <map>

#include "replay/model/model.h"
#include "replay/state/ranges.h"

namespace vkscope::engine {

// A resource, and what the replay's device asks for it.
struct Tenant {
  const model::Resource* resource = nullptr;
  VkMemoryRequirements needs{};
  bool dedicated = false;
};

// Resources keep their distances wherever the device allows. Otherwise each moves, along with those whose bytes it
// shares. Two that cannot be bound at their old distance get a copy each of the bytes that they share.
struct Arrangement {
  // A stretch of memory of one type.
  struct Region {
    VkMemoryRequirements needs{};
    bool dedicated = false;
  };
  struct Spot {
    size_t region = 0;
    uint64_t offset = 0;

    bool operator==(const Spot&) const = default;
  };
  // Holds these bytes of the program's allocation.
  struct Copy {
    Spot start;
    state::Range bytes;
  };
  struct Place {
    Spot start;
    uint64_t size = 0;
    // With its bytes in several copies: which list of `copies` has them, and which of those it is bound to.
    std::optional<std::pair<size_t, size_t>> copy;
  };

  std::vector<Region> regions;
  std::map<api::Id, Place> places;
  std::vector<std::vector<Copy>> copies;
  std::vector<api::Id> parted;  // Images that the program aliased, and that cannot be here.
};

// Of buffers and optimal images: on the replay's device, and on the capture's.
struct Granularity {
  uint64_t here = 1;
  uint64_t captured = 1;
};

Arrangement arrange(std::vector<Tenant> tenants, Granularity granularity);

// The bytes of the program's allocation that it can read and write.
state::Range extentOf(const model::Resource& resource);

}  // namespace vkscope::engine
