// The loader's side of the layer: its one exported function, and the creation of instances and devices.

#include <vulkan/vk_layer.h>

#include <algorithm>

#include "replay/capture/hooks.h"
#include "replay/capture/replayable.h"
#include "replay/capture/shown_device.h"

namespace vkscope::capture {
namespace {

using api::CallId;

class Instances {
 public:
  void add(const std::shared_ptr<const Instance>& instance) {
    const std::lock_guard lock(mutex_);
    byKey_[dispatchKeyOf(api::idOf(instance->handle))] = instance;
  }
  // By its handle, or that of one of its physical devices.
  template <class Handle>
  std::shared_ptr<const Instance> find(Handle handle, bool remove = false) {
    const std::lock_guard lock(mutex_);
    const auto found = handle ? byKey_.find(dispatchKeyOf(api::idOf(handle))) : byKey_.end();
    if (found == byKey_.end()) return nullptr;
    return remove ? byKey_.extract(found).mapped() : found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<void*, std::shared_ptr<const Instance>> byKey_;
};

Instances& instances() {
  static auto* instances = new Instances;
  return *instances;
}

// The loader chains these to a create info, and expects each layer to advance the link.
template <class Link>
Link* loaderLink(const void* chain, VkStructureType type, VkLayerFunction function) {
  const Link* link = api::findChained<Link>(chain, type);
  while (link && link->function != function) link = api::findChained<Link>(link->pNext, type);
  return const_cast<Link*>(link);
}

VKAPI_ATTR VkResult VKAPI_CALL createInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                              VkInstance* handle) {
  auto* link = loaderLink<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                                     VK_LAYER_LINK_INFO);
  if (!link) return VK_ERROR_INITIALIZATION_FAILED;
  const auto lookUp = std::exchange(link->u.pLayerInfo, link->u.pLayerInfo->pNext)->pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(lookUp(nullptr, "vkCreateInstance"))(info, allocator, handle);
  if (result != VK_SUCCESS) return result;

  director().locked([&](Lock&) {
    const auto instance = std::make_shared<Instance>();
    instance->handle = *handle;
    instance->lookUp = lookUp;
    instance->next.load(device::Functions::Level::Instance, [&](const char* name) { return lookUp(*handle, name); });
    if (info->pApplicationInfo) instance->version = std::max(instance->version, info->pApplicationInfo->apiVersion);
    instance->hasProperties2 =
        instance->version >= VK_API_VERSION_1_1 ||
        std::ranges::any_of(api::items(info->ppEnabledExtensionNames, info->enabledExtensionCount),
                            [](std::string_view name) { return name == "VK_KHR_get_physical_device_properties2"; });
    instances().add(instance);
    readHiding();
    director().instanceCreated();
  });
  return result;
}

VKAPI_ATTR void VKAPI_CALL destroyInstance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  const auto instance = instances().find(handle, true);
  if (!instance) return;
  director().locked([](Lock&) { director().instanceDestroyed(); });
  instance->next.call<api::DestroyInstance>(handle, allocator);
}

void describe(Device& device) {
  const device::Functions& vk = device.instance->next;
  vk.call<api::GetPhysicalDeviceProperties>(device.physical, &device.properties);
  vk.call<api::GetPhysicalDeviceMemoryProperties>(device.physical, &device.memory);
  uint32_t count = 0;
  vk.call<api::GetPhysicalDeviceQueueFamilyProperties>(device.physical, &count, nullptr);
  device.families.resize(count);
  vk.call<api::GetPhysicalDeviceQueueFamilyProperties>(device.physical, &count, device.families.data());
  if (device.instance->hasProperties2) device.driver = device::driverOf(vk, device.physical);
}

VKAPI_ATTR VkResult VKAPI_CALL createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                                            const VkAllocationCallbacks* allocator, VkDevice* handle) {
  constexpr VkStructureType kLink = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
  auto* link = loaderLink<VkLayerDeviceCreateInfo>(info->pNext, kLink, VK_LAYER_LINK_INFO);
  const auto* callback = loaderLink<VkLayerDeviceCreateInfo>(info->pNext, kLink, VK_LOADER_DATA_CALLBACK);
  const auto instance = instances().find(physical);
  if (!link || !callback || !instance) return VK_ERROR_INITIALIZATION_FAILED;
  const VkLayerDeviceLink next = *std::exchange(link->u.pLayerInfo, link->u.pLayerInfo->pNext);
  const auto create = next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
  const VkResult result = createShownDevice(*instance, physical, *info, [&](const VkDeviceCreateInfo& request) {
    return reinterpret_cast<PFN_vkCreateDevice>(create)(physical, &request, allocator, handle);
  });
  if (result != VK_SUCCESS) return result;

  director().locked([&](Lock&) {
    const auto device = std::make_shared<Device>();
    device->instance = instance;
    device->physical = physical;
    device->lookUp = next.pfnNextGetDeviceProcAddr;
    device->adopt = callback->u.pfnSetDeviceLoaderData;
    device->next.load(device::Functions::Level::Device, [&](const char* name) {
      // Debug utils is an instance extension, whose device functions an older loader gives only through the instance.
      const PFN_vkVoidFunction function = device->lookUp(*handle, name);
      return function || !std::strstr(name, "DebugUtils") ? function : instance->lookUp(instance->handle, name);
    });
    describe(*device);
    adoptCreated(*device, api::Record::of(api::CreateDevice{physical, info, allocator, handle}), {}, device);
    director().deviceCreated();
  });
  return result;
}

