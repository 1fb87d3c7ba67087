#include "replay/state/submit.h"

#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

using api::idOf;
using api::items;

Batch::Point pointOf(const Objects& objects, VkSemaphore semaphore, uint64_t value) {
  return {idOf(semaphore), initialValueOf(objects, idOf(semaphore)).has_value(), value};
}

std::vector<Batch::Point> pointsOf(const Objects& objects, std::span<const VkSemaphore> semaphores,
                                   std::span<const uint64_t> values) {
  std::vector<Batch::Point> points;
  points.reserve(semaphores.size());
  for (size_t i = 0; i < semaphores.size(); ++i)
    points.push_back(pointOf(objects, semaphores[i], i < values.size() ? values[i] : 0));
  return points;
}

Batch batchOf(const Objects& objects, const VkSubmitInfo& info) {
  const auto* chained =
      api::findChained<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  const VkTimelineSemaphoreSubmitInfo values = chained ? *chained : VkTimelineSemaphoreSubmitInfo{};
  Batch batch;
  batch.waits = pointsOf(objects, items(info.pWaitSemaphores, info.waitSemaphoreCount),
                         items(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount));
  batch.signals = pointsOf(objects, items(info.pSignalSemaphores, info.signalSemaphoreCount),
                           items(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount));
  for (VkCommandBuffer each : items(info.pCommandBuffers, info.commandBufferCount))
    batch.commandBuffers.push_back(idOf(each));
  return batch;
}

Batch batchOf(const Objects& objects, const VkSubmitInfo2& info) {
  Batch batch;
  for (const auto& wait : items(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    batch.waits.push_back(pointOf(objects, wait.semaphore, wait.value));
  for (const auto& signal : items(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    batch.signals.push_back(pointOf(objects, signal.semaphore, signal.value));
  for (const auto& each : items(info.pCommandBufferInfos, info.commandBufferInfoCount))
    batch.commandBuffers.push_back(idOf(each.commandBuffer));
  return batch;
}

}  // namespace

std::vector<Batch> batchesOf(const Objects& objects, const api::Record& submit) {
  std::vector<Batch> batches;
  const auto add = [&](const auto* call) {
    if (!call) return;
    for (const auto& info : items(call->pSubmits, call->submitCount)) batches.push_back(batchOf(objects, info));
  };
  add(submit.get<api::QueueSubmit>());
  add(submit.get<api::QueueSubmit2>());
  return batches;
}

std::optional<uint64_t> initialValueOf(const Objects& objects, Id semaphore) {
  const auto* info = objects.infoOf<api::CreateSemaphore>(semaphore);
  const auto* type =
      info ? api::findChained<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO)
           : nullptr;
  if (!type || type->semaphoreType != VK_SEMAPHORE_TYPE_TIMELINE) return std::nullopt;
  return type->initialValue;
}

}  // namespace vkscope::state
