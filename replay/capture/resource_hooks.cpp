// Hooks for buffers, images, swapchains and memory. Each resource is made so that the layer can copy from it.

#include "replay/capture/host_copy_hooks.h"
#include "replay/device/image_limits.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::capture {
namespace {

using api::CallId;
using api::findChained;
using state::Transient;

// A copy of the program's structure, edited. Its chain is copied up to the first link whose size we do not know; the
// edit does not see the rest, and the driver does.
template <class Info>
class Patched {
 public:
  template <class Edit>
  Patched(const Info& original, Edit edit) : info(original) {
    auto* last = reinterpret_cast<VkBaseOutStructure*>(&info);
    while (const api::Type* type = last->pNext ? api::findStructure(last->pNext->sType) : nullptr) {
      const auto* link = reinterpret_cast<const uint8_t*>(last->pNext);
      last = last->pNext = reinterpret_cast<VkBaseOutStructure*>(links_.emplace_back(link, link + type->size).data());
    }
    VkBaseOutStructure* rest = std::exchange(last->pNext, nullptr);
    edit(info);
    last->pNext = rest;
  }

  Info info;

 private:
  std::vector<Bytes> links_;
};

void patchBuffer(VkBufferCreateInfo& info) { state::addTransferUsage(info); }

bool allowsUsage(const Device& device, VkImageCreateInfo image, VkImageUsageFlags added) {
  image.usage |= added;
  return device::allowsImage(device.instance->next, device.physical, image);
}

Patched<VkImageCreateInfo> patchImage(const Device& device, const VkImageCreateInfo& original) {
  const bool allowed = original.tiling != VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT &&
                       !(original.usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) &&
                       allowsUsage(device, original, state::kTransferUsage);
  return {original, [&](VkImageCreateInfo& info) {
            if (allowed) state::addTransferUsage(info, Transient::Keep);
          }};
}

template <class Call, class Info>
uint64_t createWith(const api::Record& call, const Info& info, const std::function<void(Object&)>& prepare = {}) {
  Call patched = call.as<Call>();
  patched.pCreateInfo = &info;
  return createPatched(call, api::Record::of(patched), prepare);
}

void prepareImage(Object& object, VkImageUsageFlags usage) {
  auto& image = static_cast<Resource&>(object);
  const VkImageCreateInfo& info = image.imageInfo();
  image.usage = usage;
  image.readable = (usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT) && api::findFormat(info.format) &&
                   !(info.flags & (VK_IMAGE_CREATE_PROTECTED_BIT | VK_IMAGE_CREATE_SUBSAMPLED_BIT_EXT));
  const bool preinitialized = info.initialLayout == VK_IMAGE_LAYOUT_PREINITIALIZED;
  image.layouts.assign(state::Subresources(info).count(),
                       preinitialized ? info.initialLayout : VK_IMAGE_LAYOUT_UNDEFINED);
}

uint64_t onCreateBuffer(const api::Record& call) {
  const Patched patched(*call.as<api::CreateBuffer>().pCreateInfo, patchBuffer);
  return createWith<api::CreateBuffer>(call, patched.info, [&](Object& buffer) {
    static_cast<Resource&>(buffer).readable = (state::usageOf(patched.info) & VK_BUFFER_USAGE_TRANSFER_SRC_BIT) &&
                                              !(patched.info.flags & VK_BUFFER_CREATE_PROTECTED_BIT);
  });
}

uint64_t onCreateImage(const api::Record& call) {
  const Patched patched = patchImage(deviceOf(call), *call.as<api::CreateImage>().pCreateInfo);
  return createWith<api::CreateImage>(call, patched.info,
                                      [&](Object& image) { prepareImage(image, patched.info.usage); });
}

uint64_t onCreateView(const api::Record& call) {
  const VkImageViewCreateInfo& original = *call.as<api::CreateImageView>().pCreateInfo;
  const auto image = registry().get<Resource>(deviceOf(call), VK_OBJECT_TYPE_IMAGE, original.image);
  const Patched patched(original, [&](VkImageViewCreateInfo& info) {
    if (image && (image->usage & state::kTransferUsage) == state::kTransferUsage)
      state::addTransferUsage(info, Transient::Keep);
  });
  return createWith<api::CreateImageView>(call, patched.info);
}

uint64_t onCreateFramebuffer(const api::Record& call) {
  std::vector<VkFramebufferAttachmentImageInfo> images;
  const Patched patched(*call.as<api::CreateFramebuffer>().pCreateInfo, [&](VkFramebufferCreateInfo& info) {
    const auto* expected = findChained<VkFramebufferAttachmentsCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
    if (!expected) return;
    images.assign(expected->pAttachmentImageInfos,
                  expected->pAttachmentImageInfos + expected->attachmentImageInfoCount);
    api::edit(*expected).pAttachmentImageInfos = images.data();
    state::addTransferUsage(info, Transient::Keep);
  });
  return createWith<api::CreateFramebuffer>(call, patched.info);
}

// What the program is told of a resource that it has not yet made must hold for the one that we will make.
template <class Call, class Info>
uint64_t askAbout(const api::Record& call, const Info& info) {
  Call patched = call.as<Call>();
  auto question = *patched.pInfo;
  question.pCreateInfo = &info;
  patched.pInfo = &question;
  return deviceOf(call).next.invoke(api::Record::of(patched));
}

uint64_t onBufferRequirements(const api::Record& call) {
  const Patched patched(*call.as<api::GetDeviceBufferMemoryRequirements>().pInfo->pCreateInfo, patchBuffer);
  return askAbout<api::GetDeviceBufferMemoryRequirements>(call, patched.info);
}

template <class Call>
uint64_t onImageRequirements(const api::Record& call) {
  return askAbout<Call>(call, patchImage(deviceOf(call), *call.as<Call>().pInfo->pCreateInfo).info);
}

VkImageCreateInfo imageImpliedBy(const VkSwapchainCreateInfoKHR& swapchain) {
  const bool isMutable = swapchain.flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR;
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .flags = isMutable ? VkFlags{VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT} : 0,
          .imageType = VK_IMAGE_TYPE_2D,
          .format = swapchain.imageFormat,
          .extent = {swapchain.imageExtent.width, swapchain.imageExtent.height, 1},
          .mipLevels = 1,
          .arrayLayers = swapchain.imageArrayLayers,
          .samples = VK_SAMPLE_COUNT_1_BIT,
          .usage = swapchain.imageUsage};
}

