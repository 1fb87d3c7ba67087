// The objects that one recording has named, by handle, so that naming one again takes no lock and no new reference.
#pragma once

#include <bit>

#include "replay/capture/objects.h"

namespace vkscope::capture {

// Its high bits spread handles well, whether they are pointers or small numbers.
constexpr uint64_t scattered(uint64_t handle) { return handle * 0x9E3779B97F4A7C15; }

// The caller keeps the objects in memory. Destroying one makes only its own entry stale.
class HandleCache {
 public:
  HandleCache() { reset(0); }

  // Zero also for a destroyed object, whose handle may be another's by now.
  Id find(VkObjectType type, uint64_t handle) const {
    const Entry& entry = entries_[placeOf(type, handle)];
    return entry.object && entry.object->alive ? entry.id : 0;
  }

  void insert(const Object& object) {
    if (2 * (count_ + 1) > entries_.size()) {
      const std::vector<Entry> old = std::move(entries_);
      reset(old.size());
      for (const Entry& entry : old)
        if (entry.object) put(*entry.object);
    }
    put(object);
  }

  // The next recording is likely to name about as many.
  void clear() {
    if (count_) reset(count_);
  }

 private:
  struct Entry {
    uint64_t handle = 0;
    const Object* object = nullptr;
    Id id = 0;
    VkObjectType type = VK_OBJECT_TYPE_UNKNOWN;
  };

  // Of its entry, or else of the empty one where it belongs.
  size_t placeOf(VkObjectType type, uint64_t handle) const {
    size_t place = scattered(handle) >> shift_;
    while (entries_[place].object && (entries_[place].handle != handle || entries_[place].type != type))
      place = (place + 1) & (entries_.size() - 1);
    return place;
  }

  void put(const Object& object) {
    Entry& entry = entries_[placeOf(object.type, object.handle)];
    if (!entry.object) ++count_;
    entry = {object.handle, &object, object.id, object.type};
  }

  void reset(size_t expected) {
    entries_.assign(std::bit_ceil(std::max<size_t>(2 * expected, 16)), {});
    shift_ = 64 - std::countr_zero(entries_.size());
    count_ = 0;
  }

  std::vector<Entry> entries_;  // A power of two, at most half of them in use.
  int shift_ = 0;
  size_t count_ = 0;
};

}  // namespace vkscope::capture
