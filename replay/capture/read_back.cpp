#include "replay/capture/read_back.h"

#include "replay/base/text.h"
#include "replay/capture/read_paths.h"

namespace vkscope::capture {
namespace {

// Another thread may hold the queue while it waits for something that needs this thread.
constexpr std::chrono::seconds kQueuePatience{5};
constexpr uint64_t kCopyTimeoutNs = 120'000'000'000;

// Where a resource, or one aspect of it, is bound. The memory is null when it has none that the layer knows.
Resource::Plane bindingOf(const Resource& resource, VkImageAspectFlags aspect = 0) {
  if (const auto plane = resource.planes.find(aspect); plane != resource.planes.end()) return plane->second;
  return resource.placement ? Resource::Plane{resource.memory, resource.placement->offset} : Resource::Plane{};
}

// Null unless the program's mapping takes in the whole range.
const uint8_t* mapped(const Resource::Plane& binding, state::Range range) {
  const Memory* memory = binding.memory.get();
  if (!memory || !memory->pointer) return nullptr;
  range.offset += binding.offset;
  if (state::intersection(range, memory->window) != range) return nullptr;
  return memory->pointer + (range.offset - memory->window.offset);
}

// Through the program's mapping, or else through one of our own. Nothing when the host cannot see the range.
std::optional<Bytes> readOnHost(const Resource::Plane& binding, state::Range range) {
  const Memory* memory = binding.memory.get();
  const state::Range inMemory{binding.offset + range.offset, range.size};
  if (const uint8_t* bytes = mapped(binding, range)) {
    makeVisible(*memory, memory->window, inMemory);
    return Bytes(bytes, bytes + range.size);
  }
  if (!memory || memory->pointer || !(memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)) return std::nullopt;
  const Device& device = *memory->device;
  void* ours = nullptr;
  device::require(device.next.call<api::MapMemory>(device.as<VkDevice>(), memory->as<VkDeviceMemory>(), 0U,
                                                   VK_WHOLE_SIZE, 0U, &ours),
                  "mapping memory");
  makeVisible(*memory, {0, memory->size}, inMemory);
  const uint8_t* first = static_cast<const uint8_t*>(ours) + inMemory.offset;
  Bytes bytes(first, first + range.size);
  device.next.call<api::UnmapMemory>(device.as<VkDevice>(), memory->as<VkDeviceMemory>());
  return bytes;
}

std::optional<Bytes> readLinearOnHost(const Resource& image, const VkImageSubresource& subresource) {
  VkSubresourceLayout layout{};
  image.device->next.call<api::GetImageSubresourceLayout>(image.device->as<VkDevice>(), image.as<VkImage>(),
                                                          &subresource, &layout);
  const std::optional<Bytes> padded =
      readOnHost(bindingOf(image, subresource.aspectMask), {layout.offset, layout.size});
  if (!padded) return std::nullopt;

  const state::Subresources parts(image.imageInfo());
  const VkExtent3D extent = parts.extentOf(subresource);
  const uint64_t row = api::packedSize(parts.formatOf(subresource), {extent.width, 1, 1});
  const uint64_t rows = api::packedSize(parts.formatOf(subresource), {extent.width, extent.height, 1}) / row;
  Bytes texels;
  for (uint32_t z = 0; z < extent.depth; ++z) {
    for (uint64_t y = 0; y < rows; ++y) {
      const uint8_t* start = padded->data() + (z * layout.depthPitch) + (y * layout.rowPitch);
      texels.insert(texels.end(), start, start + row);
    }
  }
  return texels;
}

// Nothing when the device cannot copy to the host from that layout.
std::optional<Bytes> readByHostCopy([[maybe_unused]] const Resource& image,
                                    [[maybe_unused]] const VkImageSubresource& subresource,
                                    [[maybe_unused]] VkImageLayout layout) {
#ifdef VK_EXT_host_image_copy
  const Device& device = *image.device;
  VkPhysicalDeviceHostImageCopyPropertiesEXT copies{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &copies};
  device.instance->next.call<api::GetPhysicalDeviceProperties2>(device.physical, &properties);
  std::vector<VkImageLayout> sources(copies.copySrcLayoutCount);
  copies.pCopySrcLayouts = sources.data();
  device.instance->next.call<api::GetPhysicalDeviceProperties2>(device.physical, &properties);
  if (std::ranges::find(sources, layout) == sources.end()) return std::nullopt;

  const state::Subresources parts(image.imageInfo());
  Bytes texels(parts.sizeOf(subresource));
  const VkImageToMemoryCopyEXT region{
      .sType = VK_STRUCTURE_TYPE_IMAGE_TO_MEMORY_COPY_EXT,
      .pHostPointer = texels.data(),
      .imageSubresource = {subresource.aspectMask, subresource.mipLevel, subresource.arrayLayer, 1},
      .imageExtent = parts.extentOf(subresource)};
  const VkCopyImageToMemoryInfoEXT copy{
      VK_STRUCTURE_TYPE_COPY_IMAGE_TO_MEMORY_INFO_EXT, nullptr, 0, image.as<VkImage>(), layout, 1, &region};
  device::require(device.next.call<api::CopyImageToMemoryEXT>(device.as<VkDevice>(), &copy), "reading an image");
  device::clearUnusedBits(parts.formatOf(subresource), texels);
  return texels;
#else
  return std::nullopt;
#endif
}

// Why the queue's family cannot copy from the resource, to follow "because"; empty when it can.
const char* whyFamilyCannotCopy(const Queue& queue, const Resource& resource) {
  const VkQueueFlags abilities = queue.device->families[PinnedObjects().familyOfQueue(queue.id)].queueFlags;
  if (abilities & VK_QUEUE_GRAPHICS_BIT) return "";
  if (resource.type == VK_OBJECT_TYPE_IMAGE &&
      (api::aspectsOf(resource.imageInfo().format) & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT)))
    return "it holds depth or stencil, and no graphics queue is free";
  return abilities & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT) ? "" : "no queue that can copy is free";
}

}  // namespace

