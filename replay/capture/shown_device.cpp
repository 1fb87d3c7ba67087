#include "replay/capture/shown_device.h"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstdio>

#include "replay/capture/hooks.h"
#include "replay/capture/replayable.h"

namespace vkscope::capture {
namespace {

// One that the layer implements, whatever the driver has. Its structure of features has one member.
struct OwnExtension {
  VkExtensionProperties properties;
  VkStructureType features;
};
struct OneFeature {
  VkBaseOutStructure head;
  VkBool32 on;
};

constexpr std::initializer_list<OwnExtension> kOwn{
#ifdef VK_EXT_frame_boundary
    {{VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, VK_EXT_FRAME_BOUNDARY_SPEC_VERSION},
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT},
#endif
};

std::vector<OwnExtension> ownNotAmong(const std::vector<VkExtensionProperties>& real) {
  std::vector<OwnExtension> added;
  for (const OwnExtension& own : kOwn)
    if (std::ranges::none_of(real, [&](const VkExtensionProperties& each) {
          return std::string_view(each.extensionName) == own.properties.extensionName;
        }))
      added.push_back(own);
  return added;
}

// Takes links out of a chain that is the program's, for as long as it lives.
class Unlinked {
 public:
  // With `copying`, the links in front of one are copied where their size is known, since they may be read-only.
  Unlinked(void* structure, bool copying, const std::function<bool(VkStructureType)>& unwanted) {
    auto* last = static_cast<VkBaseOutStructure*>(structure);
    const auto anyLeft = [&] {
      const VkBaseOutStructure* link = last->pNext;
      while (link && !unwanted(link->sType)) link = link->pNext;
      return link != nullptr;
    };
    while (anyLeft()) {
      VkBaseOutStructure* next = last->pNext;
      undo_.emplace_back(last, next);
      if (unwanted(next->sType)) {
        last->pNext = next->pNext;
        continue;
      }
      if (const size_t size = copying ? sizeOf(next->sType) : 0) {
        const auto* bytes = reinterpret_cast<const uint8_t*>(next);
        last->pNext = reinterpret_cast<VkBaseOutStructure*>(copies_.emplace_back(bytes, bytes + size).data());
      }
      last = last->pNext;
    }
  }
  Unlinked(const Unlinked&) = delete;
  Unlinked& operator=(const Unlinked&) = delete;
  ~Unlinked() {
    for (size_t i = undo_.size(); i-- > 0;) undo_[i].first->pNext = undo_[i].second;
  }

 private:
  static size_t sizeOf(VkStructureType structureType) {
    if (structureType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO) return sizeof(VkLayerDeviceCreateInfo);
    const api::Type* type = api::findStructure(structureType);
    return type ? type->size : 0;
  }

  std::vector<Bytes> copies_;
  std::vector<std::pair<VkBaseOutStructure*, VkBaseOutStructure*>> undo_;
};

// A family keeps its place in the list, even when nothing is left that it can do.
void hideAbilities(VkQueueFamilyProperties& family) {
  if (isHiding()) family.queueFlags &= VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
}

#ifdef VK_EXT_shader_object
VKAPI_ATTR VkResult VKAPI_CALL createShaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT* infos,
                                             const VkAllocationCallbacks* allocator, VkShaderEXT* shaders) {
  if (isHiding() && takesShaderBinary(api::Record::of(api::CreateShadersEXT{device, count, infos}))) {
    static std::once_flag said;
    std::call_once(said, [] {
      std::fputs(
          "vkscope: the program was told that its shader binaries do not fit, so that it gives SPIR-V. "
          "If it cannot, capture with --no-hide\n",
          stderr);
    });
    std::fill_n(shaders, count, VK_NULL_HANDLE);
    return VK_INCOMPATIBLE_SHADER_BINARY_EXT;
  }
  const auto create = reinterpret_cast<PFN_vkCreateShadersEXT>(entryPointOf(api::CallId::CreateShadersEXT));
  return create(device, count, infos, allocator, shaders);
}
#endif

}  // namespace

