// Hooks for submits, presents, queue labels, signals and waits: where captures begin and end.

#include <algorithm>

#include "replay/capture/earlier_use.h"
#include "replay/capture/hooks.h"
#include "replay/capture/layout_order.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::capture {
namespace {

using api::CallId;
using state::Label;

// A program that never ends its labels must not make the idle layer grow.
constexpr size_t kMaxOpenLabels = 64;

std::shared_ptr<Queue> queueOf(const api::Record& call) {
  return registry().get<Queue>(deviceOf(call), VK_OBJECT_TYPE_QUEUE, api::firstHandleOf(call));
}

uint64_t invokeOnQueue(const api::Record& call) {
  std::unique_lock<std::timed_mutex> use;
  const std::shared_ptr<Queue> queue = queueOf(call);
  if (queue) use = std::unique_lock(queue->use);
  return deviceOf(call).next.invoke(call);
}

void followLabel(std::vector<std::string>& open, const Label& label) {
  if (label.kind == Label::Kind::Begin && open.size() < kMaxOpenLabels) open.emplace_back(label.name);
  if (label.kind == Label::Kind::End && !open.empty()) open.pop_back();
}

// What VK_EXT_frame_boundary says in a chain: whether the frame ends. Nothing when it is not there.
std::optional<bool> boundaryIn([[maybe_unused]] const void* chain) {
#ifdef VK_EXT_frame_boundary
  if (const auto* boundary = api::findChained<VkFrameBoundaryEXT>(chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT))
    return (boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT) != 0;
#endif
  return std::nullopt;
}

template <class Info>
bool anyEndsFrame(const Info* infos, uint32_t count) {
  return std::ranges::any_of(api::items(infos, count), [](const Info& info) { return boundaryIn(info.pNext) == true; });
}

bool endsFrameByBoundary(const api::Record& submit) {
  if (const auto* call = submit.get<api::QueueSubmit>()) return anyEndsFrame(call->pSubmits, call->submitCount);
  const auto& call = submit.as<api::QueueSubmit2>();
  return anyEndsFrame(call.pSubmits, call.submitCount);
}

// Follows what a capture that starts later will need to know: layouts, labels and waits. True if it ends a frame.
bool follow(Queue& queue, const api::Record& submit, const PinnedObjects& objects) {
  const uint32_t family = objects.familyOfQueue(queue.id);
  ImageChanges changes(family);
  state::Effects effects(objects, nullptr, [&](const state::Access& access) { changes.add(access); });
  const auto notableOf = [](CommandBuffer& commandBuffer) {
    std::vector<api::Record> records;
    records.reserve(commandBuffer.notable.size());
    for (const api::RecordCopy& copy : commandBuffer.notable) records.push_back(copy.record());
    return records;
  };

  bool endsFrame = false;
  for (const state::Batch& batch : state::batchesOf(objects, submit)) {
    for (const state::Batch::Point& wait : batch.waits)
      if (wait.timeline) queue.highestWaits[wait.semaphore] = std::max(queue.highestWaits[wait.semaphore], wait.value);
    for (const Id commandBuffer : batch.commandBuffers) {
      if (const ObjectRef& recorded = objects.get(commandBuffer)) {
        markUsed(*recorded, director().frame());
        for (const StructureChange& change : static_cast<CommandBuffer&>(*recorded).structureChanges) change.apply();
      }
      forEachCommand(objects, commandBuffer, notableOf, [&](const api::Record& command) {
        const std::optional<Label> label = state::labelOf(command);
        if (!label) {
          effects.apply(command);
          return changes.addHandovers(command);
        }
        followLabel(queue.commandLabels, *label);
        director().sawCommandLabel(label->name);
        endsFrame |= label->kind == Label::Kind::Insert && label->name == kFrameEndLabel;
      });
    }
    layoutOrder().submit(queue.id, batch, std::exchange(changes, ImageChanges(family)));
  }
  return endsFrame;
}

uint64_t onSubmit(const api::Record& call) {
  const std::shared_ptr<Queue> queue = queueOf(call);
  if (!queue) return deviceOf(call).next.invoke(call);
  std::shared_ptr<Work> work;
  bool endsFrame = false;
  Lock lock(director().mutex);
  director().guard([&] {
    director().beforeSubmit(lock);
    const PinnedObjects objects;
    const Retained submit(*queue->device, call);
    if (Capture* capture = director().capture()) work = capture->prepare(submit, queue, objects);
    endsFrame = follow(*queue, submit.copy.record(), objects) || endsFrameByBoundary(call);
  });

  // While capturing, the lock keeps the trace in the driver's order. Otherwise the queue is taken first, so that a
  // capture that starts on another thread still waits for this submit.
  std::unique_lock use(queue->use);
  if (!work) lock.unlock();
  const uint64_t result = queue->device->next.invoke(call);
  use.unlock();
  if (!lock) lock.lock();

  director().guard([&] {
    if (work && director().capture()) {
      device::require(static_cast<VkResult>(result), "the program's submit");
      director().capture()->submitted(std::move(work));
    }
    director().afterSubmit(lock, endsFrame);
  });
  return result;
}

// The presentation engine owns an image from its present until it is acquired, and we must not touch it meanwhile.
void setAcquired(const Device& device, VkSwapchainKHR handle, uint32_t index, bool acquired) {
  const auto swapchain = registry().get<Object>(device, VK_OBJECT_TYPE_SWAPCHAIN_KHR, handle);
  if (!swapchain) return;
  for (Object* child : swapchain->children) {
    auto& image = static_cast<Resource&>(*child);
    if (image.swapchainIndex == index)
      image.acquired = acquired || image.layouts[0] == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR;
  }
}

uint64_t acquire(const api::Record& call, VkSwapchainKHR swapchain, const uint32_t* index) {
  Device& device = deviceOf(call);
  const uint64_t result = device.next.invoke(call);
  if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return result;
  director().locked([&](Lock&) {
    setAcquired(device, swapchain, *index, true);
    logCall(device, call);
  });
  return result;
}

uint64_t onReleaseImages(const api::Record& call) {
  Device& device = deviceOf(call);
  const auto& info = *call.as<api::ReleaseSwapchainImagesEXT>().pReleaseInfo;
  director().locked([&](Lock&) {
    for (const uint32_t index : api::items(info.pImageIndices, info.imageIndexCount))
      setAcquired(device, info.swapchain, index, false);
    logCall(device, call);
  });
  return device.next.invoke(call);
}

uint64_t onPresent(const api::Record& call) {
  director().locked([&](Lock& lock) {
    const std::shared_ptr<Queue> queue = queueOf(call);
    if (Capture* capture = queue ? director().settled(lock) : nullptr)
      capture->present(Retained(*queue->device, call), queue, PinnedObjects());
    const VkPresentInfoKHR& info = *call.as<api::QueuePresentKHR>().pPresentInfo;
    for (uint32_t i = 0; i < info.swapchainCount; ++i)
      setAcquired(deviceOf(call), info.pSwapchains[i], info.pImageIndices[i], false);
  });
  const uint64_t result = invokeOnQueue(call);
  const bool endsFrame = boundaryIn(call.as<api::QueuePresentKHR>().pPresentInfo->pNext).value_or(true);
  director().locked([&](Lock& lock) { director().afterPresent(lock, endsFrame); });
  return result;
}

uint64_t onQueueLabel(const api::Record& call) {
  const uint64_t result = invokeOnQueue(call);
  director().locked([&](Lock& lock) {
    const std::shared_ptr<Queue> queue = queueOf(call);
    const std::optional<Label> label = state::labelOf(call);
    if (!queue || !label) return;
    if (label->kind == Label::Kind::Begin) director().beginQueueLabel(*queue, label->name);
    followLabel(queue->queueLabels, *label);
    logCall(*queue->device, call);
    if (label->kind == Label::Kind::End) director().endQueueLabel(lock, *queue);
  });
  return result;
}

// The program has learnt that work is complete, and may now write over its results: we must see them first.
uint64_t afterWait(const api::Record& call, uint64_t result) {
  if (!director().isCapturing() || result != VK_SUCCESS) return result;
  director().locked([&](Lock& lock) {
    if (director().settled(lock) && api::callOf(call.call).role != api::Role::Query) logCall(deviceOf(call), call);
  });
  return result;
}

uint64_t onWait(const api::Record& call) { return afterWait(call, deviceOf(call).next.invoke(call)); }
uint64_t onQueueWait(const api::Record& call) { return afterWait(call, invokeOnQueue(call)); }

uint64_t onBindSparse(const api::Record& call) {
  const uint64_t result = onQueueWait(call);
  if (const auto& bind = call.as<api::QueueBindSparse>(); anyEndsFrame(bind.pBindInfo, bind.bindInfoCount))
    director().locked([](Lock& lock) { director().afterSubmit(lock, true); });
  return result;
}

uint64_t onDeviceWait(const api::Record& call) {
  const Device& device = deviceOf(call);
  std::vector<std::unique_lock<std::timed_mutex>> uses;
  std::vector<Queue*> queues;
  director().locked([&](Lock&) { queues = device.queues; });
  uses.reserve(queues.size());
  for (Queue* queue : queues) uses.emplace_back(queue->use);
  const uint64_t result = device.next.invoke(call);
  uses.clear();
  return afterWait(call, result);
}

uint64_t onSignal(const api::Record& call) {
  Device& device = deviceOf(call);
  if (!director().isCapturing()) return device.next.invoke(call);
  Lock lock(director().mutex);
  director().guard([&] {
    if (Capture* capture = director().settled(lock)) capture->beforeSignal();
    logCall(device, call);
  });
  const uint64_t result = device.next.invoke(call);
  director().guard([&] { director().settled(lock); });
  return result;
}

uint64_t onGetQueue(const api::Record& call) {
  return createPatched(call, call, [](Object& queue) {
    // Another thread may use it for a capture before the loader has seen it, and the loader never sees a layer's own.
    device::require(queue.device->adopt(queue.device->as<VkDevice>(), queue.as<VkQueue>()), "registering a queue");
    queue.device->queues.push_back(static_cast<Queue*>(&queue));
  });
}

}  // namespace

