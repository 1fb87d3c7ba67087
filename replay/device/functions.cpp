#include "replay/device/functions.h"

#include "replay/api/structures.h"
#include "replay/base/error.h"

namespace vkscope::device {

void Functions::load(Level level, const std::function<PFN_vkVoidFunction(const char*)>& lookUp) {
  for (size_t id = 0; id < table_.size(); ++id) {
    const api::Call& call = api::kAllCalls[id];
    if (call.role == api::Role::Event || call.onDevice != (level == Level::Device)) continue;
    // Extension names go first: they resolve only when enabled, while a core name may resolve for any version.
    for (const char* alias : call.aliases)
      if (alias && !table_[id]) table_[id] = lookUp(alias);
    if (!table_[id]) table_[id] = lookUp(call.name);
  }
}

std::string driverOf(const Functions& instance, VkPhysicalDevice physical) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
  instance.call<api::GetPhysicalDeviceProperties>(physical, &properties.properties);
  if (properties.properties.apiVersion < VK_API_VERSION_1_2) return "";
  instance.call<api::GetPhysicalDeviceProperties2>(physical, &properties);
  return text("{} {}", api::fixedText(driver.driverName), api::fixedText(driver.driverInfo));
}

void require(VkResult result, std::string_view what) {
  if (result >= 0) return;
  fail(result == VK_ERROR_DEVICE_LOST ? ErrorCode::WorkerLost : ErrorCode::Device, "{} failed with {}", what,
       api::valueName("VkResult", result));
}

}  // namespace vkscope::device
