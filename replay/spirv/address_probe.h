// Makes a shader that holds the capture's device addresses run on a device that gave other ones.
#pragma once

#include <functional>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The addresses from `captured` up to the next entry's are at `live` on this device, or nowhere if that is zero.
struct AddressEntry {
  uint64_t captured;
  uint64_t live;
};

struct AddressTable {
  uint64_t entries = 0;   // The address of `capacity` entries, rising from one for address zero.
  uint32_t capacity = 1;  // A power of two.
  uint64_t nowhere = 0;   // Valid memory that stands in for an address that is nowhere.
  uint64_t miss = 0;      // An entry that then gets that address and a `live` of one. Zero leaves the store out.
};

// Addresses stay the capture's in memory and in variables, and are translated each time that one is followed. The
// table is asked for only if the module follows any; false when it does not.
bool translateAddresses(Module& module, const std::function<AddressTable()>& table);

}  // namespace vkscope::spirv
