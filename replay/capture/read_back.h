// Reads the program's buffers and images, through its mappings or through its own queues.
#pragma once

#include <map>

#include "replay/capture/stream.h"
#include "replay/device/transfer.h"

namespace vkscope::capture {

// Each read gives nothing, and leaves a note in the trace, when it cannot be done.
class ReadBack {
 public:
  // What the image's layouts do not tell.
  struct Circumstances {
    uint32_t owner;  // As in device::Image.
    // Unless undefined: the program has just used host image copy on the subresource, which is in this layout.
    VkImageLayout hostLayout;
  };

  explicit ReadBack(Stream& stream) : stream_(stream) {}

  // The bytes are valid until the next read. The range is within the buffer.
  std::optional<ByteSpan> buffer(const Resource& buffer, state::Range range, Queue& queue);
  std::optional<Bytes> image(const Resource& image, const VkImageSubresource& subresource, Queue& queue,
                             Circumstances circumstances);

  // Makes later reads on the queue wait for these binary semaphores, and leaves them signalled for the program.
  static void borrow(Queue& queue, std::span<const VkSemaphore> semaphores);
  void release(const Device& device);

 private:
  device::Transfer& transferOn(Queue& queue);
  bool onQueue(const Resource& resource, Queue& user, const std::function<void(device::Transfer&)>& read);

  Stream& stream_;
  std::map<std::pair<Id, Id>, device::Transfer> transfers_;  // By device and queue.
  Bytes copied_;
};

}  // namespace vkscope::capture
