#include "tests/scenes/device.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "replay/api/formats.h"
#include "replay/base/error.h"
#include "tests/scenes/image_info.h"

namespace vkscope::scenes {
namespace {

// The last that is of the kind, since the test layer's first type takes no images. With none, any that is allowed.
uint32_t memoryTypeOf(VkPhysicalDevice physicalDevice, MemoryKind kind, uint32_t allowed) {
  VkPhysicalDeviceMemoryProperties properties;
  vkGetPhysicalDeviceMemoryProperties(physicalDevice, &properties);
  for (uint32_t type = properties.memoryTypeCount; type-- > 0;) {
    const VkMemoryPropertyFlags flags = properties.memoryTypes[type].propertyFlags;
    const MemoryKind mappable =
        flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT ? MemoryKind::Coherent : MemoryKind::NonCoherent;
    const MemoryKind actual = flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT ? mappable : MemoryKind::DeviceOnly;
    if ((allowed >> type & 1) && actual == kind) return type;
  }
  return std::countr_zero(allowed);
}

}  // namespace

VkImageSubresourceRange Image::whole() const { return {api::aspectsOf(format), 0, mips, 0, layers}; }

VkBufferImageCopy regionOf(const Image& image, Part part) {
  const VkImageAspectFlags aspects = api::aspectsOf(image.format);
  const auto atMip = [&](uint32_t size) { return std::max(size >> part.mip, 1U); };
  return {.imageSubresource = {part.aspect ? part.aspect : aspects & -aspects, part.mip, part.layer, 1},
          .imageExtent = {atMip(image.extent.width), atMip(image.extent.height), atMip(image.extent.depth)}};
}

Device::Device(std::shared_ptr<Instance> instance, const Options& options) : instance_(std::move(instance)) {
  Features features{.core = {.fragmentStoresAndAtomics = VK_TRUE},
                    .vulkan11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES},
                    .vulkan12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                 .imagelessFramebuffer = VK_TRUE,
                                 .timelineSemaphore = VK_TRUE},
                    .vulkan13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                 .synchronization2 = VK_TRUE,
                                 .dynamicRendering = VK_TRUE}};
  features.vulkan11.pNext = &features.vulkan12;
  features.vulkan12.pNext = &features.vulkan13;
  options.features(features);
  addressed_ = features.vulkan12.bufferDeviceAddress;
  std::vector<const char*> extensions = options.extensions;
  if (canPresent()) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);

  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physicalDevice(), &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physicalDevice(), &count, families.data());
  const std::array priorities{1.0F, 1.0F};
  std::vector<VkDeviceQueueCreateInfo> queues;
  for (uint32_t family = options.queueFamily; family < count; ++family)
    queues.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                      .queueFamilyIndex = family,
                      .queueCount = std::min(families[family].queueCount, countOf(priorities)),
                      .pQueuePriorities = priorities.data()});
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.vulkan11,
                                .queueCreateInfoCount = countOf(queues),
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = countOf(extensions),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &features.core};
  require(vkCreateDevice(physicalDevice(), &info, nullptr, &device_), "vkCreateDevice");
  useQueue(options.queueFamily);
}

void Device::useQueue(uint32_t family, uint32_t index) {
  vkGetDeviceQueue(device_, family, index, &queue_);
  commandPool_ = shared(text("the command pool of queue {}.{}", family, index), [&] {
    return create(vkCreateCommandPool, vkDestroyCommandPool,
                  {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                   .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                   .queueFamilyIndex = family});
  });
}

Device::~Device() { close(); }

void Device::close() {
  if (!device_) return;
  vkDeviceWaitIdle(device_);
  while (!owned_.empty()) {
    const Owned& last = owned_.back();
    destroy(last.goesWith ? last.goesWith : last.handle);
  }
  vkDestroyDevice(std::exchange(device_, VK_NULL_HANDLE), nullptr);
}

void Device::destroy(const void* handle) {
  const auto goes = [&](const Owned& owned) { return owned.handle == handle || owned.goesWith == handle; };
  for (const Owned& owned : owned_) {
    if (!goes(owned)) continue;
    owned.destroy();
    mappings_.erase(owned.handle);
  }
  std::erase_if(owned_, goes);
}

void* Device::findShared(const std::string& key) const {
  const auto found = std::ranges::find(owned_, key, &Owned::key);
  return found == owned_.end() ? nullptr : found->handle;
}

