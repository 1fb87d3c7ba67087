// What the parts of the test layer share. The layer makes a driver with one queue and one memory type look like a GPU.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "replay/api/structures.h"
#include "replay/base/bytes.h"
#include "replay/base/text.h"
#include "replay/device/functions.h"

namespace vkscope::gpu_like {

// From the environment, as each instance is made. docs/hardware.md lists the variables.
struct Settings {
  std::vector<VkQueueFlags> families;
  std::vector<std::string> extensions;
  uint64_t alignment = 0;
  uint64_t allocations = 0;
  uint64_t crashAt = 0;
  uint64_t hangAt = 0;
  uint64_t loseAt = 0;
  bool countsAll = false;
  bool counters = false;
  bool lockIsTaken = false;  // By another program.
  bool executables = false;
  std::set<std::string> lacks;
  std::set<std::string> quirks;
};

// One instance at a time is served, with any number of devices.
struct Layer {
  Settings settings;
  device::Functions instance;
  // Guards all the layer's state. It is let go for every wait.
  std::mutex mutex;
  std::condition_variable changed;
};
Layer& layer();

// By a device, or one of its queues or command buffers.
const device::Functions& nextOf(const void* dispatchable);

// Says what the program did wrong, and gives the error to return.
VkResult refuse(const std::string& fault);

// The layer's entry points, by the call that each stands in for.
using Hooks = std::map<api::CallId, PFN_vkVoidFunction>;
template <class Call>
void hook(Hooks& hooks, typename Call::Function function) {
  hooks[Call::kId] = reinterpret_cast<PFN_vkVoidFunction>(function);
}
void addCounterHooks(Hooks& hooks);
void addExecutableHooks(Hooks& hooks);
void addFaultHooks(Hooks& hooks);
void addMemoryHooks(Hooks& hooks);
void addQueueHooks(Hooks& hooks);
// Last, since these go round the others.
void addQuirkHooks(Hooks& hooks);

// The extensions that the layer itself implements, as far as the settings ask for them.
std::vector<std::string> ownExtensions();
bool isOwnCall(api::CallId call);
void addOwnExtensionHooks(Hooks& hooks);
// Makes the device without them, and notes which of their features the program has enabled.
VkResult createWithoutOwn(VkDeviceCreateInfo info, VkDevice* device,
                          const std::function<VkResult(const VkDeviceCreateInfo&)>& create);

// The rest need the lock.
struct OwnFeatures {
  bool counterPools = false;
  bool executableInfo = false;
};
OwnFeatures ownFeaturesOf(VkDevice device);

void beginCounting(VkCommandBuffer commands);
// Gives the performance queries of one batch their values for its counter pass.
VkResult countBatch(const void* submitChain, std::span<const VkCommandBuffer> commandBuffers);

void makeQueues(VkDevice device);
void dropQueues(VkDevice device);
void dropMemory(VkDevice device);
// Flushes all cached memory, and then may invalidate it.
void writeBackCaches(bool invalidate);

enum class Fate : uint8_t { Runs, Hangs, Lost };
// Counts the submit, and crashes if this is the one.
Fate fateOf(VkDevice device, std::span<const VkCommandBuffer> commandBuffers);
bool isLost(VkDevice device);
void forgetFaults(VkDevice device);

// Answers a call that asks for a count or for that many items.
template <class Item>
VkResult enumerate(const std::vector<Item>& all, uint32_t* count, Item* items) {
  *count = items ? std::min<size_t>(*count, all.size()) : all.size();
  if (items) std::copy_n(all.begin(), *count, items);
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

}  // namespace vkscope::gpu_like
