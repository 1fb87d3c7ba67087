// Keeps a replay's images equal to the program's: their layouts and contents when first reached, what the host or
// another process writes to them, and checks of what the GPU wrote.
#pragma once

#include "replay/capture/buffer_contents.h"

namespace vkscope::capture {

// What a submit does first to each subresource of an image; nothing where it does not touch it.
using FirstAccesses = std::vector<std::optional<state::Access::Kind>>;

// A barrier that takes an image from another process or API, or gives it to one.
struct Handover {
  VkImageSubresourceRange range;
  VkImageLayout oldLayout;
  uint32_t outside;  // VK_QUEUE_FAMILY_EXTERNAL or VK_QUEUE_FAMILY_FOREIGN_EXT.
  bool takes;
};

// What one submit does with an image.
struct ImageUse {
  FirstAccesses first;  // Needed only by the first submit that reaches it.
  std::vector<Handover> handovers;
};

class ImageContents {
 public:
  ImageContents(Stream& stream, ReadBack& readBack, Tenants& tenants, uint64_t start)
      : stream_(stream), readBack_(readBack), tenants_(tenants), start_(start) {}

  bool isReached(Id image) const { return images_.contains(image); }
  // Before work that can reach the image starts. `acquired` must be waited for before a swapchain's image is read.
  void reach(const std::shared_ptr<Resource>& image, const std::shared_ptr<Queue>& queue, ImageUse use,
             std::span<const VkSemaphore> acquired, uint64_t now);
  // Once work is complete: each of its writes and discards in order, then `settle`.
  void apply(const state::Access& access);
  void settle();

  // Host image copy. What it wrote is stored when work next reaches the image, so many small copies cost one store.
  void beforeHostAccess(const Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout);
  void hostWrote(const Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout);
  void hostChangedLayout(const Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout);

  void mapped(const Memory& memory);
  void presented(Id image);
  // Stores the image written last, for a program that has no present to show.
  void storeLastWritten();
  void retire(Id image);

 private:
  // Later is higher, and any colour is above any depth. A multisampled image, which is no picture, has the lowest.
  using Rank = std::pair<bool, uint64_t>;

  struct Tracked {
    std::shared_ptr<Resource> image;
    std::shared_ptr<Queue> queue;
    std::map<size_t, Rank> unchecked;  // By subresource.
    // Of an image that is exposed, or linear where the host can map it: each subresource as a replay has it.
    std::vector<trace::Hash> seen;
    uint64_t comparedAt = 0;
    bool exposed = false;
    uint32_t owner = VK_QUEUE_FAMILY_IGNORED;  // The outside's family, while it has the image.
  };

  bool takeFromOutside(Tracked& tracked, ImageUse& use);
  void storeLayouts(const Resource& image, const state::Layouts& layouts);
  void storeFirst(Tracked& tracked, const FirstAccesses& first, std::span<const VkSemaphore> acquired);
  void storeOutsideWrites(Tracked& tracked);
  void storeHostCopies(Tracked& tracked);
  std::optional<Bytes> read(const Tracked& tracked, size_t index, VkImageLayout hostLayout);
  void store(Tracked& tracked, size_t index, api::TraceCause cause,
             VkImageLayout hostLayout = VK_IMAGE_LAYOUT_UNDEFINED);
  void check(Tracked& tracked, size_t index, api::TraceEvidence evidence,
             VkImageLayout hostLayout = VK_IMAGE_LAYOUT_UNDEFINED);
  void observe(Tracked& tracked);

  Stream& stream_;
  ReadBack& readBack_;
  Tenants& tenants_;
  uint64_t start_;
  std::map<Id, Tracked> images_;
  std::set<Id> watched_;  // Those with `seen`.
  // Subresources that host image copy has written since they were stored, each with the layout that it is in.
  std::map<Id, std::map<size_t, VkImageLayout>> hostCopied_;
  // While work that reaches an image is blocked, its own layouts are those that the work will leave. It is in these.
  std::map<Id, state::Layouts> beforeWork_;
  uint64_t writes_ = 0;
  Rank bestStored_;
};

}  // namespace vkscope::capture
