#include "replay/engine/instance.h"

#include <algorithm>
#include <mutex>

#include "replay/api/structures.h"

namespace vkscope::engine {

Instance::Instance(uint32_t version, bool validate, const Activity& activity) : version_(version), activity_(activity) {
  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "vkscope", .apiVersion = version};
  const VkInstanceCreateInfo info{
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, validate, &layer, validate, &extension};
  const VkResult result = vkCreateInstance(&info, nullptr, &handle_);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return;
  if (result == VK_ERROR_LAYER_NOT_PRESENT)
    fail(ErrorCode::Device, "cannot validate: {} is not installed, or does not load", layer);
  device::require(result, "creating a Vulkan instance");
  vk_.load(device::Functions::Level::Instance, [&](const char* name) { return vkGetInstanceProcAddr(handle_, name); });

  const VkDebugUtilsMessengerCreateInfoEXT messenger{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT |
                                                                        VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
                                                     .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                     .pfnUserCallback = onMessage,
                                                     .pUserData = this};
  if (validate)
    device::require(vk_.call<api::CreateDebugUtilsMessengerEXT>(handle_, &messenger, nullptr, &messenger_),
                    "listening to the validation layer");

  // A driver with no device to drive makes the loader fail here.
  uint32_t count = 0;
  if (vkEnumeratePhysicalDevices(handle_, &count, nullptr) < 0) return;
  devices_.resize(count);
  device::require(vkEnumeratePhysicalDevices(handle_, &count, devices_.data()), "listing devices");
  devices_.resize(count);
}

Instance::~Instance() {
  if (messenger_) vk_.call<api::DestroyDebugUtilsMessengerEXT>(handle_, messenger_, nullptr);
  vkDestroyInstance(handle_, nullptr);
}

VkBool32 Instance::onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT,
                             const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
  // The layer also reports from a thread of its own, while ours waits for the queue.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto& instance = *static_cast<Instance*>(self);
  const std::string id(api::textOf(data->pMessageIdName));
  if (const auto seen = std::ranges::find(instance.messages_, id, &ValidationMessage::id);
      seen != instance.messages_.end()) {
    ++seen->count;
  } else {
    std::string message(api::textOf(data->pMessage));
    std::ranges::replace(message, '\t', ' ');
    instance.messages_.push_back(
        {severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, id, message, instance.activity_.node});
  }
  return VK_FALSE;
}

}  // namespace vkscope::engine
