#include "replay/engine/replay_device.h"

namespace vkscope::engine {

ReplayDevice::ReplayDevice(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured)
    : instanceVk(instance.vk()),
      physical(physical),
      captured(captured),
      offer(instance, physical, captured),
      properties(offer.properties),
      features(offer.coreFeatures()) {
  instance.vk().call<api::GetPhysicalDeviceMemoryProperties>(physical, &memory);
  const uint32_t family = offer.queueFamily;
  const float priority = 1;
  const VkDeviceQueueCreateInfo one{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};

  std::vector<Bytes> structures = offer.featureStructures();
  VkBaseOutStructure* chain = nullptr;
  for (Bytes& structure : structures) {
    auto* link = reinterpret_cast<VkBaseOutStructure*>(structure.data());
    link->pNext = std::exchange(chain, link);
  }
  const std::vector<const char*> extensions = offer.extensions();
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = chain,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &one,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &features};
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
