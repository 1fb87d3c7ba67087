#include "replay/model/synchronisation/queues.h"

#include "replay/api/structures.h"

namespace vkscope::model::sync {
namespace {

using api::idOf;
using api::items;

constexpr Stages kAllCommands = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;

Stages waitStagesOf(const api::Record& submit, size_t batch, size_t wait) {
  if (const auto* first = submit.get<api::QueueSubmit>()) {
    const VkPipelineStageFlags* stages = first->pSubmits[batch].pWaitDstStageMask;
    return stages ? stages[wait] : kAllCommands;
  }
  return submit.as<api::QueueSubmit2>().pSubmits[batch].pWaitSemaphoreInfos[wait].stageMask;
}

Stages signalStagesOf(const api::Record& submit, size_t batch, size_t signal) {
  const auto* second = submit.get<api::QueueSubmit2>();
  return second ? second->pSubmits[batch].pSignalSemaphoreInfos[signal].stageMask : kAllCommands;
}

Touch presentationOf(const Resource& image, const Point& point, NodeIndex call) {
  Touch touch{{point}, Operation::Role::Presentation, call};
  touch.footprint.resource = &image;
  return touch;
}

}  // namespace

Queues::Queues(const Model& model, Timeline& timeline, Conflicts& conflicts, Commands& commands)
    : model_(model), timeline_(timeline), conflicts_(conflicts), commands_(commands) {
  findPresentedImages();
}

// A present names indices. The images are those that the trace checks just before it.
void Queues::findPresentedImages() {
  std::map<NodeIndex, std::vector<const Resource*>> shown;
  for (const Step& step : model_.steps()) {
    const auto* check = step.record.get<api::TraceCheck>();
    if (!step.isBatch() && check && check->evidence == api::TRACE_EVIDENCE_PRESENTED &&
        step.node < model_.tree().size())
      shown[step.node].push_back(model_.findResource(check->resource));
  }
  for (const auto& [node, images] : shown) {
    const auto* call = model_.tree()[node].call.get<api::QueuePresentKHR>();
    if (!call || call->pPresentInfo->swapchainCount != images.size()) continue;
    for (size_t i = 0; i < images.size(); ++i)
      images_[{idOf(call->pPresentInfo->pSwapchains[i]), call->pPresentInfo->pImageIndices[i]}] = images[i];
  }
}

void Queues::run() {
  const Tree& tree = model_.tree();
  for (NodeIndex node = kRoot; node < tree.size();) {
    if (tree[node].kind == NodeKind::Submit) {
      submit(node);
      node = tree[node].end;
    } else {
      if (tree[node].isLeaf()) followHost(tree[node].call, node);
      ++node;
    }
  }
}

// What the host has waited for comes before all that it submits afterwards.
void Queues::useQueue(Id queue) {
  const uint32_t index = queues_.try_emplace(queue, queues_.size() + 1).first->second;
  timeline_.useQueue(index);
  for (size_t& seen = hostWaitsSeen_[index]; seen < hostWaits_.size(); ++seen)
    wait(&hostWaits_[seen].first, SyncMeans::HostWait, kAllCommands, hostWaits_[seen].second);
  timeline_.tick();
  submitted_.insert(timeline_.now(0).time);
}

void Queues::submit(NodeIndex node) {
  const Node& part = model_.tree()[node];
  const api::Record& call = part.call;
  const std::vector<Step>& steps = model_.steps();
  const std::vector<state::Batch> batches = state::batchesOf(model_, call);
  const auto hasCome = [&](const state::Batch::Point& wait) {
    return !wait.timeline ||
           (semaphores_.contains(wait.semaphore) && semaphores_[wait.semaphore].rbegin()->first >= wait.value);
  };
  useQueue(api::firstHandleOf(call));
  for (size_t& index = batchesRun_[call.arguments]; index < batches.size(); ++index) {
    const state::Batch& batch = batches[index];
    while (nextStep_ < steps.size() && !steps[nextStep_].isBatch()) ++nextStep_;
    const bool runsHere = batch.commandBuffers.empty()
                              ? part.continuation == kRoot || std::ranges::all_of(batch.waits, hasCome)
                              : nextStep_ < steps.size() && steps[nextStep_].node < part.end;
    if (!runsHere) return;
    for (size_t i = 0; i < batch.waits.size(); ++i)
      wait(signalFor(batch.waits[i]), SyncMeans::Semaphore, waitStagesOf(call, index, i), node);
    if (!batch.commandBuffers.empty()) commands_.run(steps[nextStep_++]);
    for (size_t i = 0; i < batch.signals.size(); ++i)
      signal(batch.signals[i], signalHere(signalStagesOf(call, index, i)));
  }
  const auto* first = call.get<api::QueueSubmit>();
  signalFence(first ? first->fence : call.as<api::QueueSubmit2>().fence);
}

// It touches no resource, but passes on what it waits for.
void Queues::bindSparse(const api::QueueBindSparse& call, NodeIndex node) {
  useQueue(idOf(call.queue));
  for (const VkBindSparseInfo& info : items(call.pBindInfo, call.bindInfoCount)) {
    const auto* chained =
        api::findChained<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const VkTimelineSemaphoreSubmitInfo values = chained ? *chained : VkTimelineSemaphoreSubmitInfo{};
    const auto pointOf = [&](VkSemaphore semaphore, std::span<const uint64_t> given, size_t i) {
      return state::Batch::Point{idOf(semaphore), state::initialValueOf(model_, idOf(semaphore)).has_value(),
                                 i < given.size() ? given[i] : 0};
    };
    for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i)
      wait(signalFor(
               pointOf(info.pWaitSemaphores[i], items(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount), i)),
           SyncMeans::Semaphore, VK_PIPELINE_STAGE_2_NONE, node);
    for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i)
      signal(
          pointOf(info.pSignalSemaphores[i], items(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount), i),
          signalHere(kAllCommands));
  }
  signalFence(call.fence);
}

