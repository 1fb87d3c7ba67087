#include "replay/capture/in_flight.h"

#include <algorithm>
#include <set>

#include "replay/base/error.h"
#include "replay/device/transfer.h"

namespace vkscope::capture {
namespace {

using Point = state::Batch::Point;

constexpr uint64_t kSecondNs = 1'000'000'000;
// Work that waits for nothing and takes longer than this has hung.
constexpr uint64_t kLongestWorkSeconds = 600;
// How long a queue may wait for a timeline value before a capture's start is put off.
constexpr uint64_t kStallSeconds = 2;

[[noreturn]] void failAsHung() {
  fail(ErrorCode::Device, "the device did not finish its work in {} seconds", kLongestWorkSeconds);
}

// A fence alone does not make the device's writes visible to the host, even in coherent memory, and the program may
// put its own barrier in a later submit. Null for a queue that takes no barriers.
VkCommandBuffer hostBarrierFor(const Queue& queue) {
  Device& device = *queue.device;
  const uint32_t family = PinnedObjects().familyOfQueue(queue.id);
  if (!(device.families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT)))
    return VK_NULL_HANDLE;
  if (const auto found = device.hostBarriers.find(family); found != device.hostBarriers.end()) return found->second;

  const device::Functions& vk = device.next;
  auto* const handle = device.as<VkDevice>();
  const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  VkCommandPool pool = VK_NULL_HANDLE;
  device::require(vk.call<api::CreateCommandPool>(handle, &info, nullptr, &pool), "creating a command pool");
  device.ownPools.push_back(pool);
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  device::require(vk.call<api::AllocateCommandBuffers>(handle, &one, &commands), "allocating a command buffer");
  device::require(device.adopt(handle, commands), "registering a command buffer");
  const VkCommandBufferBeginInfo often{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  device::require(vk.call<api::BeginCommandBuffer>(commands, &often), "beginning a command buffer");
  device::fullBarrier(vk, commands);
  device::require(vk.call<api::EndCommandBuffer>(commands), "recording commands");
  return device.hostBarriers[family] = commands;
}

}  // namespace

bool isReached(const Point& wait) {
  const ObjectRef semaphore = wait.timeline ? registry().find(wait.semaphore) : nullptr;
  if (!semaphore || !semaphore->alive) return true;
  uint64_t value = 0;
  const Device& device = *semaphore->device;
  device.next.call<api::GetSemaphoreCounterValue>(device.as<VkDevice>(), semaphore->as<VkSemaphore>(), &value);
  return value >= wait.value;
}

Fence::Fence(Queue& queue) : device_(*queue.device) {
  auto* const barrier = hostBarrierFor(queue);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &barrier};
  const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  device::require(device_.next.call<api::CreateFence>(device_.as<VkDevice>(), &info, nullptr, &fence_),
                  "creating a fence");
  const VkResult result = device_.next.call<api::QueueSubmit>(queue.as<VkQueue>(), barrier ? 1U : 0U, &submit, fence_);
  if (result != VK_SUCCESS) device_.strayFences.push_back(fence_);
  device::require(result, "submitting a fence");
}

Fence::~Fence() {
  if (device_.next.call<api::GetFenceStatus>(device_.as<VkDevice>(), fence_) == VK_NOT_READY) {
    device_.strayFences.push_back(fence_);
  } else {
    device_.next.call<api::DestroyFence>(device_.as<VkDevice>(), fence_, nullptr);
  }
}

bool Fence::wait(uint64_t timeoutNs) const {
  const VkResult result =
      device_.next.call<api::WaitForFences>(device_.as<VkDevice>(), 1U, &fence_, VK_TRUE, timeoutNs);
  device::require(result, "the program's work");
  return result == VK_SUCCESS;
}

void InFlight::add(std::shared_ptr<Work> work) {
  const std::lock_guard use(work->queue->use);
  work->fence.emplace(*work->queue);
  works_.push_back(std::move(work));
}

// In an order in which they can run.
std::vector<std::shared_ptr<Work>> InFlight::runnable() const {
  std::vector<std::shared_ptr<Work>> found;
  std::unordered_map<Id, uint64_t> promised;
  const auto canRun = [&](const Work& work) {
    for (const state::Batch& batch : work.batches) {
      for (const Point& wait : batch.waits)
        if (wait.value > promised[wait.semaphore] && !isReached(wait)) return false;
      for (const Point& signal : batch.signals)
        promised[signal.semaphore] = std::max(promised[signal.semaphore], signal.value);
    }
    return !work.waitsForHostEvent || (work.fence && work.fence->wait(0));
  };
  // Each round can free one more batch.
  size_t rounds = 0;
  for (const auto& work : works_) rounds += std::max<size_t>(work->batches.size(), 1);
  while (rounds-- > 0 && found.size() < works_.size()) {
    std::set<const Queue*> stalled;
    const auto before = std::pair(found.size(), promised);
    for (const auto& work : works_) {
      if (std::ranges::find(found, work) != found.end() || stalled.contains(work->queue.get())) continue;
      if (canRun(*work)) {
        found.push_back(work);
      } else {
        stalled.insert(work->queue.get());
      }
    }
    if (before == std::pair(found.size(), promised)) break;
  }
  return found;
}

std::vector<std::shared_ptr<Work>> InFlight::drain(Lock& lock) {
  const auto isRunning = [](const std::shared_ptr<Work>& work) { return work->fence && !work->fence->wait(0); };
  std::vector<std::shared_ptr<Work>> ready = runnable();
  // Other threads may submit, or drain, while the lock is let go.
  for (auto running = std::ranges::find_if(ready, isRunning); running != ready.end();
       running = std::ranges::find_if(ready, isRunning)) {
    {
      lock.unlock();
      const std::unique_ptr<Lock, void (*)(Lock*)> again(&lock, [](Lock* each) { each->lock(); });
      if (const auto& fence = (*running)->fence; fence && !fence->wait(kLongestWorkSeconds * kSecondNs)) failAsHung();
    }
    ready = runnable();
  }
  for (const auto& work : ready) {
    works_.remove(work);
    work->queue->blocked = false;
  }
  for (const auto& work : works_) work->queue->blocked = true;
  return ready;
}

void InFlight::forget(const Device& device) {
  works_.remove_if([&](const auto& work) {
    if (work->queue->device == &device) work->queue->blocked = false;
    return work->queue->device == &device;
  });
}

bool waitUntilIdle() {
  for (const ObjectRef& object :
       registry().alive([](const Object& each) { return each.type == VK_OBJECT_TYPE_QUEUE; })) {
    auto& queue = static_cast<Queue&>(*object);
    std::unique_lock use(queue.use, std::defer_lock);
    std::optional<Fence> fence;
    for (uint64_t seconds = 1;; ++seconds) {
      if (!fence && use.try_lock_for(std::chrono::seconds(1))) {
        fence.emplace(queue);
        use.unlock();
      }
      if (fence && fence->wait(kSecondNs)) break;
      const auto isOver = [](const auto& wait) { return isReached({wait.first, true, wait.second}); };
      if (seconds >= kStallSeconds && !std::ranges::all_of(queue.highestWaits, isOver)) return false;
      if (seconds >= kLongestWorkSeconds) failAsHung();
    }
  }
  return true;
}

}  // namespace vkscope::capture