void Device::setName(VkObjectType type, const void* handle, const std::string& name) const {
  if (name.empty()) return;
  const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           .objectType = type,
                                           .objectHandle = reinterpret_cast<uint64_t>(handle),
                                           .pObjectName = name.c_str()};
  require(EXTENSION_FUNCTION(instance(), vkSetDebugUtilsObjectNameEXT)(device_, &info), "naming an object");
}

VkDeviceMemory Device::allocate(VkDeviceSize size, MemoryKind kind, uint32_t allowedTypes) {
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return create(vkAllocateMemory, vkFreeMemory,
                {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                 .pNext = addressed_ ? &flags : nullptr,
                 .allocationSize = size,
                 .memoryTypeIndex = memoryTypeOf(physicalDevice(), kind, allowedTypes)});
}

VkDeviceAddress Device::addressOf(const Buffer& buffer) const {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.handle};
  return vkGetBufferDeviceAddress(device_, &info);
}

void Device::placeIfNeeded(Placement& place, const VkMemoryRequirements& needs, const void* resource) {
  if (place.memory) return;
  place.memory = allocate(needs.size, place.kind, needs.memoryTypeBits);
  owned_.back().goesWith = resource;
}

Buffer Device::buffer(const std::string& name, const BufferSpec& spec) {
  Buffer buffer{spec};
  if (addressed_) buffer.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  buffer.handle = create(vkCreateBuffer, vkDestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = spec.size, .usage = buffer.usage});
  setName(VK_OBJECT_TYPE_BUFFER, buffer.handle, name);
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer.handle, &needs);
  buffer.footprint = needs.size;
  placeIfNeeded(buffer.place, needs, buffer.handle);
  require(vkBindBufferMemory(device_, buffer.handle, buffer.place.memory, buffer.place.offset), "vkBindBufferMemory");
  return buffer;
}

Buffer Device::bufferOf(const std::string& name, const Words& words) {
  const Buffer made = buffer(name, {.size = words.size() * sizeof(uint32_t)});
  write(made, words);
  return made;
}

Image Device::image(const std::string& name, ImageSpec spec) {
  if (!spec.format) spec.format = VK_FORMAT_R8G8B8A8_UNORM;
  const VkImageCreateInfo info = imageInfo(spec);
  VkImage handle = create(vkCreateImage, vkDestroyImage, info);
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, handle, &needs);
  placeIfNeeded(spec.place, needs, handle);
  require(vkBindImageMemory(device_, handle, spec.place.memory, spec.place.offset), "vkBindImageMemory");

  Image image = adopt(name, handle, spec);
  image.footprint = needs.size;
  layoutOf(image) = info.initialLayout;
  return image;
}

Image Device::colorImage(const std::string& name, ImageSpec spec) {
  spec.usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  return image(name, spec);
}

Image Device::depthImage(const std::string& name, ImageSpec spec) {
  if (!spec.format) spec.format = VK_FORMAT_D32_SFLOAT;
  spec.usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  return image(name, spec);
}

Image Device::adopt(const std::string& name, VkImage handle, const ImageSpec& spec) {
  Image image{spec, handle};
  setName(VK_OBJECT_TYPE_IMAGE, handle, name);
  layoutOf(image) = VK_IMAGE_LAYOUT_UNDEFINED;
  if (!(spec.usage & ~(VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT))) return image;

  const VkImageViewType flat = spec.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  image.view = create(vkCreateImageView, vkDestroyImageView,
                      {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                       .image = handle,
                       .viewType = spec.extent.depth > 1 ? VK_IMAGE_VIEW_TYPE_3D : flat,
                       .format = spec.format,
                       .subresourceRange = image.whole()});
  owned_.back().goesWith = handle;
  return image;
}

uint32_t* Device::map(const Placement& place) {
  uint8_t*& start = mappings_[place.memory];
  if (!start)
    require(vkMapMemory(device_, place.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&start)), "vkMapMemory");
  return reinterpret_cast<uint32_t*>(start + place.offset);
}

void Device::unmap(const Placement& place) {
  vkUnmapMemory(device_, place.memory);
  mappings_.erase(place.memory);
}

void Device::write(const Buffer& buffer, const Words& words) {
  const bool mapped = mappings_.contains(buffer.place.memory);
  std::ranges::copy(words, map(buffer.place));
  if (!mapped) unmap(buffer.place);
}

Bytes Device::peek(const Buffer& buffer) {
  const bool mapped = mappings_.contains(buffer.place.memory);
  Bytes bytes(buffer.size);
  std::memcpy(bytes.data(), map(buffer.place), bytes.size());
  if (!mapped) unmap(buffer.place);
  return bytes;
}

}  // namespace vkscope::scenes