void Queues::present(const VkPresentInfoKHR& info, NodeIndex node) {
  timeline_.tick();
  submitted_.insert(timeline_.now(0).time);
  SharedClock clock = host_;
  for (VkSemaphore semaphore : items(info.pWaitSemaphores, info.waitSemaphoreCount))
    if (const Signal* signal = signalFor({idOf(semaphore)})) clock = join(clock, signal->gate);
  for (uint32_t i = 0; i < info.swapchainCount; ++i) {
    const Slot slot{idOf(info.pSwapchains[i]), info.pImageIndices[i]};
    presented_[slot] = clock;
    if (!images_.contains(slot)) continue;
    Touch touch = presentationOf(*images_[slot], {kPresentationEngine, timeline_.now(0).time}, node);
    touch.clock = clock;
    conflicts_.check(touch);
  }
}

// The presentation engine may read the image until it signals.
void Queues::acquire(Slot slot, VkSemaphore semaphore, VkFence fence, NodeIndex node) {
  timeline_.useQueue(kPresentationEngine);
  timeline_.tick();
  if (images_.contains(slot)) conflicts_.remember(presentationOf(*images_[slot], timeline_.now(kEveryStage), node));
  Signal released = signalHere(kAllCommands);
  released.gate = join(released.gate, presented_[slot]);
  if (semaphore) signal({idOf(semaphore)}, released);
  if (!fence) return;
  fences_[idOf(fence)] = released;
  pollable_.insert(released.point.time);
}

