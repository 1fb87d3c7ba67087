#include "replay/engine/texel_log.h"

#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

constexpr uint32_t kSlots = 256;
constexpr uint32_t kSlotBytes = 96;  // A multiple of every texel's size.

state::Layouts allGeneral(const VkImageCreateInfo& image) {
  state::Layouts layouts(state::Subresources(image).count(), VK_IMAGE_LAYOUT_GENERAL);
  return layouts;
}

}  // namespace

void TexelLog::take(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts, Bytes& into) {
  const VkImageCreateInfo& info = *context_.model.image(place.image);
  const device::Functions& vk = context_.device.vk;
  inGeneralLayout(commands, place, layouts, [&](VkImage image) {
    if (info.samples == VK_SAMPLE_COUNT_1_BIT) {
      const auto [region, bytes] = nextSlot(place);
      vk.call<api::CmdCopyImageToBuffer>(commands, image, VK_IMAGE_LAYOUT_GENERAL, buffers_.back().handle(), 1U,
                                         &region);
      plain_.emplace_back(Taken{place, 0, &into}, bytes);
      return;
    }
    Row& row = rowFor(commands, info);
    const auto slot = static_cast<uint32_t>(row.taken.size());
    const VkImageAspectFlags aspects = api::aspectsOf(info.format);
    const VkImageCopy region{{aspects, 0, place.subresource.arrayLayer, 1},
                             place.texel,
                             {aspects, 0, 0, 1},
                             {static_cast<int32_t>(slot), 0, 0},
                             {1, 1, 1}};
    vk.call<api::CmdCopyImage>(commands, image, VK_IMAGE_LAYOUT_GENERAL, row.image, VK_IMAGE_LAYOUT_GENERAL, 1U,
                               &region);
    row.taken.push_back({place, slot, &into});
  });
}

void TexelLog::put(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts, ByteSpan texel) {
  inGeneralLayout(commands, place, layouts, [&](VkImage image) {
    const auto [region, bytes] = nextSlot(place);
    std::ranges::copy(texel, bytes.begin());
    context_.device.vk.call<api::CmdCopyBufferToImage>(commands, buffers_.back().handle(), image,
                                                       VK_IMAGE_LAYOUT_GENERAL, 1U, &region);
  });
}

void TexelLog::deliver() {
  const auto give = [&](const Taken& taken, ByteSpan texels, size_t index) {
    const api::Format& format =
        api::formatOfAspect(context_.model.image(taken.place.image)->format, taken.place.subresource.aspectMask);
    const ByteSpan texel = texels.subspan(index * format.blockBytes, format.blockBytes);
    taken.into->assign(texel.begin(), texel.end());
    device::clearUnusedBits(format, *taken.into);
  };
  for (const auto& [taken, bytes] : std::exchange(plain_, {})) give(taken, bytes, 0);
  for (Row& row : rows_) {
    const state::Layouts layouts = allGeneral(row.info);
    std::map<VkImageAspectFlags, Bytes> aspects;
    for (const Taken& taken : std::exchange(row.taken, {})) {
      const VkImageAspectFlags aspect = taken.place.subresource.aspectMask;
      Bytes& samples = aspects[aspect];
      if (samples.empty()) samples = context_.device.transfer->read({row.image, row.info, layouts}, {aspect, 0, 0});
      give(taken, samples, (size_t{taken.place.sample} * kSlots) + taken.slot);
    }
  }
}

std::pair<VkBufferImageCopy, std::span<uint8_t>> TexelLog::nextSlot(const PixelPlace& place) {
  if (buffers_.empty() || slotsUsed_ == kSlots) {
    buffers_.emplace_back(context_.device.on(), kSlots * kSlotBytes,
                          VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                          device::OwnBuffer::Place::Host);
    slotsUsed_ = 0;
  }
  const uint32_t offset = slotsUsed_++ * kSlotBytes;
  const auto [aspect, mip, layer] = place.subresource;
  return {{offset, 0, 0, {aspect, mip, layer, 1}, place.texel, {1, 1, 1}},
          buffers_.back().bytes().subspan(offset, kSlotBytes)};
}

TexelLog::Row& TexelLog::rowFor(VkCommandBuffer commands, const VkImageCreateInfo& like) {
  for (Row& row : rows_)
    if (row.info.format == like.format && row.info.samples == like.samples && row.taken.size() < kSlots) return row;

  constexpr VkImageUsageFlags kKept = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  const ReplayDevice& device = context_.device;
  Row& row = rows_.emplace_back();
  row.info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
              .imageType = VK_IMAGE_TYPE_2D,
              .format = like.format,
              .extent = {kSlots, 1, 1},
              .mipLevels = 1,
              .arrayLayers = 1,
              .samples = like.samples,
              .usage = state::kTransferUsage | (like.usage & kKept)};
  row.image = objects_.make<VkImage, api::CreateImage, api::DestroyImage>(&row.info);
  VkMemoryRequirements needs{};
  device.vk.call<api::GetImageMemoryRequirements>(device.handle, row.image, &needs);
  const auto type =
      device::chooseMemoryType(device.memory, needs.memoryTypeBits, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (!type) fail(ErrorCode::Device, "the device has no memory for an image of vkscope's own");
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, *type};
  auto* const memory = objects_.make<VkDeviceMemory, api::AllocateMemory, api::FreeMemory>(&allocation);
  device::require(device.vk.call<api::BindImageMemory>(device.handle, row.image, memory, 0U), "binding memory");
  const state::Layouts general = allGeneral(row.info);
  const state::Layouts none(general.size());
  device.transfer->changeLayouts(commands, {row.image, row.info, none}, general);
  return row;
}

// Depth and stencil change layout together, which every device allows.
void TexelLog::inGeneralLayout(VkCommandBuffer commands, const PixelPlace& place, const state::Layouts& layouts,
                               const std::function<void(VkImage)>& record) const {
  const VkImageCreateInfo& info = *context_.model.image(place.image);
  const state::Subresources parts(info);
  if (layouts.size() != parts.count() || layouts[parts.indexOf(place.subresource)] == VK_IMAGE_LAYOUT_UNDEFINED) return;
  VkImageSubresourceRange range = state::rangeOf(place.subresource);
  range.aspectMask = api::aspectsOf(info.format);
  state::Layouts during = layouts;
  for (const size_t index : parts.indicesOf(range)) during[index] = VK_IMAGE_LAYOUT_GENERAL;

  auto* const image = context_.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, place.image);
  device::fullBarrier(context_.device.vk, commands);
  context_.device.transfer->changeLayouts(commands, {image, info, layouts}, during);
  record(image);
  context_.device.transfer->changeLayouts(commands, {image, info, during}, layouts);
  device::fullBarrier(context_.device.vk, commands);
}

}  // namespace vkscope::engine