// To the trace, a swapchain's images are plain images that it owns.
void adoptImages(Device& device, VkSwapchainKHR handle, const VkSwapchainCreateInfoKHR& original,
                 VkImageUsageFlags usage) {
  const auto swapchain = registry().get<Object>(device, VK_OBJECT_TYPE_SWAPCHAIN_KHR, handle);
  uint32_t count = 0;
  device.next.call<api::GetSwapchainImagesKHR>(device.as<VkDevice>(), handle, &count, nullptr);
  std::vector<VkImage> handles(count);
  device::require(device.next.call<api::GetSwapchainImagesKHR>(device.as<VkDevice>(), handle, &count, handles.data()),
                  "listing a swapchain's images");

  const auto* formats =
      findChained<VkImageFormatListCreateInfo>(original.pNext, VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO);
  VkImageFormatListCreateInfo list = formats ? *formats : VkImageFormatListCreateInfo{};
  list.pNext = nullptr;
  VkImageCreateInfo info = imageImpliedBy(original);
  info.pNext = formats ? &list : nullptr;
  for (uint32_t index = 0; index < count; ++index) {
    const api::CreateImage creation{device.as<VkDevice>(), &info, nullptr, &handles[index]};
    adoptCreated(device, api::Record::of(creation, CallId::TraceSetup), [&](Object& object) {
      prepareImage(object, usage);
      auto& image = static_cast<Resource&>(object);
      image.owner = swapchain.get();
      image.swapchain = true;
      image.swapchainIndex = index;
      image.placement = state::Range{0, state::Subresources(info).totalSize()};
    });
  }
}

