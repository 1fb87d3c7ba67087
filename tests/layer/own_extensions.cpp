// Offers the extensions that the layer implements, and keeps them from the driver.

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

constexpr const char* kCounters = VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME;
constexpr const char* kExecutables = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;

std::map<VkDevice, OwnFeatures>& enabled() {
  static auto* enabled = new std::map<VkDevice, OwnFeatures>;
  return *enabled;
}

// Each is null when the chain or the settings lack it.
VkPhysicalDevicePerformanceQueryFeaturesKHR* counterFeatures(const void* chain) {
  const auto* found = api::findChained<VkPhysicalDevicePerformanceQueryFeaturesKHR>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR);
  return found && layer().settings.counters ? &api::edit(*found) : nullptr;
}

VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR* executableFeatures(const void* chain) {
  const auto* found = api::findChained<VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR>(
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
  return found && layer().settings.executables ? &api::edit(*found) : nullptr;
}

void hideLacks(VkPhysicalDeviceFeatures& features) {
  if (layer().settings.lacks.contains("statistics")) features.pipelineStatisticsQuery = VK_FALSE;
  if (layer().settings.lacks.contains("samples")) features.occlusionQueryPrecise = VK_FALSE;
}

void addOwnFeatures(VkPhysicalDeviceFeatures2& features) {
  if (auto* counters = counterFeatures(features.pNext)) {
    counters->performanceCounterQueryPools = VK_TRUE;
    counters->performanceCounterMultipleQueryPools = VK_FALSE;
  }
  if (auto* executables = executableFeatures(features.pNext)) executables->pipelineExecutableInfo = VK_TRUE;
}

}  // namespace

std::vector<std::string> ownExtensions() {
  std::vector<std::string> names;
  if (layer().settings.counters) names.emplace_back(kCounters);
  if (layer().settings.executables) names.emplace_back(kExecutables);
  return names;
}

bool isOwnCall(api::CallId call) {
  const std::string_view name = api::callOf(call).name;
  const auto has = [&](const char* word) { return name.find(word) != std::string_view::npos; };
  return (layer().settings.counters && (has("ProfilingLock") || has("QueueFamilyPerformanceQuery"))) ||
         (layer().settings.executables && has("PipelineExecutable"));
}

VkResult createWithoutOwn(VkDeviceCreateInfo info, VkDevice* device,
                          const std::function<VkResult(const VkDeviceCreateInfo&)>& create) {
  const auto asked = api::items(info.ppEnabledExtensionNames, info.enabledExtensionCount);
  const std::vector<std::string> own = ownExtensions();
  std::vector<const char*> rest;
  std::ranges::copy_if(asked, std::back_inserter(rest),
                       [&](const char* name) { return !std::ranges::count(own, name); });
  info.enabledExtensionCount = rest.size();
  info.ppEnabledExtensionNames = rest.data();

  auto* counters = counterFeatures(info.pNext);
  auto* executables = executableFeatures(info.pNext);
  if (counters && counters->performanceCounterMultipleQueryPools) return VK_ERROR_FEATURE_NOT_PRESENT;
  const OwnFeatures features{counters && std::exchange(counters->performanceCounterQueryPools, VK_FALSE),
                             executables && std::exchange(executables->pipelineExecutableInfo, VK_FALSE)};
  const VkResult result = create(info);
  if (counters) counters->performanceCounterQueryPools = features.counterPools;
  if (executables) executables->pipelineExecutableInfo = features.executableInfo;

  const std::lock_guard lock(layer().mutex);
  if (result == VK_SUCCESS) enabled()[*device] = features;
  return result;
}

OwnFeatures ownFeaturesOf(VkDevice device) { return enabled()[device]; }

void addOwnExtensionHooks(Hooks& hooks) {
  hook<api::GetPhysicalDeviceFeatures2>(hooks, [](VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
    layer().instance.call<api::GetPhysicalDeviceFeatures2>(physical, features);
    addOwnFeatures(*features);
    hideLacks(features->features);
  });
  hook<api::GetPhysicalDeviceFeatures>(hooks, [](VkPhysicalDevice physical, VkPhysicalDeviceFeatures* features) {
    layer().instance.call<api::GetPhysicalDeviceFeatures>(physical, features);
    hideLacks(*features);
  });
}

}  // namespace vkscope::gpu_like
