// The loader's side of the test layer, and its settings.

#include "tests/layer/layer.h"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <shared_mutex>
#include <sstream>

#include "replay/base/error.h"
#include "replay/base/process.h"

namespace vkscope::gpu_like {
namespace {

struct Next {
  PFN_vkGetDeviceProcAddr lookUp = nullptr;
  device::Functions functions;
};

struct Loader {
  VkInstance instance = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr lookUp = nullptr;
  std::shared_mutex mutex;
  std::map<const void*, Next> devices;  // By the loader's table, which a device shares with its children.
};

Loader& loader() {
  static auto* loader = new Loader;
  return *loader;
}

const void* keyOf(const void* dispatchable) { return *static_cast<const void* const*>(dispatchable); }

const Next& find(const void* dispatchable) {
  const std::shared_lock lock(loader().mutex);
  return loader().devices.at(keyOf(dispatchable));
}

std::vector<std::string> listIn(const char* variable, const char* byDefault) {
  std::istringstream list(environmentVariable(variable).value_or(byDefault));
  std::vector<std::string> words;
  for (std::string word; std::getline(list, word, ',');) words.push_back(word);
  return words;
}

uint64_t numberIn(const char* variable, const char* byDefault = "0") {
  const std::string digits = environmentVariable(variable).value_or(byDefault);
  if (digits.find_first_not_of("0123456789") != std::string::npos)
    fail(ErrorCode::InvalidParams, "{} takes a number, not \"{}\"", variable, digits);
  return std::stoull(digits);
}

Settings readSettings() {
  const std::map<std::string, VkQueueFlags> kinds{
      {"graphics", VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT},
      {"compute", VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT},
      {"transfer", VK_QUEUE_TRANSFER_BIT},
      {"video", VK_QUEUE_VIDEO_DECODE_BIT_KHR}};
  Settings settings{.extensions = listIn("VKSCOPE_TEST_EXTENSIONS", ""),
                    .alignment = numberIn("VKSCOPE_TEST_ALIGNMENT", "4096"),
                    .allocations = numberIn("VKSCOPE_TEST_ALLOCATIONS", "4096"),
                    .crashAt = numberIn("VKSCOPE_TEST_CRASH_AT"),
                    .hangAt = numberIn("VKSCOPE_TEST_HANG_AT"),
                    .loseAt = numberIn("VKSCOPE_TEST_LOSE_AT"),
                    .countsAll = environmentVariable("VKSCOPE_TEST_COUNT") == "all"};
  if (!std::has_single_bit(settings.alignment))
    fail(ErrorCode::InvalidParams, "VKSCOPE_TEST_ALIGNMENT must be a power of two");
  for (const std::string& kind : listIn("VKSCOPE_TEST_QUEUES", "graphics,compute,transfer")) {
    if (!kinds.contains(kind))
      fail(ErrorCode::InvalidParams, "VKSCOPE_TEST_QUEUES takes graphics, compute, transfer and video, not {}", kind);
    settings.families.push_back(kinds.at(kind));
  }
  for (const std::string& word : listIn("VKSCOPE_TEST_REPORTS", "")) {
    if (word != "counters" && word != "locked" && word != "executables")
      fail(ErrorCode::InvalidParams, "VKSCOPE_TEST_REPORTS takes counters, locked and executables, not {}", word);
    (word == "executables" ? settings.executables : settings.counters) = true;
    settings.lockIsTaken |= word == "locked";
  }
  for (const std::string& word : listIn("VKSCOPE_TEST_LACKS", "")) {
    if (word != "timestamps" && word != "statistics" && word != "samples")
      fail(ErrorCode::InvalidParams, "VKSCOPE_TEST_LACKS takes timestamps, statistics and samples, not {}", word);
    settings.lacks.insert(word);
  }
  for (const std::string& word : listIn("VKSCOPE_TEST_QUIRKS", "")) {
    if (word != "samplers" && word != "pipelines" && word != "usage" && word != "writeback")
      fail(ErrorCode::InvalidParams, "VKSCOPE_TEST_QUIRKS takes samplers, pipelines, usage and writeback, not {}",
           word);
    settings.quirks.insert(word);
  }
  return settings;
}

template <class Link>
auto advanceLink(const void* chain, VkStructureType type) {
  const Link* link = api::findChained<Link>(chain, type);
  while (link->function != VK_LAYER_LINK_INFO) link = api::findChained<Link>(link->pNext, type);
  return *std::exchange(api::edit(*link).u.pLayerInfo, link->u.pLayerInfo->pNext);
}

VkResult createInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* handle) {
  try {
    layer().settings = readSettings();
  } catch (const std::exception& error) {
    return refuse(error.what());
  }
  const auto lookUp = advanceLink<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                          .pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(lookUp(nullptr, "vkCreateInstance"))(info, allocator, handle);
  if (result != VK_SUCCESS) return result;
  loader().instance = *handle;
  loader().lookUp = lookUp;
  layer().instance = {};
  layer().instance.load(device::Functions::Level::Instance, [&](const char* name) { return lookUp(*handle, name); });
  return result;
}

VkResult listExtensions(VkPhysicalDevice physical, const char* name, uint32_t* count, VkExtensionProperties* items) {
  const device::Functions& vk = layer().instance;
  if (name) return vk.call<api::EnumerateDeviceExtensionProperties>(physical, name, count, items);
  uint32_t real = 0;
  vk.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &real, nullptr);
  std::vector<VkExtensionProperties> all(real);
  vk.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &real, all.data());
  std::vector<std::string> added = ownExtensions();
  std::ranges::copy(layer().settings.extensions, std::back_inserter(added));
  for (const std::string& claimed : added)
    if (std::ranges::none_of(all, [&](const auto& each) { return each.extensionName == claimed; }))
      claimed.copy(all.emplace_back(VkExtensionProperties{.specVersion = 1}).extensionName,
                   VK_MAX_EXTENSION_NAME_SIZE - 1);
  return enumerate(all, count, items);
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkDevice* handle) {
  const VkLayerDeviceLink link =
      advanceLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  const float priority = 1;
  const VkDeviceQueueCreateInfo one{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  VkDeviceCreateInfo real = *info;
  real.queueCreateInfoCount = 1;
  real.pQueueCreateInfos = &one;
  const auto create = link.pfnNextGetInstanceProcAddr(loader().instance, "vkCreateDevice");
  const VkResult result = createWithoutOwn(real, handle, [&](const VkDeviceCreateInfo& without) {
    return reinterpret_cast<PFN_vkCreateDevice>(create)(physical, &without, allocator, handle);
  });
  if (result != VK_SUCCESS) return result;

  Next next{link.pfnNextGetDeviceProcAddr};
  next.functions.load(device::Functions::Level::Device, [&](const char* name) {
    const PFN_vkVoidFunction function = next.lookUp(*handle, name);
    return function || !std::strstr(name, "DebugUtils") ? function : loader().lookUp(loader().instance, name);
  });
  {
    const std::unique_lock lock(loader().mutex);
    loader().devices[keyOf(*handle)] = next;
  }
  const std::lock_guard lock(layer().mutex);
  makeQueues(*handle);
  return result;
}

void destroyDevice(VkDevice device, const VkAllocationCallbacks* allocator) {
  if (!device) return;
  {
    const std::lock_guard lock(layer().mutex);
    dropQueues(device);
    dropMemory(device);
    forgetFaults(device);
  }
  nextOf(device).call<api::DestroyDevice>(device, allocator);
}

PFN_vkVoidFunction lookUpForDevice(VkDevice device, const char* name);

// A function that the driver lacks stays missing, unless it is the layer's own.
PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction next) {
  static const Hooks* hooks = [] {
    auto* all = new Hooks;
    hook<api::GetDeviceProcAddr>(*all, lookUpForDevice);
    hook<api::EnumerateDeviceExtensionProperties>(*all, listExtensions);
    hook<api::DestroyDevice>(*all, destroyDevice);
    addCounterHooks(*all);
    addExecutableHooks(*all);
    addFaultHooks(*all);
    addMemoryHooks(*all);
    addOwnExtensionHooks(*all);
    addQueueHooks(*all);
    addQuirkHooks(*all);
    return all;
  }();
  const std::optional<api::CallId> call = api::findCall(name);
  return call && (next || isOwnCall(*call)) && hooks->contains(*call) ? hooks->at(*call) : next;
}

