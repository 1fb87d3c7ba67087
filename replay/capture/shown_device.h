// The physical device that the program is shown: without what a replay cannot do, and with the layer's own extensions.
#pragma once

#include "replay/capture/objects.h"

namespace vkscope::capture {

// These stand in for the Vulkan calls of the same names.
VkResult enumerateDeviceExtensionProperties(const Instance& instance, VkPhysicalDevice physical, const char* layer,
                                            uint32_t* count, VkExtensionProperties* extensions);
void getPhysicalDeviceFeatures(const Instance& instance, VkPhysicalDevice physical, VkPhysicalDeviceFeatures* features);
void getPhysicalDeviceFeatures2(const Instance& instance, VkPhysicalDevice physical,
                                VkPhysicalDeviceFeatures2* features);
void getPhysicalDeviceQueueFamilyProperties(const Instance& instance, VkPhysicalDevice physical, uint32_t* count,
                                            VkQueueFamilyProperties* families);
void getPhysicalDeviceQueueFamilyProperties2(const Instance& instance, VkPhysicalDevice physical, uint32_t* count,
                                             VkQueueFamilyProperties2* families);

// Refuses a hidden extension. Otherwise gives `create` the request without the features that only the layer has.
VkResult createShownDevice(const Instance& instance, VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                           const std::function<VkResult(const VkDeviceCreateInfo&)>& create);

// Null for any call but the one that makes shader objects, which turns binaries down so that the program gives SPIR-V.
PFN_vkVoidFunction binaryRefuserFor(api::CallId call);

}  // namespace vkscope::capture
