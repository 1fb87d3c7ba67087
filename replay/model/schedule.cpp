#include "replay/model/schedule.h"

#include <algorithm>

namespace vkscope::model {

Schedule::Schedule(const state::Objects& objects, std::span<const api::Record> events, Run run)
    : objects_(objects), run_(std::move(run)) {
  const auto expect = [&](api::Id semaphore, uint64_t value) {
    highestSignals_[semaphore] = std::max(highestSignals_[semaphore], value);
  };
  for (const api::Record& event : events) {
    if (const auto* call = event.get<api::SignalSemaphore>())
      expect(api::idOf(call->pSignalInfo->semaphore), call->pSignalInfo->value);
    for (const state::Batch& batch : state::batchesOf(objects, event))
      for (const state::Batch::Point& point : batch.signals) expect(point.semaphore, point.value);
  }
}

uint64_t& Schedule::valueOf(api::Id semaphore) {
  return values_.try_emplace(semaphore, state::initialValueOf(objects_, semaphore).value_or(0)).first->second;
}

void Schedule::submit(const api::Record& call, uint32_t number) {
  const std::vector<state::Batch> batches = state::batchesOf(objects_, call);
  Submit& added =
      waiting_[api::firstHandleOf(call)].emplace_back(Submit{call, number, {batches.begin(), batches.end()}});
  if (batches.empty()) added.batches.emplace_back();
  advance();
}

void Schedule::signal(api::Id semaphore, uint64_t value) {
  valueOf(semaphore) = std::max(valueOf(semaphore), value);
  advance();
}

// A binary semaphore's signal is always submitted before its wait. A value that nothing in the trace signals came from
// outside it, or after its end.
bool Schedule::canRun(const state::Batch& batch) {
  return std::ranges::all_of(batch.waits, [&](const state::Batch::Point& wait) {
    return !wait.timeline || wait.value <= valueOf(wait.semaphore) || wait.value > highestSignals_[wait.semaphore];
  });
}

std::deque<Submit>* Schedule::nextQueue() {
  std::deque<Submit>* next = nullptr;
  for (auto& [queue, submits] : waiting_)
    if ((!next || submits.front().number < next->front().number) && canRun(submits.front().batches.front()))
      next = &submits;
  return next;
}

void Schedule::advance() {
  while (std::deque<Submit>* queue = nextQueue()) {
    Submit& submit = queue->front();
    std::vector<state::Batch> ready;
    while (!submit.batches.empty() && canRun(submit.batches.front())) {
      ready.push_back(std::move(submit.batches.front()));
      submit.batches.pop_front();
      for (const state::Batch::Point& point : ready.back().signals)
        valueOf(point.semaphore) = std::max(valueOf(point.semaphore), point.value);
    }
    run_(submit, ready);
    if (!submit.batches.empty()) continue;
    if (queue->size() > 1)
      queue->pop_front();
    else
      waiting_.erase(api::firstHandleOf(submit.call));
  }
}

size_t Schedule::waiting() const {
  size_t count = 0;
  for (const auto& [queue, submits] : waiting_) count += submits.size();
  return count;
}

}  // namespace vkscope::model
