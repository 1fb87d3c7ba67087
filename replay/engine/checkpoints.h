// Copies, on the device, of contents that resources had at some point in the trace, within a memory budget.
#pragma once

#include "replay/engine/replayer.h"

namespace vkscope::engine {

class Checkpoints {
 public:
  using Key = std::pair<api::Id, model::Version>;

  Checkpoints(Replayer& replayer, uint64_t budget) : replayer_(replayer), budget_(budget) {}

  bool has(const Key& key) const { return saved_.contains(key); }
  // Those that are pinned are not dropped to make room, until `unpinAll`.
  void pin(const Key& key) { pinned_.insert(key); }
  void unpinAll() { pinned_.clear(); }

  // The resource holds that version now. False when there is no room; the one least lately used goes first.
  bool save(const model::Resource& resource, model::Version version);
  void restore(const model::Resource& resource, model::Version version);

 private:
  struct Copy {
    const model::Resource* of = nullptr;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;  // Always in the general layout.
    VkDeviceMemory memory = VK_NULL_HANDLE;
    uint64_t usedAt = 0;
  };

  bool makeRoom(uint64_t bytes);
  bool create(Copy& copy);
  void destroy(const Copy& copy);
  void move(Copy& copy, bool toResource);

  Replayer& replayer_;
  uint64_t budget_;
  uint64_t held_ = 0;
  uint64_t clock_ = 0;
  std::map<Key, Copy> saved_;
  std::set<Key> pinned_;
};

}  // namespace vkscope::engine
