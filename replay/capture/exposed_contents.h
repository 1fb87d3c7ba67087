// Resources that can change where the layer does not see it, and the contents of such buffers.
#pragma once

#include "replay/capture/in_flight.h"
#include "replay/capture/read_back.h"

namespace vkscope::capture {

// Its memory is imported from a file descriptor or can be exported, so another process or API may write it.
bool isShared(const Resource& resource);
// It is shared, or it is sparse or has memory for each plane, where the layer does not follow the host's writes.
// Such a resource is read before each submit that can reach it, and checked as soon as the GPU has written it. It is
// never read later than that, when its memory may be gone.
bool isExposed(const Resource& resource);
// A sparse resource can be far larger than any memory.
bool isTooLargeToRead(const Resource& resource);

// Before the work's exposed resources are read: waits for what may still be writing them, and names in the trace what
// a replay cannot have. `binaryWaits` are those of its first batch.
void awaitOutsideWrites(Stream& stream, const Work& work, std::span<const VkSemaphore> binaryWaits);

class ExposedBuffers {
 public:
  ExposedBuffers(Stream& stream, ReadBack& readBack) : stream_(stream), readBack_(readBack) {}

  // Before work that can reach the buffer starts.
  void reach(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue);
  // Once work is complete: each of its writes and discards in order, then `settle`.
  void apply(const state::Access& access);
  void settle();
  void retire(Id buffer) { buffers_.erase(buffer); }

 private:
  struct Tracked {
    std::shared_ptr<Resource> buffer;
    std::shared_ptr<Queue> queue;
    Bytes known;  // As a replay has it; empty when that is not known.
    state::RangeSet unchecked;
    bool written = false;
  };

  Bytes read(const Tracked& tracked);

  Stream& stream_;
  ReadBack& readBack_;
  std::map<Id, Tracked> buffers_;
};

}  // namespace vkscope::capture
