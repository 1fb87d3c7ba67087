#include "gpu/device.h"

#include <array>
#include <stdexcept>

namespace gpu {
namespace {

int rank(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 4;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return 3;
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return 2;
    default: return 1;
  }
}

template <typename Function>
void load(VkInstance instance, const char* name, Function& function) {
  function = reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
}

}  // namespace

void check(VkResult result, const std::string& what) {
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    throw std::runtime_error("could not " + what + ": no Vulkan driver found");
  if (result < 0) throw std::runtime_error("could not " + what + " (VkResult " + std::to_string(result) + ")");
}

Device::Device(const char* application, void* features) {
  const VkApplicationInfo about{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = application, .apiVersion = VK_API_VERSION_1_2};
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &about,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  check(vkCreateInstance(&info, nullptr, &instance_), "create an instance");
  load(instance_, "vkCmdBeginRenderingKHR", extensions_.beginRendering);
  load(instance_, "vkCmdEndRenderingKHR", extensions_.endRendering);
  load(instance_, "vkCmdPipelineBarrier2KHR", extensions_.pipelineBarrier);
  load(instance_, "vkSetDebugUtilsObjectNameEXT", extensions_.setName);
  load(instance_, "vkCmdBeginDebugUtilsLabelEXT", extensions_.beginLabel);
  load(instance_, "vkCmdEndDebugUtilsLabelEXT", extensions_.endLabel);
  load(instance_, "vkCmdInsertDebugUtilsLabelEXT", extensions_.insertLabel);
  load(instance_, "vkQueueBeginDebugUtilsLabelEXT", extensions_.beginQueueLabel);
  load(instance_, "vkQueueEndDebugUtilsLabelEXT", extensions_.endQueueLabel);
  try {
    choosePhysicalDevice();
    createDevice(features);
  } catch (...) {
    vkDestroyInstance(instance_, nullptr);
    throw;
  }
}

Device::~Device() {
  vkDeviceWaitIdle(device_);
  for (; !destructors_.empty(); destructors_.pop_back()) destructors_.back()();
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

void Device::choosePhysicalDevice() {
  uint32_t count = 0;
  check(vkEnumeratePhysicalDevices(instance_, &count, nullptr), "list devices");
  std::vector<VkPhysicalDevice> candidates(count);
  check(vkEnumeratePhysicalDevices(instance_, &count, candidates.data()), "list devices");

  for (VkPhysicalDevice candidate : candidates) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(candidate, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_2) continue;
    if (physical_ != VK_NULL_HANDLE && rank(properties.deviceType) <= rank(properties_.deviceType)) continue;

    vkGetPhysicalDeviceQueueFamilyProperties(candidate, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(candidate, &count, families.data());
    constexpr VkQueueFlags kWanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (uint32_t family = 0; family < count; ++family) {
      if ((families[family].queueFlags & kWanted) != kWanted) continue;
      physical_ = candidate;
      properties_ = properties;
      queueFamily_ = family;
      break;
    }
  }
  if (physical_ == VK_NULL_HANDLE) throw std::runtime_error("no device has Vulkan 1.2 and a graphics queue");
}

void Device::createDevice(void* moreFeatures) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queueFamily_,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  // As extensions, not as Vulkan 1.3, since some capture tools offer a program no more than 1.2.
  const std::array extensions{VK_KHR_DYNAMIC_RENDERING_EXTENSION_NAME, VK_KHR_SYNCHRONIZATION_2_EXTENSION_NAME};
  VkPhysicalDeviceSynchronization2Features barriers{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES,
                                                    moreFeatures, VK_TRUE};
  const VkPhysicalDeviceDynamicRenderingFeatures features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
                                                          &barriers, VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = extensions.size(),
                                .ppEnabledExtensionNames = extensions.data()};
  check(vkCreateDevice(physical_, &info, nullptr, &device_), "create a device");
  vkGetDeviceQueue(device_, queueFamily_, 0, &queue_);
  setName(VK_OBJECT_TYPE_QUEUE, queue_, "Main queue");
}

void Device::setName(VkObjectType type, const void* object, const std::string& name) const {
  const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           .objectType = type,
                                           .objectHandle = reinterpret_cast<uint64_t>(object),
                                           .pObjectName = name.c_str()};
  extensions_.setName(device_, &info);
}

VkDeviceMemory Device::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                                VkMemoryPropertyFlags preferred, const std::string& name) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits & (1U << type)) == 0) continue;
      if ((memory.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
      const VkMemoryAllocateInfo info{
          .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
      return create(vkAllocateMemory, vkFreeMemory, VK_OBJECT_TYPE_DEVICE_MEMORY, info, name + " memory");
    }
  }
  throw std::runtime_error("no memory type suits " + name);
}

VkFormat Device::chooseFormat(std::initializer_list<VkFormat> candidates, VkFormatFeatureFlags features) const {
  for (const VkFormat format : candidates) {
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(physical_, format, &properties);
    if ((properties.optimalTilingFeatures & features) == features) return format;
  }
  throw std::runtime_error("the device supports none of the formats that an image could have");
}

}  // namespace gpu
