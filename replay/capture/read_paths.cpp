#include "replay/capture/read_paths.h"

#include "replay/capture/layout_order.h"

namespace vkscope::capture {
namespace {

constexpr std::chrono::seconds kOtherQueuePatience{1};

uint32_t familyOf(const Queue& queue) { return PinnedObjects().familyOfQueue(queue.id); }

Queue* freeQueueOf(const Device& device, uint32_t family) {
  const auto found = std::ranges::find_if(
      device.queues, [&](const Queue* queue) { return !queue->blocked && familyOf(*queue) == family; });
  return found == device.queues.end() ? nullptr : *found;
}

// Those of its releases that go the same way as the first, if both families have a queue that is free.
std::vector<VkImageMemoryBarrier> reversibleReleasesOf(const Resource& resource) {
  if (resource.type != VK_OBJECT_TYPE_IMAGE) return {};
  std::vector<VkImageMemoryBarrier> releases = layoutOrder().releasesOf(resource);
  if (releases.empty()) return {};
  const uint32_t from = releases[0].srcQueueFamilyIndex;
  const uint32_t to = releases[0].dstQueueFamilyIndex;
  if (!freeQueueOf(*resource.device, from) || !freeQueueOf(*resource.device, to)) return {};
  std::erase_if(releases,
                [&](const auto& each) { return each.srcQueueFamilyIndex != from || each.dstQueueFamilyIndex != to; });
  return releases;
}

}  // namespace

Queue& queueToRead(const Resource& resource, Queue& user) {
  const bool isImage = resource.type == VK_OBJECT_TYPE_IMAGE;
  // An image's layouts are those that blocked work will leave.
  if (isImage && user.blocked) return user;
  const bool needsGraphics =
      isImage &&
      (resource.imageInfo().samples != VK_SAMPLE_COUNT_1_BIT ||
       (api::aspectsOf(resource.imageInfo().format) & (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT)));
  const VkQueueFlags enough =
      VK_QUEUE_GRAPHICS_BIT | (needsGraphics ? 0 : VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
  const auto suits = [&](const Queue* queue) {
    return !queue->blocked && (user.device->families[familyOf(*queue)].queueFlags & enough);
  };
  if (const auto releases = reversibleReleasesOf(resource); !releases.empty())
    if (Queue* owner = freeQueueOf(*user.device, releases[0].srcQueueFamilyIndex); owner && suits(owner)) return *owner;
  // Work may only name an image that another family owns. A swapchain's image is ready only on the queue that waited.
  if (isImage && resource.lastFamily && *resource.lastFamily != familyOf(user) && !resource.swapchain &&
      resource.imageInfo().sharingMode == VK_SHARING_MODE_EXCLUSIVE)
    if (Queue* owner = freeQueueOf(*user.device, *resource.lastFamily); owner && suits(owner)) return *owner;
  if (suits(&user)) return user;
  const auto other = std::ranges::find_if(user.device->queues, suits);
  return other == user.device->queues.end() ? user : **other;
}

void whileOwned(const Resource& resource, Queue& queue, const std::function<device::Transfer&(Queue&)>& transferOn,
                const std::function<void()>& read) {
  const std::vector<VkImageMemoryBarrier> releases = reversibleReleasesOf(resource);
  if (releases.empty() || releases[0].srcQueueFamilyIndex != familyOf(queue)) return read();
  Queue& taker = *freeQueueOf(*queue.device, releases[0].dstQueueFamilyIndex);
  const std::unique_lock use(taker.use, kOtherQueuePatience);
  if (!use) return read();

  std::vector<VkImageMemoryBarrier> returns = releases;
  std::vector<VkImageMemoryBarrier> undoings = releases;
  for (size_t i = 0; i < releases.size(); ++i) {
    std::swap(returns[i].srcQueueFamilyIndex, returns[i].dstQueueFamilyIndex);
    returns[i].oldLayout = returns[i].newLayout;
    undoings[i].srcQueueFamilyIndex = undoings[i].dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    std::swap(undoings[i].oldLayout, undoings[i].newLayout);
  }
  const auto run = [&](Queue& on, const std::vector<VkImageMemoryBarrier>& barriers) {
    transferOn(on).run([&](VkCommandBuffer commands) {
      const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
      queue.device->next.call<api::CmdPipelineBarrier>(commands, all, all, 0U, 0U, nullptr, 0U, nullptr,
                                                       uint32_t(barriers.size()), barriers.data());
    });
  };
  run(taker, releases);
  run(taker, returns);
  run(queue, returns);
  read();
  run(queue, undoings);
  run(queue, releases);
}

// The flush keeps the program's own writes, which a cache may write back at any time anyway.
void makeVisible(const Memory& memory, state::Range window, state::Range range) {
  if ((memory.flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) || memory.imported) return;
  const Device& device = *memory.device;
  const uint64_t atom = device.properties.limits.nonCoherentAtomSize;
  const uint64_t limit = state::endOf(window) == memory.size ? memory.size : state::endOf(window) / atom * atom;
  const uint64_t start = std::max(range.offset / atom * atom, alignUp(window.offset, atom));
  const uint64_t end = std::min(alignUp(state::endOf(range), atom), limit);
  if (start >= end) return;
  const VkMappedMemoryRange atoms{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, memory.as<VkDeviceMemory>(), start,
                                  end - start};
  device::require(device.next.call<api::FlushMappedMemoryRanges>(device.as<VkDevice>(), 1U, &atoms), "flushing memory");
  device::require(device.next.call<api::InvalidateMappedMemoryRanges>(device.as<VkDevice>(), 1U, &atoms),
                  "invalidating memory");
}

}  // namespace vkscope::capture