uint64_t onCreateSwapchain(const api::Record& call) {
  Device& device = deviceOf(call);
  const auto& given = call.as<api::CreateSwapchainKHR>();
  VkSwapchainCreateInfoKHR info = *given.pCreateInfo;
  VkSurfaceCapabilitiesKHR surface{};
  device.instance->next.call<api::GetPhysicalDeviceSurfaceCapabilitiesKHR>(device.physical, info.surface, &surface);
  const VkImageUsageFlags added = surface.supportedUsageFlags & state::kTransferUsage;
  // Those capabilities do not hold for an image that is shared with the presentation engine.
  const bool shared = info.presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                      info.presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
  if (!shared && allowsUsage(device, imageImpliedBy(info), added)) info.imageUsage |= added;
  const uint64_t result = createWith<api::CreateSwapchainKHR>(call, info);
  if (succeeded(call, result))
    director().locked([&](Lock&) { adoptImages(device, *given.pSwapchain, *given.pCreateInfo, info.imageUsage); });
  return result;
}

uint64_t onAllocate(const api::Record& call) {
  const VkMemoryAllocateInfo& info = *call.as<api::AllocateMemory>().pAllocateInfo;
  return createPatched(call, call, [&](Object& object) {
    auto& memory = static_cast<Memory&>(object);
    memory.flags = memory.device->memory.memoryTypes[info.memoryTypeIndex].propertyFlags;
    memory.size = info.allocationSize;
    const auto* host = findChained<VkImportMemoryHostPointerInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    if (!host || VkFlags{host->handleType} == 0) return;
    memory.imported = true;
    memory.pointer = static_cast<uint8_t*>(host->pHostPointer);
    memory.window = {0, memory.size};
  });
}

template <class Handle>
void place(Device& device, VkObjectType type, Handle handle, VkDeviceMemory memory, uint64_t offset) {
  const auto resource = registry().get<Resource>(device, type, handle);
  if (!resource) return;
  VkMemoryRequirements needs{};
  if constexpr (std::is_same_v<Handle, VkBuffer>) {
    device.next.call<api::GetBufferMemoryRequirements>(device.as<VkDevice>(), handle, &needs);
  } else if (memory && !(resource->imageInfo().flags & VK_IMAGE_CREATE_DISJOINT_BIT)) {
    device.next.call<api::GetImageMemoryRequirements>(device.as<VkDevice>(), handle, &needs);
  }
  // An image with memory for each plane, or a swapchain's, is treated as having memory of its own.
  if (needs.size) resource->memory = registry().get<Memory>(device, VK_OBJECT_TYPE_DEVICE_MEMORY, memory);
  resource->placement = needs.size ? state::Range{offset, needs.size}
                                   : state::Range{0, state::Subresources(resource->imageInfo()).totalSize()};
  if (type == VK_OBJECT_TYPE_IMAGE && resource->memory && (resource->imageInfo().flags & VK_IMAGE_CREATE_ALIAS_BIT)) {
    std::erase_if(resource->memory->aliasImages, [](const auto& each) { return each.expired(); });
    resource->memory->aliasImages.push_back(resource);
  }
  if (Capture* capture = director().capture()) capture->stream().placed(*resource);
}

void placePlane(Device& device, const VkBindImageMemoryInfo& bind) {
  const auto* plane =
      findChained<VkBindImagePlaneMemoryInfo>(bind.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
  const auto image = registry().get<Resource>(device, VK_OBJECT_TYPE_IMAGE, bind.image);
  const auto memory = registry().get<Memory>(device, VK_OBJECT_TYPE_DEVICE_MEMORY, bind.memory);
  if (!plane || !image || !memory) return;
  const VkImagePlaneMemoryRequirementsInfo which{VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, nullptr,
                                                 plane->planeAspect};
  const VkImageMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, &which, bind.image};
  VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  device.next.call<api::GetImageMemoryRequirements2>(device.as<VkDevice>(), &question, &needs);
  image->planes[plane->planeAspect] = {memory, bind.memoryOffset, needs.memoryRequirements.size};
}

