#include "replay/state/addresses.h"

namespace vkscope::state {

void Addresses::addBuffer(Id buffer, Range addresses) {
  if (!buffers_.emplace(buffer, addresses).second) return;
  sizes_[{addresses.offset, buffer}] = addresses.size;
  largest_ = std::max(largest_, addresses.size);
}

void Addresses::addStructure(Id structure, uint64_t address) { structures_[structure] = address; }

void Addresses::erase(Id object) {
  if (const auto buffer = buffers_.extract(object)) sizes_.erase({buffer.mapped().offset, object});
  structures_.erase(object);
}

std::optional<Addresses::Place> Addresses::find(uint64_t address) const {
  std::optional<Place> best;
  for (auto each = std::reverse_iterator(sizes_.upper_bound({address, UINT64_MAX})); each != sizes_.rend(); ++each) {
    const uint64_t offset = address - each->first.first;
    if (offset >= largest_) break;
    if (offset < each->second && (!best || each->second - offset > best->bytes.size))
      best = Place{each->first.second, {offset, each->second - offset}};
  }
  return best;
}

}  // namespace vkscope::state
