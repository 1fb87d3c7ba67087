// The device addresses that the program has asked for, of the objects that are alive at one moment.
#pragma once

#include "replay/state/objects.h"
#include "replay/state/ranges.h"

namespace vkscope::state {

// Of one device. Buffers that share memory may share addresses.
class Addresses {
 public:
  void addBuffer(Id buffer, Range addresses);
  void addStructure(Id structure, uint64_t address);
  void erase(Id object);

  struct Place {
    Id buffer;
    Range bytes;  // From the address to the buffer's end.
  };
  // Of the buffers that hold the address, the one that goes on longest.
  std::optional<Place> find(uint64_t address) const;

  const std::map<Id, Range>& buffers() const { return buffers_; }
  const std::map<Id, uint64_t>& structures() const { return structures_; }

 private:
  std::map<Id, Range> buffers_;
  std::map<std::pair<uint64_t, Id>, uint64_t> sizes_;  // By first address.
  uint64_t largest_ = 0;
  std::map<Id, uint64_t> structures_;
};

}  // namespace vkscope::state
