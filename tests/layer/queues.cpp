// Shows several queue families on the driver's one queue. A batch is held back until all that it waits for has been
// passed on, so that one queue can wait for another's later signal, and the real queue never blocks.

#include <algorithm>
#include <deque>
#include <list>

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

constexpr uint32_t kQueuesInFamily = 2;

using Point = std::pair<VkSemaphore, uint64_t>;

struct Batch {
  api::RecordCopy submit;
  std::vector<Point> waits;
  std::vector<Point> signals;
  bool hangs = false;
};

struct Queue {
  const void* loaderTable;  // First, as in every dispatchable object.
  VkDevice device;
  VkQueue real;
  uint32_t family;
  uint32_t index;
  std::deque<Batch> held;
};

struct Queues {
  std::list<Queue> all;
  std::map<VkSemaphore, uint64_t> timelines;  // The value that each will reach with what has been passed on.
};

Queues& queues() {
  static auto* queues = new Queues;
  return *queues;
}

Queue& queueOf(VkQueue handle) { return *reinterpret_cast<Queue*>(handle); }

void promise(const Point& signal) {
  if (const auto timeline = queues().timelines.find(signal.first); timeline != queues().timelines.end())
    timeline->second = std::max(timeline->second, signal.second);
}

// A binary semaphore's signal is submitted before its wait, along with all that the signal waits for.
bool canRun(const Batch& batch) {
  return !batch.hangs && std::ranges::all_of(batch.waits, [](const Point& wait) {
    const auto timeline = queues().timelines.find(wait.first);
    return timeline == queues().timelines.end() || timeline->second >= wait.second;
  });
}

VkResult passOn() {
  VkResult result = VK_SUCCESS;
  for (bool moved = true; std::exchange(moved, false);) {
    for (Queue& queue : queues().all) {
      for (; !queue.held.empty() && canRun(queue.held.front()); queue.held.pop_front(), moved = true) {
        const Batch& batch = queue.held.front();
        result = std::min(result, static_cast<VkResult>(nextOf(queue.device).invoke(batch.submit.record())));
        std::ranges::for_each(batch.signals, promise);
      }
    }
  }
  layer().changed.notify_all();
  return result;
}

Batch batchOf(const VkSubmitInfo& info, std::vector<VkCommandBuffer>& commandBuffers) {
  const auto* values =
      api::findChained<VkTimelineSemaphoreSubmitInfo>(info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  Batch batch;
  for (uint32_t i = 0; values && i < values->waitSemaphoreValueCount && i < info.waitSemaphoreCount; ++i)
    batch.waits.emplace_back(info.pWaitSemaphores[i], values->pWaitSemaphoreValues[i]);
  for (uint32_t i = 0; values && i < values->signalSemaphoreValueCount && i < info.signalSemaphoreCount; ++i)
    batch.signals.emplace_back(info.pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
  for (VkCommandBuffer each : api::items(info.pCommandBuffers, info.commandBufferCount)) commandBuffers.push_back(each);
  return batch;
}

Batch batchOf(const VkSubmitInfo2& info, std::vector<VkCommandBuffer>& commandBuffers) {
  Batch batch;
  for (const auto& wait : api::items(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount))
    batch.waits.emplace_back(wait.semaphore, wait.value);
  for (const auto& signal : api::items(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount))
    batch.signals.emplace_back(signal.semaphore, signal.value);
  for (const auto& each : api::items(info.pCommandBufferInfos, info.commandBufferInfoCount))
    commandBuffers.push_back(each.commandBuffer);
  return batch;
}

template <class Call, class Info>
VkResult submit(VkQueue handle, uint32_t count, const Info* infos, VkFence fence) {
  Queue& queue = queueOf(handle);
  const std::lock_guard lock(layer().mutex);
  if (isLost(queue.device)) return VK_ERROR_DEVICE_LOST;
  api::Translator keep;
  std::vector<Batch> batches;
  std::vector<VkCommandBuffer> commandBuffers;
  for (const Info& info : api::items(infos, count)) {
    const size_t earlier = commandBuffers.size();
    batches.emplace_back(batchOf(info, commandBuffers))
        .submit.assign(api::Record::of(Call{queue.real, 1, &info}), keep);
    if (const VkResult result = countBatch(info.pNext, std::span(commandBuffers).subspan(earlier))) return result;
  }
  if (fence) batches.emplace_back().submit.assign(api::Record::of(Call{queue.real, 0, nullptr, fence}), keep);

  const Fate fate = fateOf(queue.device, commandBuffers);
  if (fate == Fate::Hangs) batches[0].hangs = true;
  // As on a GPU, the submit that loses the device succeeds.
  if (fate != Fate::Lost) std::ranges::move(batches, std::back_inserter(queue.held));
  return passOn();
}

VkResult waitIdle(VkDevice device, const Queue* only) {
  std::unique_lock lock(layer().mutex);
  const auto holdsWork = [&](const Queue& each) {
    return each.device == device && (!only || &each == only) && !each.held.empty();
  };
  layer().changed.wait(lock, [&] { return isLost(device) || std::ranges::none_of(queues().all, holdsWork); });
  const VkResult result = nextOf(device).call<api::DeviceWaitIdle>(device);
  return isLost(device) ? VK_ERROR_DEVICE_LOST : result;
}

VkResult present(VkQueue handle, const VkPresentInfoKHR* info) {
  const Queue& queue = queueOf(handle);
  const std::lock_guard lock(layer().mutex);
  return isLost(queue.device) ? VK_ERROR_DEVICE_LOST : nextOf(handle).call<api::QueuePresentKHR>(queue.real, info);
}

VkResult createSemaphore(VkDevice device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkSemaphore* semaphore) {
  const VkResult result = nextOf(device).call<api::CreateSemaphore>(device, info, allocator, semaphore);
  const auto* type =
      api::findChained<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const std::lock_guard lock(layer().mutex);
  queues().timelines.erase(*semaphore);
  if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) queues().timelines[*semaphore] = type->initialValue;
  return result;
}

VkResult signalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  const std::lock_guard lock(layer().mutex);
  const VkResult result = nextOf(device).call<api::SignalSemaphore>(device, info);
  promise({info->semaphore, info->value});
  return std::min(result, passOn());
}

void getQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue* handle) {
  const std::lock_guard lock(layer().mutex);
  *handle = VK_NULL_HANDLE;
  for (Queue& queue : queues().all)
    if (queue.device == device && queue.family == family && queue.index == index)
      *handle = reinterpret_cast<VkQueue>(&queue);
}

VkResult createPool(VkDevice device, const VkCommandPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                    VkCommandPool* pool) {
  if (info->queueFamilyIndex >= layer().settings.families.size())
    return refuse(text("there is no queue family {}", info->queueFamilyIndex));
  VkCommandPoolCreateInfo real = *info;
  real.queueFamilyIndex = 0;
  return nextOf(device).call<api::CreateCommandPool>(device, &real, allocator, pool);
}

VkResult setName(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
  if (info->objectType == VK_OBJECT_TYPE_QUEUE) return VK_SUCCESS;
  return nextOf(device).call<api::SetDebugUtilsObjectNameEXT>(device, info);
}

void listFamilies(VkPhysicalDevice physical, uint32_t* count, VkQueueFamilyProperties* families) {
  uint32_t one = 1;
  VkQueueFamilyProperties real{};
  layer().instance.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical, &one, &real);
  if (layer().settings.lacks.contains("timestamps")) real.timestampValidBits = 0;
  std::vector<VkQueueFamilyProperties> all;
  for (const VkQueueFlags flags : layer().settings.families)
    all.push_back({flags, kQueuesInFamily, real.timestampValidBits, real.minImageTransferGranularity});
  enumerate(all, count, families);
}

void listFamilies2(VkPhysicalDevice physical, uint32_t* count, VkQueueFamilyProperties2* families) {
  std::vector<VkQueueFamilyProperties> plain(families ? *count : 0);
  listFamilies(physical, count, families ? plain.data() : nullptr);
  for (uint32_t i = 0; families && i < *count; ++i) families[i].queueFamilyProperties = plain[i];
}

VkResult canPresent(VkPhysicalDevice physical, uint32_t family, VkSurfaceKHR surface, VkBool32* supported) {
  *supported = VK_FALSE;
  if (!(layer().settings.families[family] & VK_QUEUE_COMPUTE_BIT)) return VK_SUCCESS;
  return layer().instance.call<api::GetPhysicalDeviceSurfaceSupportKHR>(physical, 0U, surface, supported);
}

}  // namespace

void makeQueues(VkDevice device) {
  VkQueue real = VK_NULL_HANDLE;
  nextOf(device).call<api::GetDeviceQueue>(device, 0U, 0U, &real);
  const void* table = *reinterpret_cast<const void* const*>(device);
  // The loader's own code, below us, finds its tables through the real queue.
  *reinterpret_cast<const void**>(real) = table;
  for (uint32_t family = 0; family < layer().settings.families.size(); ++family)
    for (uint32_t index = 0; index < kQueuesInFamily; ++index)
      queues().all.push_back({table, device, real, family, index});
}

void dropQueues(VkDevice device) {
  queues().all.remove_if([&](const Queue& each) { return each.device == device; });
}

void addQueueHooks(Hooks& hooks) {
  hook<api::GetPhysicalDeviceQueueFamilyProperties>(hooks, listFamilies);
  hook<api::GetPhysicalDeviceQueueFamilyProperties2>(hooks, listFamilies2);
  hook<api::GetPhysicalDeviceSurfaceSupportKHR>(hooks, canPresent);
  hook<api::GetDeviceQueue>(hooks, getQueue);
  hook<api::GetDeviceQueue2>(hooks, [](VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
    getQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
  });
  hook<api::CreateCommandPool>(hooks, createPool);
  hook<api::CreateSemaphore>(hooks, createSemaphore);
  hook<api::SignalSemaphore>(hooks, signalSemaphore);
  hook<api::QueueSubmit>(hooks, submit<api::QueueSubmit>);
  hook<api::QueueSubmit2>(hooks, submit<api::QueueSubmit2>);
  hook<api::QueuePresentKHR>(hooks, present);
  hook<api::QueueWaitIdle>(hooks, [](VkQueue queue) { return waitIdle(queueOf(queue).device, &queueOf(queue)); });
  hook<api::DeviceWaitIdle>(hooks, [](VkDevice device) { return waitIdle(device, nullptr); });
  hook<api::QueueBindSparse>(hooks, [](VkQueue, uint32_t, const VkBindSparseInfo*, VkFence) {
    return refuse("no queue family can bind sparse memory");
  });
  hook<api::SetDebugUtilsObjectNameEXT>(hooks, setName);
  hook<api::QueueBeginDebugUtilsLabelEXT>(hooks, [](VkQueue, const VkDebugUtilsLabelEXT*) {});
  hook<api::QueueInsertDebugUtilsLabelEXT>(hooks, [](VkQueue, const VkDebugUtilsLabelEXT*) {});
  hook<api::QueueEndDebugUtilsLabelEXT>(hooks, [](VkQueue) {});
}

}  // namespace vkscope::gpu_like
