// Copies, on the device, of contents that resources had at some point in the trace, within a memory budget.
#pragma once

#include <tuple>

#include "replay/engine/replayer.h"

namespace vkscope::engine {

// When not all fit, those that stay should be spread along each chain of passes, or a seek would often start from its
// beginning. So a checkpoint has a rank, as the marks on a ruler have: one that cuts the chain after every second pass
// has rank 1, after every fourth rank 2, and so on. Its lifetime doubles with each rank and starts anew at each use,
// and the one that expires first makes room. Time is counted in passes run, so it goes fastest when checkpoints help
// least.
class Checkpoints {
 public:
  using Key = std::pair<api::Id, model::Version>;
  // One that is only passed on the way takes the place of none that has much longer to live.
  enum class Wish : uint8_t { InPassing, Needed };

  Checkpoints(const model::AccessTable& table, Replayer& replayer);

  // It is zero at first. Between seeks only: it drops what no longer fits, pinned or not.
  void setBudget(uint64_t bytes);
  CheckpointUse use() const { return {saved_.size(), held_, peak_}; }
  void countPass() { ++clock_; }

  bool has(const Key& key) const { return saved_.contains(key); }
  // Those that are pinned are not dropped to make room, until `unpinAll`.
  void pin(const Key& key) { pinned_.insert(key); }
  void unpinAll() { pinned_.clear(); }

  // The resource holds that version now. False when there is no room.
  bool save(const model::Resource& resource, model::Version version, Wish wish);
  void restore(const model::Resource& resource, model::Version version);

 private:
  struct Copy {
    const model::Resource* of = nullptr;
    uint64_t lifetime = 0;
    uint64_t expiry = 0;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;  // Always in the general layout.
    VkMemoryRequirements needs{};
    VkDeviceMemory memory = VK_NULL_HANDLE;
  };
  using Saved = std::map<Key, Copy>;
  using Turn = std::tuple<uint64_t, model::Version, api::Id>;

  static Turn turnOf(const Key& key, const Copy& copy) { return {copy.expiry, key.second, key.first}; }
  uint64_t lifetimeOf(const Key& key) const;
  void renew(const Key& key, Copy& copy);
  // The end, when all are pinned.
  Saved::iterator nextToGo(const Copy& coming);
  bool makeRoom(Copy& coming, Wish wish);
  void drop(Saved::iterator saved);
  bool create(Copy& copy);
  bool giveMemory(Copy& copy);
  void destroy(const Copy& copy);
  void move(const Copy& copy, bool toResource);

  Replayer& replayer_;
  std::vector<uint32_t> depths_;         // By unit: the longest chain of passes that ends with it.
  std::map<Key, uint32_t> deepestNeed_;  // The greatest depth of a unit that needs what a pass wrote.
  uint64_t budget_ = 0;
  uint64_t held_ = 0;  // As this device allocates them.
  uint64_t peak_ = 0;
  uint64_t clock_ = 0;
  Saved saved_;
  std::set<Turn> byExpiry_;
  std::set<Key> pinned_;
};

}  // namespace vkscope::engine