VKAPI_ATTR void VKAPI_CALL destroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (!handle) return;
  Device& device = registry().deviceOf(api::idOf(handle));
  const ObjectRef kept = registry().find(device.id);
  director().locked([&](Lock& lock) {
    director().guard([&] { director().settled(lock); });
    release(device);
    device.queues.clear();
    for (const ObjectRef& left : registry().alive([&](const Object& each) { return each.device == &device; }))
      release(*left);
    // A fence of ours can still be pending after the program's own work is complete.
    if (!device.strayFences.empty()) device.next.call<api::DeviceWaitIdle>(handle);
    for (VkFence fence : device.strayFences) device.next.call<api::DestroyFence>(handle, fence, nullptr);
    for (VkCommandPool pool : device.ownPools) device.next.call<api::DestroyCommandPool>(handle, pool, nullptr);
  });
  device.next.call<api::DestroyDevice>(handle, allocator);
}

template <auto kAnswer, class Result, class... Arguments>
PFN_vkVoidFunction entryPointFor(Result (*)(const Instance&, VkPhysicalDevice, Arguments...)) {
  return reinterpret_cast<PFN_vkVoidFunction>(+[](VkPhysicalDevice physical, Arguments... arguments) {
    return kAnswer(*instances().find(physical), physical, arguments...);
  });
}

template <auto kAnswer>
PFN_vkVoidFunction answeredBy() {
  return entryPointFor<kAnswer>(kAnswer);
}

// Null for a call that the program is shown as it is.
PFN_vkVoidFunction hidingEntryPointOf(CallId call) {
  switch (call) {
    case CallId::EnumerateDeviceExtensionProperties: return answeredBy<enumerateDeviceExtensionProperties>();
    case CallId::GetPhysicalDeviceFeatures: return answeredBy<getPhysicalDeviceFeatures>();
    case CallId::GetPhysicalDeviceFeatures2: return answeredBy<getPhysicalDeviceFeatures2>();
    case CallId::GetPhysicalDeviceQueueFamilyProperties: return answeredBy<getPhysicalDeviceQueueFamilyProperties>();
    case CallId::GetPhysicalDeviceQueueFamilyProperties2: return answeredBy<getPhysicalDeviceQueueFamilyProperties2>();
    default: return binaryRefuserFor(call);
  }
}

PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction next);

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL lookUpForDevice(VkDevice handle, const char* name) {
  return intercept(name, registry().deviceOf(api::idOf(handle)).lookUp(handle, name));
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL lookUpForInstance(VkInstance handle, const char* name) {
  const std::optional<CallId> call = api::findCall(name);
  if (call == CallId::CreateInstance) return reinterpret_cast<PFN_vkVoidFunction>(createInstance);
  if (call == CallId::CreateDevice) return reinterpret_cast<PFN_vkVoidFunction>(createDevice);
  if (call == CallId::GetInstanceProcAddr) return reinterpret_cast<PFN_vkVoidFunction>(lookUpForInstance);
  const auto instance = instances().find(handle);
  return instance ? intercept(name, instance->lookUp(handle, name)) : nullptr;
}

// A function that the next layer lacks stays missing.
PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction next) {
  const std::optional<CallId> call = api::findCall(name);
  if (!next || !call) return next;
  if (call == CallId::GetDeviceProcAddr) return reinterpret_cast<PFN_vkVoidFunction>(lookUpForDevice);
  if (call == CallId::DestroyInstance) return reinterpret_cast<PFN_vkVoidFunction>(destroyInstance);
  if (call == CallId::DestroyDevice) return reinterpret_cast<PFN_vkVoidFunction>(destroyDevice);
  if (const PFN_vkVoidFunction hiding = hidingEntryPointOf(*call)) return hiding;
  const PFN_vkVoidFunction ours = entryPointOf(*call);
  return ours ? ours : next;
}

}  // namespace
}  // namespace vkscope::capture

extern "C" [[gnu::visibility("default")]] VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  constexpr uint32_t kVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kVersion) return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = kVersion;
  pVersionStruct->pfnGetInstanceProcAddr = vkscope::capture::lookUpForInstance;
  pVersionStruct->pfnGetDeviceProcAddr = vkscope::capture::lookUpForDevice;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
