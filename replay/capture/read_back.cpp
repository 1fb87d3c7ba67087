#include "replay/capture/read_back.h"

#include "replay/base/text.h"

namespace vkscope::capture {
namespace {

// Another thread may hold the queue while it waits for something that needs this thread.
constexpr std::chrono::seconds kQueuePatience{5};
constexpr uint64_t kCopyTimeoutNs = 120'000'000'000;

// Null unless the program's mapping takes in the whole range.
const uint8_t* mapped(const Resource& resource, state::Range range) {
  const Memory* memory = resource.memory.get();
  if (!memory || !memory->pointer || !resource.placement) return nullptr;
  range.offset += resource.placement->offset;
  if (state::intersection(range, memory->window) != range) return nullptr;
  return memory->pointer + (range.offset - memory->window.offset);
}

// Through the program's mapping, or else through one of our own. Nothing when the host cannot see the range.
std::optional<Bytes> readOnHost(const Resource& resource, state::Range range) {
  const Memory* memory = resource.memory.get();
  if (const uint8_t* bytes = mapped(resource, range)) return Bytes(bytes, bytes + range.size);
  if (!memory || memory->pointer || !resource.placement || !(memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
    return std::nullopt;
  const Device& device = *resource.device;
  void* ours = nullptr;
  device::require(device.next.call<api::MapMemory>(device.as<VkDevice>(), memory->as<VkDeviceMemory>(), 0U,
                                                   VK_WHOLE_SIZE, 0U, &ours),
                  "mapping memory");
  const uint8_t* first = static_cast<const uint8_t*>(ours) + resource.placement->offset + range.offset;
  Bytes bytes(first, first + range.size);
  device.next.call<api::UnmapMemory>(device.as<VkDevice>(), memory->as<VkDeviceMemory>());
  return bytes;
}

std::optional<Bytes> readLinearOnHost(const Resource& image, const VkImageSubresource& subresource) {
  VkSubresourceLayout layout{};
  image.device->next.call<api::GetImageSubresourceLayout>(image.device->as<VkDevice>(), image.as<VkImage>(),
                                                          &subresource, &layout);
  const std::optional<Bytes> padded = readOnHost(image, {layout.offset, layout.size});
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

}  // namespace

bool ReadBack::onQueue(const Resource& resource, Queue& queue, const std::function<void(device::Transfer&)>& read) {
  std::unique_lock use(queue.use, std::defer_lock);
  if (!resource.readable || queue.blocked || !use.try_lock_for(kQueuePatience)) {
    stream_.note(text("The contents of {} could not be read, because {}.", nameForNote(resource),
                      resource.readable ? "its queue was waiting for the program" : "it cannot be copied from"));
    return false;
  }
  const Device& device = *queue.device;
  const device::Transfer::Target target{device.next,
                                        device.as<VkDevice>(),
                                        device.memory,
                                        queue.as<VkQueue>(),
                                        PinnedObjects().familyOfQueue(queue.id),
                                        kCopyTimeoutNs,
                                        device.adopt};
  read(transfers_.try_emplace({device.id, queue.id}, target).first->second);
  return true;
}

std::optional<ByteSpan> ReadBack::buffer(const Resource& buffer, state::Range range, Queue& queue) {
  // Uncached memory is slow for the host to read, and of memory that is not coherent only the device's view counts.
  constexpr VkMemoryPropertyFlags kDirect = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  if (const uint8_t* bytes = mapped(buffer, range); bytes && (buffer.memory->flags & kDirect) == kDirect)
    return ByteSpan(bytes, range.size);
  if (std::optional<Bytes> bytes = queue.blocked ? readOnHost(buffer, range) : std::nullopt)
    return copied_ = std::move(*bytes);
  if (!onQueue(buffer, queue,
               [&](device::Transfer& transfer) { copied_ = transfer.read(buffer.as<VkBuffer>(), range); }))
    return std::nullopt;
  return copied_;
}

std::optional<Bytes> ReadBack::image(const Resource& image, const VkImageSubresource& subresource, Queue& queue) {
  const VkImageCreateInfo& info = image.imageInfo();
  // No barrier leads back to the preinitialized layout, so only the host can read an image that is in it.
  const bool preinitialized =
      image.layouts[state::Subresources(info).indexOf(subresource)] == VK_IMAGE_LAYOUT_PREINITIALIZED;
  std::optional<Bytes> texels;
  if (info.tiling == VK_IMAGE_TILING_LINEAR && (preinitialized || queue.blocked))
    texels = readLinearOnHost(image, subresource);
  if (!texels && preinitialized)
    stream_.note(text("The contents of {} could not be read, because the host cannot map them.", nameForNote(image)));
  if (texels || preinitialized) return texels;
  onQueue(image, queue, [&](device::Transfer& transfer) {
    texels = transfer.read({image.as<VkImage>(), info, image.layouts}, subresource);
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