VkResult enumerateDeviceExtensionProperties(const Instance& instance, VkPhysicalDevice physical, const char* layer,
                                            uint32_t* count, VkExtensionProperties* extensions) {
  const std::string_view asked = api::textOf(layer);
  if (!asked.empty() && asked != kLayerName)
    return instance.next.call<api::EnumerateDeviceExtensionProperties>(physical, layer, count, extensions);
  std::vector<VkExtensionProperties> shown;
  if (asked.empty()) shown = extensionsOf(instance.next, physical);
  for (const OwnExtension& own : ownNotAmong(shown)) shown.push_back(own.properties);
  if (isHiding()) std::erase_if(shown, [](const auto& each) { return !canReplayExtension(each.extensionName); });
  *count = extensions ? std::min<size_t>(*count, shown.size()) : shown.size();
  if (extensions) std::copy_n(shown.begin(), *count, extensions);
  return *count < shown.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

void getPhysicalDeviceFeatures(const Instance& instance, VkPhysicalDevice physical,
                               VkPhysicalDeviceFeatures* features) {
  instance.next.call<api::GetPhysicalDeviceFeatures>(physical, features);
  if (isHiding()) clearUnreplayable(*api::findType("VkPhysicalDeviceFeatures"), features);
}

void getPhysicalDeviceFeatures2(const Instance& instance, VkPhysicalDevice physical,
                                VkPhysicalDeviceFeatures2* features) {
  {
    // A structure that we do not know is left as it came, which is what a driver without its extension does.
    const Unlinked unknown(features, false,
                           [](VkStructureType type) { return isHiding() && !canReplayFeaturesOf(type); });
    instance.next.call<api::GetPhysicalDeviceFeatures2>(physical, features);
  }
  for (auto* link = reinterpret_cast<VkBaseOutStructure*>(features); link; link = link->pNext) {
    if (const api::Type* type = api::findStructure(link->sType); type && isHiding()) clearUnreplayable(*type, link);
    if (std::ranges::find(kOwn, link->sType, &OwnExtension::features) != kOwn.end())
      reinterpret_cast<OneFeature*>(link)->on = VK_TRUE;
  }
}

void getPhysicalDeviceQueueFamilyProperties(const Instance& instance, VkPhysicalDevice physical, uint32_t* count,
                                            VkQueueFamilyProperties* families) {
  instance.next.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical, count, families);
  for (VkQueueFamilyProperties& family : api::items(families, *count)) hideAbilities(family);
}

void getPhysicalDeviceQueueFamilyProperties2(const Instance& instance, VkPhysicalDevice physical, uint32_t* count,
                                             VkQueueFamilyProperties2* families) {
  instance.next.call<api::GetPhysicalDeviceQueueFamilyProperties2>(physical, count, families);
  for (VkQueueFamilyProperties2& family : api::items(families, *count)) hideAbilities(family.queueFamilyProperties);
}

VkResult createShownDevice(const Instance& instance, VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                           const std::function<VkResult(const VkDeviceCreateInfo&)>& create) {
  for (const char* name : api::items(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    if (!isHiding() || canReplayExtension(name)) continue;
    std::fprintf(stderr, "vkscope: the program needs %s, which cannot be replayed. Capture with --no-hide or %s=1\n",
                 name, kNoHideVariable);
    return VK_ERROR_EXTENSION_NOT_PRESENT;
  }
  // The loader itself keeps the names of extensions from a driver that lacks them.
  const std::vector<OwnExtension> added = ownNotAmong(extensionsOf(instance.next, physical));
  VkDeviceCreateInfo request = info;
  const Unlinked ours(&request, true, [&](VkStructureType type) {
    return std::ranges::find(added, type, &OwnExtension::features) != added.end();
  });
  return create(request);
}

PFN_vkVoidFunction binaryRefuserFor([[maybe_unused]] api::CallId call) {
#ifdef VK_EXT_shader_object
  if (call == api::CallId::CreateShadersEXT) return reinterpret_cast<PFN_vkVoidFunction>(createShaders);
#endif
  return nullptr;
}

}  // namespace vkscope::capture