void Queues::followHost(const api::Record& call, NodeIndex node) {
  if (const auto* fences = call.get<api::WaitForFences>()) {
    // The trace does not say which of several ended a wait for any, so all count.
    for (VkFence fence : items(fences->pFences, fences->fenceCount)) retireFence(fence, node, true);
  } else if (const auto* reset = call.get<api::ResetFences>()) {
    for (VkFence fence : items(reset->pFences, reset->fenceCount)) retireFence(fence, node, false);
  } else if (const auto* destroy = call.get<api::DestroyFence>()) {
    retireFence(destroy->fence, node, false);
  } else if (const auto* values = call.get<api::WaitSemaphores>()) {
    const VkSemaphoreWaitInfo& info = *values->pWaitInfo;
    for (uint32_t i = 0; i < info.semaphoreCount; ++i) {
      const Signal* signal = signalFor({idOf(info.pSemaphores[i]), true, info.pValues[i]});
      if (!signal) continue;
      hostWait(*signal, node);
      pollable_.erase(signal->point.time);
    }
  } else if (const auto* given = call.get<api::SignalSemaphore>()) {
    semaphores_[idOf(given->pSignalInfo->semaphore)][given->pSignalInfo->value] = {};
  } else if (call.call == api::CallId::QueueWaitIdle || call.call == api::CallId::DeviceWaitIdle) {
    const Id subject = api::firstHandleOf(call);
    for (const auto& [queue, index] : queues_) {
      const state::Object* object = model_.find(queue);
      if (queue != subject && (!object || api::firstHandleOf(object->creation) != subject)) continue;
      timeline_.useQueue(index);
      hostWait(signalHere(kAllCommands), node);
    }
  } else if (const auto* sparse = call.get<api::QueueBindSparse>()) {
    bindSparse(*sparse, node);
  } else if (const auto* shown = call.get<api::QueuePresentKHR>()) {
    present(*shown->pPresentInfo, node);
  } else if (const auto* next = call.get<api::AcquireNextImageKHR>()) {
    if (next->pImageIndex) acquire({idOf(next->swapchain), *next->pImageIndex}, next->semaphore, next->fence, node);
  } else if (const auto* next2 = call.get<api::AcquireNextImage2KHR>()) {
    const VkAcquireNextImageInfoKHR& info = *next2->pAcquireInfo;
    if (next2->pImageIndex) acquire({idOf(info.swapchain), *next2->pImageIndex}, info.semaphore, info.fence, node);
  }
}

Queues::Signal Queues::signalHere(Stages stages) {
  timeline_.tick();
  const Source source = timeline_.here();
  return {source.point, stages, source.gate(sourceScope(stages).execution)};
}

void Queues::signal(const state::Batch::Point& semaphore, const Signal& signal) {
  semaphores_[semaphore.semaphore][semaphore.timeline ? semaphore.value : 0] = signal;
  if (semaphore.timeline) pollable_.insert(signal.point.time);
}

void Queues::signalFence(VkFence fence) {
  if (!fence) return;
  const Signal& signal = fences_[idOf(fence)] = signalHere(kAllCommands);
  pollable_.insert(signal.point.time);
}

// Null for a signal from before the trace. A value that comes from outside it follows all the lower ones.
const Queues::Signal* Queues::signalFor(const state::Batch::Point& semaphore) const {
  const auto signals = semaphores_.find(semaphore.semaphore);
  if (signals == semaphores_.end()) return nullptr;
  if (semaphore.timeline && semaphore.value <= state::initialValueOf(model_, semaphore.semaphore)) return nullptr;
  const auto found = signals->second.lower_bound(semaphore.timeline ? semaphore.value : 0);
  return found == signals->second.end() ? &signals->second.rbegin()->second : &found->second;
}

void Queues::wait(const Signal* signal, SyncMeans means, Stages stages, NodeIndex call) {
  if (!signal || !signal->gate) return;
  timeline_.tick();
  timeline_.add({call, means, sourceScope(signal->given), destinationScope(stages), signal->point, signal->gate});
}

void Queues::hostWait(const Signal& signal, NodeIndex call) {
  hostWaits_.emplace_back(signal, call);
  host_ = join(host_, signal.gate);
}

// A program may reset or destroy a fence only once it has seen it signalled.
void Queues::retireFence(VkFence fence, NodeIndex call, bool waited) {
  const auto retired = fences_.extract(idOf(fence));
  if (!retired) return;
  hostWait(retired.mapped(), call);
  if (waited) pollable_.erase(retired.mapped().point.time);
}

bool Queues::couldPollBetween(Time first, Time second) const {
  const auto signal = pollable_.upper_bound(first);
  const auto submit = signal == pollable_.end() ? submitted_.end() : submitted_.upper_bound(*signal);
  return submit != submitted_.end() && *submit <= second;
}

}  // namespace vkscope::model::sync
