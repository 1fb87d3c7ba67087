#include "replay/engine/replay_device.h"

#include "replay/engine/fit.h"

namespace vkscope::engine {
namespace {

uint32_t mostCapableFamily(const device::Functions& vk, VkPhysicalDevice physical) {
  uint32_t count = 0;
  vk.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical, &count, families.data());
  const auto abilities = [](const auto& each) {
    return each.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
  };
  return std::ranges::max_element(families, {}, abilities) - families.begin();
}

}  // namespace

ReplayDevice::ReplayDevice(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured)
    : captured(captured) {
  instance.vk().call<api::GetPhysicalDeviceProperties>(physical, &properties);
  instance.vk().call<api::GetPhysicalDeviceMemoryProperties>(physical, &memory);
  const uint32_t family = mostCapableFamily(instance.vk(), physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo one{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};

  Requirements needs(captured);
  VkDeviceCreateInfo& info = needs.info();
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &one;
  info.enabledLayerCount = 0;
  info.enabledExtensionCount = needs.extensions.size();
  info.ppEnabledExtensionNames = needs.extensions.data();
  const auto* chained =
      api::findChained<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  if (chained || info.pEnabledFeatures) features = chained ? chained->features : *info.pEnabledFeatures;
  device::require(instance.vk().call<api::CreateDevice>(physical, &info, nullptr, &handle), "creating the device");
  vk.load(device::Functions::Level::Device, [&](const char* name) { return vkGetDeviceProcAddr(handle, name); });

  VkQueue queue = VK_NULL_HANDLE;
  vk.call<api::GetDeviceQueue>(handle, family, 0U, &queue);
  const device::Transfer::Target target{.vk = vk,
                                        .device = handle,
                                        .memory = memory,
                                        .queue = queue,
                                        .family = family,
                                        .instance = &instance.vk(),
                                        .physical = physical};
  transfer = std::make_unique<device::Transfer>(target);
  filler = std::make_unique<device::Transfer>(target);
}

}  // namespace vkscope::engine