uint64_t onBind(const api::Record& call) {
  Device& device = deviceOf(call);
  const uint64_t result = device.next.invoke(call);
  if (!succeeded(call, result)) return result;
  director().locked([&](Lock&) {
    logCall(device, call);
    const auto buffer = [&](const auto& each) {
      place(device, VK_OBJECT_TYPE_BUFFER, each.buffer, each.memory, each.memoryOffset);
    };
    const auto image = [&](const auto& each) {
      if constexpr (requires { each.pNext; }) placePlane(device, each);
      place(device, VK_OBJECT_TYPE_IMAGE, each.image, each.memory, each.memoryOffset);
    };
    if (const auto* one = call.get<api::BindBufferMemory>()) buffer(*one);
    if (const auto* one = call.get<api::BindImageMemory>()) image(*one);
    if (const auto* many = call.get<api::BindBufferMemory2>())
      std::for_each_n(many->pBindInfos, many->bindInfoCount, buffer);
    if (const auto* many = call.get<api::BindImageMemory2>())
      std::for_each_n(many->pBindInfos, many->bindInfoCount, image);
  });
  return result;
}

// The lock is held across these two calls, since the layer itself maps memory that the program has not.
template <class Arguments>
uint64_t map(const api::Record& call, const Arguments& given, void* const* pointer) {
  Device& device = deviceOf(call);
  Lock lock(director().mutex);
  director().guard([&] { director().settled(lock); });
  const uint64_t result = device.next.invoke(call);
  const auto memory = registry().get<Memory>(device, VK_OBJECT_TYPE_DEVICE_MEMORY, given.memory);
  if (!succeeded(call, result) || !memory || memory->imported) return result;
  memory->pointer = static_cast<uint8_t*>(*pointer);
  memory->window = state::intersection({0, memory->size}, {given.offset, given.size});
  director().guard([&] {
    logCall(device, call);
    if (Capture* capture = director().capture()) capture->mapped(*memory);
  });
  return result;
}

uint64_t unmap(const api::Record& call, VkDeviceMemory handle) {
  Device& device = deviceOf(call);
  Lock lock(director().mutex);
  director().guard([&] {
    if (Capture* capture = director().settled(lock)) capture->beforeSignal();
    logCall(device, call);
  });
  const auto memory = registry().get<Memory>(device, VK_OBJECT_TYPE_DEVICE_MEMORY, handle);
  if (memory && !memory->imported) {
    memory->pointer = nullptr;
    memory->unmappedAt = ++director().clock;
  }
  return device.next.invoke(call);
}

}  // namespace

std::vector<NamedHook> resourceHooks() {
  std::vector<NamedHook> hooks{
      {CallId::CreateBuffer, onCreateBuffer},
      {CallId::CreateImage, onCreateImage},
      {CallId::CreateImageView, onCreateView},
      {CallId::CreateFramebuffer, onCreateFramebuffer},
      {CallId::CreateSwapchainKHR, onCreateSwapchain},
      {CallId::GetDeviceBufferMemoryRequirements, onBufferRequirements},
      {CallId::GetDeviceImageMemoryRequirements, onImageRequirements<api::GetDeviceImageMemoryRequirements>},
      {CallId::GetDeviceImageSparseMemoryRequirements,
       onImageRequirements<api::GetDeviceImageSparseMemoryRequirements>},
#ifdef VK_KHR_maintenance5
      {CallId::GetDeviceImageSubresourceLayoutKHR, onImageRequirements<api::GetDeviceImageSubresourceLayoutKHR>},
#endif
      {CallId::AllocateMemory, onAllocate},
      {CallId::BindBufferMemory, onBind},
      {CallId::BindBufferMemory2, onBind},
      {CallId::BindImageMemory, onBind},
      {CallId::BindImageMemory2, onBind},
      {CallId::MapMemory,
       [](const api::Record& call) { return map(call, call.as<api::MapMemory>(), call.as<api::MapMemory>().ppData); }},
      {CallId::UnmapMemory, [](const api::Record& call) { return unmap(call, call.as<api::UnmapMemory>().memory); }},
#ifdef VK_KHR_map_memory2
      {CallId::MapMemory2KHR,
       [](const api::Record& call) {
         return map(call, *call.as<api::MapMemory2KHR>().pMemoryMapInfo, call.as<api::MapMemory2KHR>().ppData);
       }},
      {CallId::UnmapMemory2KHR,
       [](const api::Record& call) { return unmap(call, call.as<api::UnmapMemory2KHR>().pMemoryUnmapInfo->memory); }},
#endif
  };
  std::ranges::copy(hostCopyHooks(), std::back_inserter(hooks));
  return hooks;
}

}  // namespace vkscope::capture
