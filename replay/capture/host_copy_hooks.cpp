#include "replay/capture/host_copy_hooks.h"

#include "replay/capture/layout_order.h"

namespace vkscope::capture {

#ifdef VK_EXT_host_image_copy
namespace {

using api::CallId;
using api::items;

struct HostAccess {
  VkImage image;
  VkImageSubresourceRange range;
  VkImageLayout layout;
  bool writes;
};

std::shared_ptr<Resource> imageOf(const api::Record& call, VkImage handle) {
  return registry().get<Resource>(deviceOf(call), VK_OBJECT_TYPE_IMAGE, handle);
}

std::vector<HostAccess> accessesOf(const api::Record& call) {
  std::vector<HostAccess> accesses;
  if (const auto* upload = call.get<api::CopyMemoryToImageEXT>()) {
    const auto& copy = *upload->pCopyMemoryToImageInfo;
    for (const auto& region : items(copy.pRegions, copy.regionCount))
      accesses.push_back({copy.dstImage, state::rangeOf(region.imageSubresource), copy.dstImageLayout, true});
  } else if (const auto* download = call.get<api::CopyImageToMemoryEXT>()) {
    const auto& copy = *download->pCopyImageToMemoryInfo;
    for (const auto& region : items(copy.pRegions, copy.regionCount))
      accesses.push_back({copy.srcImage, state::rangeOf(region.imageSubresource), copy.srcImageLayout, false});
  } else {
    const auto& copy = *call.as<api::CopyImageToImageEXT>().pCopyImageToImageInfo;
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      accesses.push_back({copy.srcImage, state::rangeOf(region.srcSubresource), copy.srcImageLayout, false});
      accesses.push_back({copy.dstImage, state::rangeOf(region.dstSubresource), copy.dstImageLayout, true});
    }
  }
  return accesses;
}

// The lock is let go during the copy, so that the program's threads still copy side by side.
uint64_t onHostCopy(const api::Record& call) {
  Device& device = deviceOf(call);
  if (director().isCapturing()) {
    director().locked([&](Lock& lock) {
      Capture* capture = director().settled(lock);
      for (const HostAccess& access : accessesOf(call))
        if (const auto image = capture ? imageOf(call, access.image) : nullptr)
          capture->images().beforeHostAccess(*image, access.range, access.layout);
    });
  }
  const uint64_t result = device.next.invoke(call);
  if (!director().isCapturing() || !succeeded(call, result)) return result;
  director().locked([&](Lock&) {
    logCall(device, call);
    Capture* capture = director().capture();
    for (const HostAccess& access : accessesOf(call))
      if (const auto image = capture && access.writes ? imageOf(call, access.image) : nullptr)
        capture->images().hostWrote(*image, access.range, access.layout);
  });
  return result;
}

// The lock is held across the call, so that the layer never reads an image in a layout that it has left.
uint64_t onTransition(const api::Record& call) {
  Device& device = deviceOf(call);
  const auto& given = call.as<api::TransitionImageLayoutEXT>();
  const auto transitions = items(given.pTransitions, given.transitionCount);
  Lock lock(director().mutex);
  director().guard([&] {
    Capture* capture = director().settled(lock);
    for (const auto& each : transitions)
      if (const auto image = capture ? imageOf(call, each.image) : nullptr;
          image && each.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED)
        capture->images().beforeHostAccess(*image, each.subresourceRange, VK_IMAGE_LAYOUT_UNDEFINED);
  });
  const uint64_t result = device.next.invoke(call);
  if (!succeeded(call, result)) return result;
  director().guard([&] {
    for (const auto& each : transitions) {
      const auto image = imageOf(call, each.image);
      if (!image) continue;
      layoutOrder().changeOnHost(*image, each.subresourceRange, each.newLayout);
      if (Capture* capture = director().capture())
        capture->images().hostChangedLayout(*image, each.subresourceRange, each.newLayout);
    }
    logCall(device, call);
  });
  return result;
}

}  // namespace

std::vector<NamedHook> hostCopyHooks() {
  return {{CallId::CopyMemoryToImageEXT, onHostCopy},
          {CallId::CopyImageToMemoryEXT, onHostCopy},
          {CallId::CopyImageToImageEXT, onHostCopy},
          {CallId::TransitionImageLayoutEXT, onTransition}};
}
#else
std::vector<NamedHook> hostCopyHooks() { return {}; }
#endif

}  // namespace vkscope::capture
