// Keeps a replay's images equal to the program's: their layouts and contents when first reached, what the host writes
// to linear ones, and checks of what the GPU wrote.
#pragma once

#include "replay/capture/buffer_contents.h"

namespace vkscope::capture {

// What a submit does first to each subresource of an image; nothing where it does not touch it.
using FirstAccesses = std::vector<std::optional<state::Access::Kind>>;

class ImageContents {
 public:
  ImageContents(Stream& stream, ReadBack& readBack, Tenants& tenants, uint64_t start)
      : stream_(stream), readBack_(readBack), tenants_(tenants), start_(start) {}

  bool isReached(Id image) const { return images_.contains(image); }
  // Before work that can reach the image starts. `acquired` must be waited for before a swapchain's image is read.
  void reach(const std::shared_ptr<Resource>& image, const std::shared_ptr<Queue>& queue, const FirstAccesses& first,
             std::span<const VkSemaphore> acquired, uint64_t now);
  // Once work is complete: each of its writes and discards in order, then `settle`.
  void apply(const state::Access& access);
  void settle();

  void mapped(const Memory& memory);
  void presented(Id image);
  // Stores the image written last, for a program that has no present to show.
  void storeLastWritten();
  void retire(Id image);

 private:
  // Later is higher, and any colour is above any depth.
  using Rank = std::pair<bool, uint64_t>;

  struct Tracked {
    std::shared_ptr<Resource> image;
    std::shared_ptr<Queue> queue;
    std::map<size_t, Rank> unchecked;  // By subresource.
    // Of a linear image that the host can map: each subresource as a replay has it.
    std::vector<trace::Hash> seen;
    uint64_t comparedAt = 0;
  };

  void storeFirst(Tracked& tracked, const FirstAccesses& first, std::span<const VkSemaphore> acquired);
  void store(Tracked& tracked, size_t index, api::TraceCause cause);
  void check(Tracked& tracked, size_t index, api::TraceEvidence evidence);
  void observe(Tracked& tracked);

  Stream& stream_;
  ReadBack& readBack_;
  Tenants& tenants_;
  uint64_t start_;
  std::map<Id, Tracked> images_;
  std::set<Id> mappable_;
  uint64_t writes_ = 0;
  Rank bestStored_;
};

}  // namespace vkscope::capture
