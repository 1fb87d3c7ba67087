// Follows submits, presents and the host's waits: all that orders work from outside its command buffers.
#pragma once

#include "replay/model/synchronisation/commands.h"
#include "replay/state/submit.h"

namespace vkscope::model::sync {

class Queues {
 public:
  Queues(const Model& model, Timeline& timeline, Conflicts& conflicts, Commands& commands);

  void run();
  // Afterwards: whether the host could have learnt, with no wait, that work at the first time was done before it
  // submitted that at the second.
  bool couldPollBetween(Time first, Time second) const;

 private:
  struct Signal {
    Point point;
    Stages given = 0;
    SharedClock gate;
  };
  using Slot = std::pair<Id, uint32_t>;  // A swapchain, and an index in it.

  void findPresentedImages();
  void useQueue(Id queue);
  void submit(NodeIndex node);
  void bindSparse(const api::QueueBindSparse& call, NodeIndex node);
  void present(const VkPresentInfoKHR& info, NodeIndex node);
  void acquire(Slot slot, VkSemaphore semaphore, VkFence fence, NodeIndex node);
  void followHost(const api::Record& call, NodeIndex node);

  Signal signalHere(Stages stages);
  void signal(const state::Batch::Point& semaphore, const Signal& signal);
  void signalFence(VkFence fence);
  const Signal* signalFor(const state::Batch::Point& semaphore) const;
  void wait(const Signal* signal, SyncMeans means, Stages stages, NodeIndex call);
  void hostWait(const Signal& signal, NodeIndex call);
  void retireFence(VkFence fence, NodeIndex call, bool waited);

  const Model& model_;
  Timeline& timeline_;
  Conflicts& conflicts_;
  Commands& commands_;
  size_t nextStep_ = 0;
  std::map<Id, uint32_t> queues_;
  std::map<const void*, size_t> batchesRun_;  // By a submit's arguments, since it may run in parts.
  std::unordered_map<Id, std::map<uint64_t, Signal>> semaphores_;  // By value; a binary one's is zero.
  std::unordered_map<Id, Signal> fences_;
  std::vector<std::pair<Signal, NodeIndex>> hostWaits_;
  std::map<uint32_t, size_t> hostWaitsSeen_;  // By queue.
  SharedClock host_;
  std::set<Time> pollable_;  // Signals that the host can read, and that it never waits for.
  std::set<Time> submitted_;
  std::map<Slot, const Resource*> images_;
  std::map<Slot, SharedClock> presented_;
};

}  // namespace vkscope::model::sync
