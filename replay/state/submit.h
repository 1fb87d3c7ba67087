// One description of a submit's batches, for vkQueueSubmit and vkQueueSubmit2 alike.
#pragma once

#include <vector>

#include "replay/state/objects.h"

namespace vkscope::state {

struct Batch {
  struct Point {
    Id semaphore = 0;
    bool timeline = false;
    uint64_t value = 0;
  };

  std::vector<Point> waits;
  std::vector<Id> commandBuffers;
  std::vector<Point> signals;
};

inline bool isSubmit(api::CallId call) { return call == api::CallId::QueueSubmit || call == api::CallId::QueueSubmit2; }

std::vector<Batch> batchesOf(const Objects& objects, const api::Record& submit);

// Nothing for a binary semaphore.
std::optional<uint64_t> initialValueOf(const Objects& objects, Id semaphore);

}  // namespace vkscope::state
