// Knows when submitted work is complete, and when it cannot complete until the program does something more.
#pragma once

#include <list>

#include "replay/capture/objects.h"
#include "replay/state/access.h"

namespace vkscope::capture {

using Lock = std::unique_lock<std::mutex>;

// Whether a timeline semaphore has the value by now. True of any other wait.
bool isReached(const state::Batch::Point& wait);

// Signalled once all that is on the queue now is complete, and the host can see what it wrote. The caller holds the
// queue and the layer's lock.
class Fence {
 public:
  explicit Fence(Queue& queue);
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;
  ~Fence();

  bool wait(uint64_t timeoutNs) const;

 private:
  Device& device_;
  VkFence fence_ = VK_NULL_HANDLE;
};

// One submit.
struct Work {
  std::shared_ptr<Queue> queue;
  std::vector<state::Batch> batches;
  std::vector<std::shared_ptr<Resource>> reach;
  std::vector<state::Access> changes;  // Its writes and discards, in order.
  bool waitsForHostEvent = false;
  std::optional<Fence> fence;
};

// While capturing, the layer waits for each submit, so that it can tell the GPU's writes from the host's. It must not
// wait for one that depends on a signal still to come.
class InFlight {
 public:
  void add(std::shared_ptr<Work> work);
  // Waits, with the lock let go, for all that can complete, and gives what has. What remains is blocked.
  std::vector<std::shared_ptr<Work>> drain(Lock& lock);
  const std::list<std::shared_ptr<Work>>& blocked() const { return works_; }
  void forget(const Device& device);

 private:
  std::vector<std::shared_ptr<Work>> runnable() const;

  std::list<std::shared_ptr<Work>> works_;
};

// Waits for every queue of every device. False when one of them waits for a signal that is still to come.
bool waitUntilIdle();

}  // namespace vkscope::capture
