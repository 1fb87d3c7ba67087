// Finds a command buffer that is being recorded by its handle, with no lock and no thread-local storage.
#pragma once

#include "replay/capture/handle_cache.h"

namespace vkscope::capture {

struct CommandBuffer;

// The program uses a command buffer from one thread at a time, so a slot that holds the handle that a thread is looking
// for cannot change under it. A recording for which there is no room is left to the registry.
class OpenRecordings {
 public:
  CommandBuffer* find(uint64_t handle) {
    const Slot* slot = slotOf(handle);
    return slot ? slot->commandBuffer : nullptr;
  }

  void insert(uint64_t handle, CommandBuffer& commandBuffer) {
    for (Slot& slot : bucketOf(handle)) {
      uint64_t free = 0;
      if (!slot.handle.compare_exchange_strong(free, handle, std::memory_order_acquire)) continue;
      slot.commandBuffer = &commandBuffer;
      return;
    }
  }

  void erase(uint64_t handle) {
    if (Slot* slot = slotOf(handle)) slot->handle.store(0, std::memory_order_release);
  }

 private:
  struct Slot {
    std::atomic<uint64_t> handle = 0;
    CommandBuffer* commandBuffer = nullptr;
  };
  using Bucket = std::array<Slot, 4>;
  static constexpr int kBucketBits = 8;

  Bucket& bucketOf(uint64_t handle) { return buckets_[scattered(handle) >> (64 - kBucketBits)]; }
  Slot* slotOf(uint64_t handle) {
    for (Slot& slot : bucketOf(handle))
      if (slot.handle.load(std::memory_order_relaxed) == handle) return &slot;
    return nullptr;
  }

  alignas(sizeof(Bucket)) std::array<Bucket, 1U << kBucketBits> buckets_{};
};

inline constinit OpenRecordings openRecordings;

}  // namespace vkscope::capture
