// Gives a replay's resources their memory, so that those that shared bytes in the program still share them.
#pragma once

#include <set>
#include <unordered_set>

#include "replay/engine/arrangement.h"
#include "replay/engine/memory_pool.h"
#include "replay/model/access_table.h"

namespace vkscope::engine {

class Memory {
 public:
  Memory(const model::Model& model, ReplayDevice& device);

  void bind(const model::Resource& resource, uint64_t handle);
  // For one that is created otherwise than the trace says, and so may not fit its place. Forget it once all is freed.
  void bindApart(model::Resource resource, uint64_t handle);
  void forgetApart(api::Id resource) { homes_.erase({0, resource}); }
  // Sets all memory, also what is allocated later, to the pattern: what the program left undefined is then the same
  // in every replay, or on purpose different. Those that are spared must share no bytes with the others.
  void fill(uint32_t pattern, const std::unordered_set<api::Id>& spared = {});
  // Frees what stands in for one of the program's allocations. Its resources cannot be used again.
  void free(api::Id memory);
  bool hasFreed() const { return hasFreed_; }
  void freeAll();
  // Fills one resource's memory with the pattern again.
  void refill(api::Id resource);

  // Where the device cannot bind two resources at their old distance, these pass on to the one what the other was
  // given: by the command that was just recorded, or by the host.
  void shareWritesOf(model::NodeIndex node, VkCommandBuffer commands);
  void shareContentsOf(api::Id resource);

  // The other images that share this one's texels and layouts.
  std::vector<api::Id> twinsOf(api::Id image) const;

  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  // What stands in for one of the program's allocations, or for a resource with no part in one.
  struct Home {
    Arrangement arrangement;
    bool addressed = false;
    std::vector<MemoryPool::Lease> leases;  // By region; each is taken when it is first needed.
  };
  using Key = std::pair<api::Id, api::Id>;
  struct Write {
    const model::Resource* resource;
    state::Range bytes;  // Of the program's allocation.
  };

  static Key keyOf(const model::Resource& resource);
  Tenant probe(const model::Resource& resource) const;
  Home& homeOf(const model::Resource& resource, uint64_t handle);
  const MemoryPool::Lease& leaseOf(Home& home, size_t region, const model::Resource& resource,
                                   const VkMemoryDedicatedAllocateInfo* dedicated = nullptr);
  void fill(VkCommandBuffer commands, const MemoryPool::Block& block, state::Range range) const;
  void fill(VkCommandBuffer commands, const Home& home, const Arrangement::Place& place) const;
  void findWrites(const Arrangement& arrangement);
  void share(const Write& write, VkCommandBuffer commands);

  const model::Model& model_;
  ReplayDevice& device_;
  MemoryPool pool_{device_};
  std::multimap<api::Id, const model::Resource*> used_;  // By the program's allocation.
  std::map<Key, Home> homes_;
  std::unique_ptr<model::AccessTable> accesses_;           // Only once some bytes have several copies.
  std::map<model::NodeIndex, std::vector<Write>> writes_;  // To those, by the command after which they are passed on.
  bool hasFreed_ = false;
  uint32_t pattern_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace vkscope::engine