device::Transfer& ReadBack::transferOn(Queue& queue) {
  const Device& device = *queue.device;
  if (const auto found = transfers_.find({device.id, queue.id}); found != transfers_.end()) return found->second;
  const device::Transfer::Target target{device.next,
                                        device.as<VkDevice>(),
                                        device.memory,
                                        queue.as<VkQueue>(),
                                        PinnedObjects().familyOfQueue(queue.id),
                                        kCopyTimeoutNs,
                                        device.adopt,
                                        &device.instance->next,
                                        device.physical};
  return transfers_.try_emplace({device.id, queue.id}, target).first->second;
}

bool ReadBack::onQueue(const Resource& resource, Queue& user, const std::function<void(device::Transfer&)>& read) {
  Queue& queue = queueToRead(resource, user);
  std::string obstacle = resource.readable ? "" : "it cannot be copied from";
  if (obstacle.empty() && resource.type == VK_OBJECT_TYPE_IMAGE)
    obstacle = transferOn(queue).obstacleToReading(resource.imageInfo());
  std::unique_lock use(queue.use, std::defer_lock);
  if (obstacle.empty() && (queue.blocked || !use.try_lock_for(kQueuePatience)))
    obstacle = "its queue was waiting for the program";
  if (obstacle.empty()) obstacle = whyFamilyCannotCopy(queue, resource);
  if (!obstacle.empty()) {
    stream_.note(text("The contents of {} could not be read, because {}.", nameForNote(resource), obstacle));
    return false;
  }
  whileOwned(
      resource, queue, [&](Queue& each) -> device::Transfer& { return transferOn(each); },
      [&] { read(transferOn(queue)); });
  return true;
}

std::optional<ByteSpan> ReadBack::buffer(const Resource& buffer, state::Range range, Queue& queue) {
  // Uncached memory is slow for the host to read, and of memory that is not coherent only the device's view counts.
  constexpr VkMemoryPropertyFlags kDirect = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  if (const uint8_t* bytes = mapped(bindingOf(buffer), range); bytes && (buffer.memory->flags & kDirect) == kDirect)
    return ByteSpan(bytes, range.size);
  if (std::optional<Bytes> bytes = queue.blocked ? readOnHost(bindingOf(buffer), range) : std::nullopt)
    return copied_ = std::move(*bytes);
  if (!onQueue(buffer, queue,
               [&](device::Transfer& transfer) { copied_ = transfer.read(buffer.as<VkBuffer>(), range); }))
    return std::nullopt;
  return copied_;
}

std::optional<Bytes> ReadBack::image(const Resource& image, const VkImageSubresource& subresource, Queue& queue,
                                     Circumstances circumstances) {
  const VkImageCreateInfo& info = image.imageInfo();
  // No barrier leads back to the preinitialized layout, so only the host can read an image that is in it.
  const bool preinitialized =
      image.layouts[state::Subresources(info).indexOf(subresource)] == VK_IMAGE_LAYOUT_PREINITIALIZED;
  std::optional<Bytes> texels;
  if (queue.blocked && circumstances.hostLayout != VK_IMAGE_LAYOUT_UNDEFINED)
    texels = readByHostCopy(image, subresource, circumstances.hostLayout);
  if (!texels && info.tiling == VK_IMAGE_TILING_LINEAR && (preinitialized || queue.blocked))
    texels = readLinearOnHost(image, subresource);
  if (!texels && preinitialized)
    stream_.note(text("The contents of {} could not be read, because the host cannot map them.", nameForNote(image)));
  if (texels || preinitialized) return texels;
  onQueue(image, queue, [&](device::Transfer& transfer) {
    texels = transfer.read({image.as<VkImage>(), info, image.layouts, circumstances.owner}, subresource);
  });
  return texels;
}

void ReadBack::borrow(Queue& queue, std::span<const VkSemaphore> semaphores) {
  if (semaphores.empty()) return;
  const std::vector<VkPipelineStageFlags> stages(semaphores.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const auto count = static_cast<uint32_t>(semaphores.size());
  const VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            nullptr,
                            count,
                            semaphores.data(),
                            stages.data(),
                            0,
                            nullptr,
                            count,
                            semaphores.data()};
  const std::lock_guard use(queue.use);
  device::require(queue.device->next.call<api::QueueSubmit>(queue.as<VkQueue>(), 1U, &submit, nullptr),
                  "waiting for a swapchain image");
}

void ReadBack::release(const Device& device) {
  std::erase_if(transfers_, [&](const auto& entry) { return entry.first.first == device.id; });
}

}  // namespace vkscope::capture
