// A table of an instance's or a device's entry points, indexed as the type tables are.
#pragma once

#include <array>
#include <functional>

#include "replay/api/record.h"

namespace vkscope::device {

class Functions {
 public:
  enum class Level : bool { Instance, Device };

  // Takes each call by whichever of its names the look-up knows.
  void load(Level level, const std::function<PFN_vkVoidFunction(const char* name)>& lookUp);

  bool has(api::CallId call) const { return table_[static_cast<size_t>(call)] != nullptr; }

  template <class Call, class... Arguments>
  auto call(Arguments... arguments) const {
    return reinterpret_cast<typename Call::Function>(table_[static_cast<size_t>(Call::kId)])(arguments...);
  }

  // The record's handles are the driver's. Gives what the call returns, widened.
  uint64_t invoke(const api::Record& record) const {
    return api::callOf(record.call).invoke(table_[static_cast<size_t>(record.call)], record.arguments);
  }

 private:
  std::array<PFN_vkVoidFunction, api::kCallCount> table_{};
};

// "llvmpipe Mesa 26.2.3"; empty for a device older than Vulkan 1.2. The instance can ask for extended properties.
std::string driverOf(const Functions& instance, VkPhysicalDevice physical);

// Fails for an error: with WorkerLost when the device is lost, else with Device.
void require(VkResult result, std::string_view what);

}  // namespace vkscope::device