std::vector<NamedHook> queueHooks() {
  return {
      {CallId::GetDeviceQueue, onGetQueue},
      {CallId::GetDeviceQueue2, onGetQueue},
      {CallId::QueueSubmit, onSubmit},
      {CallId::QueueSubmit2, onSubmit},
      {CallId::AcquireNextImageKHR,
       [](const api::Record& call) {
         const auto& given = call.as<api::AcquireNextImageKHR>();
         return acquire(call, given.swapchain, given.pImageIndex);
       }},
      {CallId::AcquireNextImage2KHR,
       [](const api::Record& call) {
         const auto& given = call.as<api::AcquireNextImage2KHR>();
         return acquire(call, given.pAcquireInfo->swapchain, given.pImageIndex);
       }},
      {CallId::QueuePresentKHR, onPresent},
      {CallId::ReleaseSwapchainImagesEXT, onReleaseImages},
      {CallId::QueueBeginDebugUtilsLabelEXT, onQueueLabel},
      {CallId::QueueInsertDebugUtilsLabelEXT, onQueueLabel},
      {CallId::QueueEndDebugUtilsLabelEXT, onQueueLabel},
      {CallId::QueueBindSparse, onBindSparse},
      {CallId::QueueWaitIdle, onQueueWait},
      {CallId::DeviceWaitIdle, onDeviceWait},
      {CallId::WaitForFences, onWait},
      {CallId::WaitSemaphores, onWait},
      {CallId::GetFenceStatus, onWait},
      {CallId::GetSemaphoreCounterValue, onWait},
      {CallId::SignalSemaphore, onSignal},
      {CallId::SetEvent, onSignal},
  };
}

}  // namespace vkscope::capture
