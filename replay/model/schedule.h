// Puts batches in one serial order: a batch that waits for a timeline value comes after the signal, else call order.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "replay/model/tree.h"
#include "replay/state/submit.h"

namespace vkscope::model {

struct Submit {
  api::Record call;
  uint32_t number = 0;
  std::deque<state::Batch> batches;  // Those that have not run.
  NodeIndex node = kRoot;            // Of the part that ran last.
};

class Schedule {
 public:
  // `run` is given a submit and those of its batches that can run one after another.
  using Run = std::function<void(Submit&, const std::vector<state::Batch>&)>;

  Schedule(const state::Objects& objects, std::span<const api::Record> events, Run run);

  void submit(const api::Record& call, uint32_t number);
  void signal(api::Id semaphore, uint64_t value);

  // What was still waiting when the trace ended never ran in the capture, and does not run in a replay.
  size_t waiting() const;

 private:
  uint64_t& valueOf(api::Id semaphore);
  bool canRun(const state::Batch& batch);
  // The queue of the earliest submit that is first in its queue and can run, if there is one.
  std::deque<Submit>* nextQueue();
  void advance();

  const state::Objects& objects_;
  Run run_;
  std::unordered_map<api::Id, uint64_t> values_;
  std::unordered_map<api::Id, uint64_t> highestSignals_;
  std::map<api::Id, std::deque<Submit>> waiting_;  // By queue; none is empty.
};

}  // namespace vkscope::model
