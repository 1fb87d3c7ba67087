// Does what the specification lets a driver do, and lavapipe never does. docs/hardware.md lists the quirks.

#include <cstring>
#include <set>

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

struct SharedSampler {
  VkDevice device;
  VkSamplerCreateInfo info;
  uint32_t creations;
};

struct Quirks {
  Hooks inner;
  std::map<VkSampler, SharedSampler> samplers;
  std::set<VkCommandBuffer> withHostBarriers;
};

Quirks& quirks() {
  static auto* quirks = new Quirks;
  return *quirks;
}

bool hasQuirk(const char* name) { return layer().settings.quirks.contains(name); }

// To the layer's other hook for the call, or else to the driver.
template <class Call, class Dispatchable, class... Arguments>
auto passInward(Dispatchable first, Arguments... arguments) {
  const auto found = quirks().inner.find(Call::kId);
  if (found == quirks().inner.end()) return nextOf(first).template call<Call>(first, arguments...);
  return reinterpret_cast<typename Call::Function>(found->second)(first, arguments...);
}

VkResult createSharedSampler(VkDevice device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* allocator,
                             VkSampler* handle) {
  if (!hasQuirk("samplers") || info->pNext) return passInward<api::CreateSampler>(device, info, allocator, handle);
  const std::lock_guard lock(layer().mutex);
  constexpr size_t kState = sizeof *info - offsetof(VkSamplerCreateInfo, flags);
  for (auto& [sampler, shared] : quirks().samplers) {
    if (shared.device != device || std::memcmp(&shared.info.flags, &info->flags, kState) != 0) continue;
    ++shared.creations;
    *handle = sampler;
    return VK_SUCCESS;
  }
  const VkResult result = nextOf(device).call<api::CreateSampler>(device, info, allocator, handle);
  if (result == VK_SUCCESS) quirks().samplers[*handle] = {device, *info, 1};
  return result;
}

void destroySharedSampler(VkDevice device, VkSampler handle, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(layer().mutex);
  if (const auto found = quirks().samplers.find(handle); found != quirks().samplers.end() && --found->second.creations)
    return;
  quirks().samplers.erase(handle);
  nextOf(device).call<api::DestroySampler>(device, handle, allocator);
}

VkResult createAllButLast(VkDevice device, VkPipelineCache cache, uint32_t count,
                          const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                          VkPipeline* pipelines) {
  const bool fails = hasQuirk("pipelines") && count > 1;
  if (fails) pipelines[--count] = VK_NULL_HANDLE;
  const VkResult result = passInward<api::CreateComputePipelines>(device, cache, count, infos, allocator, pipelines);
  return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : result;
}

void limitMips(VkImageUsageFlags usage, VkImageFormatProperties& most) {
  if (hasQuirk("usage") && (usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT)) most.maxMipLevels = 1;
}

VkResult getImageLimits(VkPhysicalDevice physical, VkFormat format, VkImageType type, VkImageTiling tiling,
                        VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties* most) {
  const VkResult result = layer().instance.call<api::GetPhysicalDeviceImageFormatProperties>(
      physical, format, type, tiling, usage, flags, most);
  limitMips(usage, *most);
  return result;
}

VkResult getImageLimits2(VkPhysicalDevice physical, const VkPhysicalDeviceImageFormatInfo2* info,
                         VkImageFormatProperties2* most) {
  const VkResult result = layer().instance.call<api::GetPhysicalDeviceImageFormatProperties2>(physical, info, most);
  limitMips(info->usage, most->imageFormatProperties);
  return result;
}

VkResult beginWithoutBarrier(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  {
    const std::lock_guard lock(layer().mutex);
    quirks().withHostBarriers.erase(commands);
  }
  return passInward<api::BeginCommandBuffer>(commands, info);
}

template <class... Rest>
void noteHostBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to, Rest... rest) {
  if (to & VK_PIPELINE_STAGE_HOST_BIT) {
    const std::lock_guard lock(layer().mutex);
    quirks().withHostBarriers.insert(commands);
  }
  passInward<api::CmdPipelineBarrier>(commands, from, to, rest...);
}

VkResult submitWritingBack(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  if (!hasQuirk("writeback")) return passInward<api::QueueSubmit>(queue, count, infos, fence);
  std::unique_lock lock(layer().mutex);
  writeBackCaches(false);
  bool toHost = false;
  for (const VkSubmitInfo& info : api::items(infos, count))
    for (VkCommandBuffer each : api::items(info.pCommandBuffers, info.commandBufferCount))
      toHost |= quirks().withHostBarriers.contains(each);
  lock.unlock();
  const VkResult result = passInward<api::QueueSubmit>(queue, count, infos, fence);
  if (result != VK_SUCCESS || !toHost) return result;
  passInward<api::QueueWaitIdle>(queue);
  lock.lock();
  writeBackCaches(true);
  return result;
}

}  // namespace

void addQuirkHooks(Hooks& hooks) {
  quirks().inner = hooks;
  hook<api::CreateSampler>(hooks, createSharedSampler);
  hook<api::DestroySampler>(hooks, destroySharedSampler);
  hook<api::CreateComputePipelines>(hooks, createAllButLast);
  hook<api::GetPhysicalDeviceImageFormatProperties>(hooks, getImageLimits);
  hook<api::GetPhysicalDeviceImageFormatProperties2>(hooks, getImageLimits2);
  hook<api::BeginCommandBuffer>(hooks, beginWithoutBarrier);
  hook<api::CmdPipelineBarrier>(hooks, noteHostBarrier);
  hook<api::QueueSubmit>(hooks, submitWritingBack);
}

}  // namespace vkscope::gpu_like
