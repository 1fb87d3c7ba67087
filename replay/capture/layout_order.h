// Follows images' layouts and changes of owner in the order in which work runs. That is not the order of submits when
// one queue waits for a value that another signals later.
#pragma once

#include <list>
#include <map>

#include "replay/capture/objects.h"
#include "replay/state/access.h"

namespace vkscope::capture {

// What one batch does to images, in order.
class ImageChanges {
 public:
  explicit ImageChanges(uint32_t family) : family_(family) {}

  // Follows transitions and discards.
  void add(const state::Access& access);
  // After the command's transitions.
  void addHandovers(const api::Record& command);

 private:
  friend class LayoutOrder;

  struct Change {
    Id image;
    VkImageSubresourceRange range;
    std::optional<VkImageLayout> layout;
    std::optional<VkImageMemoryBarrier> release;
    bool discards = false;
  };

  uint32_t family_;
  std::vector<Change> changes_;
};

// Needs the layer's lock.
class LayoutOrder {
 public:
  // Leaves each image's layouts as they will be once all the work so far, waiting or not, has run.
  void submit(Id queue, const state::Batch& batch, ImageChanges changes);
  // By host image copy: after the work that can have run, and before that which still waits.
  void changeOnHost(Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout);
  // The barriers with which a queue family has released the image, and no other has yet acquired it.
  std::vector<VkImageMemoryBarrier> releasesOf(const Resource& image);

 private:
  struct Waiting {
    Id queue;
    state::Batch batch;
    ImageChanges changes;
  };

  bool canRun(const state::Batch& batch) const;
  void run(const state::Batch& batch, const ImageChanges& changes);
  void runWhatCan();
  void applyWaiting() const;

  std::list<Waiting> waiting_;
  std::unordered_map<Id, uint64_t> promised_;  // What each timeline semaphore will reach with no help from the program.
  std::multimap<Id, VkImageMemoryBarrier> released_;
  size_t pruneAt_ = 0;
};

LayoutOrder& layoutOrder();

}  // namespace vkscope::capture