PFN_vkVoidFunction lookUpForDevice(VkDevice device, const char* name) {
  return intercept(name, find(device).lookUp(device, name));
}

PFN_vkVoidFunction lookUpForInstance(VkInstance instance, const char* name) {
  const std::optional<api::CallId> call = api::findCall(name);
  if (call == api::CallId::CreateInstance) return reinterpret_cast<PFN_vkVoidFunction>(createInstance);
  if (call == api::CallId::CreateDevice) return reinterpret_cast<PFN_vkVoidFunction>(createDevice);
  if (call == api::CallId::GetInstanceProcAddr) return reinterpret_cast<PFN_vkVoidFunction>(lookUpForInstance);
  return instance ? intercept(name, loader().lookUp(instance, name)) : nullptr;
}

}  // namespace

Layer& layer() {
  // Never destroyed, because the program may call Vulkan from its own static destructors.
  static auto* layer = new Layer;
  return *layer;
}

const device::Functions& nextOf(const void* dispatchable) { return find(dispatchable).functions; }

VkResult refuse(const std::string& fault) {
  std::fprintf(stderr, "VK_LAYER_VKSCOPE_test: %s\n", fault.c_str());
  return VK_ERROR_VALIDATION_FAILED_EXT;
}

}  // namespace vkscope::gpu_like

extern "C" [[gnu::visibility("default")]] VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = vkscope::gpu_like::lookUpForInstance;
  pVersionStruct->pfnGetDeviceProcAddr = vkscope::gpu_like::lookUpForDevice;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
