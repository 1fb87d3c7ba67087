#include "replay/engine/slice_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "replay/device/own_image.h"
#include "replay/device/texel_decoder.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

using device::TexelDecoder;

// The most texels that are decoded at once, each way.
constexpr uint32_t kPieceSide = 1024;

// Like the device, it lasts as long as the worker.
TexelDecoder& decoderOf(ReplayDevice& device) {
  static std::map<VkDevice, TexelDecoder> decoders;
  return decoders.try_emplace(device.handle, device.on(), device.instanceVk, device.physical, *device.transfer)
      .first->second;
}

VkRect2D cellsAround(VkExtent2D cell, VkRect2D area) {
  const uint32_t left = area.offset.x / cell.width * cell.width;
  const uint32_t top = area.offset.y / cell.height * cell.height;
  return {{int32_t(left), int32_t(top)},
          {uint32_t(alignUp(area.offset.x + area.extent.width, cell.width)) - left,
           uint32_t(alignUp(area.offset.y + area.extent.height, cell.height)) - top}};
}

VkRect2D blocksAround(const api::Format& format, VkRect2D area) {
  return cellsAround({format.blockExtent.width, format.blockExtent.height}, area);
}

VkRect2D placeIn(VkRect2D outer, VkRect2D inner) {
  return {{inner.offset.x - outer.offset.x, inner.offset.y - outer.offset.y}, inner.extent};
}

uint64_t sizeOf(const api::Format& format, VkRect2D area) {
  return api::packedSize(format, {area.extent.width, area.extent.height, 1});
}

image::Values widen(const api::Format& format, const TexelDecoder::Decoded& decoded, VkExtent2D extent, uint32_t step) {
  std::vector<size_t> places;
  for (const char name : image::channelsOf(format))
    places.push_back(name == 'D' || name == 'S' ? 0 : std::string_view("RGBA").find(name));
  image::Values values{(extent.width + step - 1) / step, (extent.height + step - 1) / step, places.size(), {}};
  values.numbers.resize(decoded.words.size() / 4 * places.size());
  const auto convert = [&]<class Number>(Number) {
    double* to = values.numbers.data();
    for (size_t first = 0; first < decoded.words.size(); first += 4)
      for (const size_t place : places) *to++ = std::bit_cast<Number>(decoded.words[first + place]);
  };
  switch (decoded.as) {
    case TexelDecoder::Decoded::As::Float: convert(float{}); break;
    case TexelDecoder::Decoded::As::Unsigned: convert(uint32_t{}); break;
    case TexelDecoder::Decoded::As::Signed: convert(int32_t{}); break;
  }
  return values;
}

image::Values decodePiece(TexelDecoder& decoder, const api::Format& format, const BlockSource& source, VkRect2D piece,
                          uint32_t step) {
  const bool onDevice = decoder.canDecode(format);
  if (!onDevice && format.compressed) fail(ErrorCode::Unsupported, "this device cannot decode {}", format.name);
  const VkRect2D blocks = blocksAround(format, piece);
  const device::OwnBuffer& input = decoder.input(sizeOf(format, blocks));
  source(blocks, input);
  const VkRect2D within = placeIn(blocks, piece);
  if (!onDevice) {
    const ByteSpan texels = input.bytes().first(sizeOf(format, blocks));
    return image::reduce(image::valuesOf(format.format, blocks.extent, texels), within, step);
  }
  if (step <= TexelDecoder::kLargestStep)
    return widen(format, decoder.decode(format, blocks.extent, within, step), piece.extent, step);
  return image::reduce(widen(format, decoder.decode(format, blocks.extent, within, 1), piece.extent, 1),
                       {{}, piece.extent}, step);
}

}  // namespace

image::Values decodeArea(const BatchContext& context, const api::Format& format, const BlockSource& source,
                         VkRect2D area, uint32_t step) {
  const auto [width, height] = area.extent;
  const uint32_t side = std::max(kPieceSide / step, 1U) * step;
  image::Values all{(width + step - 1) / step, (height + step - 1) / step, image::channelsOf(format).size(), {}};
  for (uint32_t top = 0; top < height; top += side) {
    for (uint32_t left = 0; left < width; left += side) {
      if (context.activity.cancel) fail(ErrorCode::Cancelled, "cancelled");
      ++context.activity.heartbeat;
      const VkRect2D rect{{area.offset.x + int32_t(left), area.offset.y + int32_t(top)},
                          {std::min(side, width - left), std::min(side, height - top)}};
      image::Values piece = decodePiece(decoderOf(context.device), format, source, rect, step);
      if (width <= side && height <= side) return piece;
      all.numbers.resize(size_t{all.width} * all.height * all.channels);
      for (uint32_t row = 0; row < piece.height; ++row)
        std::copy_n(piece.at(0, row).data(), piece.width * piece.channels,
                    all.at(left / step, top / step + row).data());
    }
  }
  return all;
}

SliceReader::SliceReader(const TaskContext& task, const Slice& slice)
    : slice_(slice),
      image_(task.bring({slice.image, slice.subresource, slice.sample}, slice.at, &undefined_)),
      context_(task.replayer.contextOf(image_.device)),
      parts_(*image_.image),
      format_(slice.ycbcr ? *api::findFormat(image::kRgbFormat) : parts_.formatOf(slice.subresource)),
      extent_{parts_.extentOf(slice.subresource).width, parts_.extentOf(slice.subresource).height},
      handle_(context_.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, image_.id)),
      layouts_(context_.state.layouts[image_.id]) {
  layouts_.resize(parts_.count());
  undefined_ = undefined_ || layoutOf(slice.subresource.aspectMask) == VK_IMAGE_LAYOUT_UNDEFINED;
  if (!slice.ycbcr) return;
  for (const VkImageSubresource& plane : image::planesOf(image_.image->format, slice.subresource))
    if (!undefined_) task.bring({slice.image, plane}, slice.at, &undefined_);
}

image::Values SliceReader::values(VkRect2D area, uint32_t step) const {
  const auto source = [this](VkRect2D blocks, const device::OwnBuffer& to) { copyBlocks(blocks, to); };
  return decodeArea(context_, format_, source, area, step);
}

Bytes SliceReader::blocksAt(VkOffset2D texel) const {
  const VkRect2D block = blocksAround(format_, {texel, {1, 1}});
  if (image_.image->samples != VK_SAMPLE_COUNT_1_BIT) return readSamples(block);
  const device::OwnBuffer& buffer = decoderOf(context_.device).input(format_.blockBytes);
  copyBlocks(block, buffer);
  Bytes bytes(buffer.bytes().begin(), buffer.bytes().begin() + format_.blockBytes);
  device::clearUnusedBits(format_, bytes);
  return bytes;
}

VkImageLayout SliceReader::layoutOf(VkImageAspectFlags aspect) const {
  return layouts_[parts_.indexOf({aspect, slice_.subresource.mipLevel, slice_.subresource.arrayLayer})];
}

void SliceReader::copyBlocks(VkRect2D blocks, const device::OwnBuffer& to) const {
  const uint64_t size = sizeOf(format_, blocks);
  if (slice_.ycbcr) {
    std::ranges::copy(readAsRgb(blocks, *slice_.ycbcr), to.bytes().begin());
  } else if (image_.image->samples != VK_SAMPLE_COUNT_1_BIT) {
    std::memcpy(to.bytes().data(), &readSamples(blocks).at(slice_.sample * size), size);
  } else {
    copyAspect(slice_.subresource.aspectMask, blocks, to);
  }
}

// What is in no layout cannot be copied, and reads as zeros.
void SliceReader::copyAspect(VkImageAspectFlags aspect, VkRect2D blocks, const device::OwnBuffer& to) const {
  const VkImageSubresource part{aspect, slice_.subresource.mipLevel, slice_.subresource.arrayLayer};
  if (layoutOf(aspect) == VK_IMAGE_LAYOUT_UNDEFINED)
    return void(std::ranges::fill(to.bytes().first(sizeOf(parts_.formatOf(part), blocks)), 0));

  const VkExtent3D whole = parts_.extentOf(part);
  const VkBufferImageCopy region{.imageSubresource = {aspect, part.mipLevel, part.arrayLayer, 1},
                                 .imageOffset = {blocks.offset.x, blocks.offset.y, int32_t(slice_.z)},
                                 .imageExtent = {std::min(blocks.extent.width, whole.width - blocks.offset.x),
                                                 std::min(blocks.extent.height, whole.height - blocks.offset.y), 1}};
  runCopy(aspect, [&](VkCommandBuffer commands, VkImageLayout layout) {
    context_.device.vk.call<api::CmdCopyImageToBuffer>(commands, handle_, layout, to.handle(), 1U, &region);
  });
}

Bytes SliceReader::readAsRgb(VkRect2D area, const image::Ycbcr& conversion) const {
  const api::Format& whole = *api::findFormat(image_.image->format);
  const VkExtent2D cell = image::chromaCellOf(whole);
  const VkRect2D cells = cellsAround(cell, area);
  const VkRect2D chroma{{cells.offset.x / int32_t(cell.width), cells.offset.y / int32_t(cell.height)},
                        {cells.extent.width / cell.width, cells.extent.height / cell.height}};
  std::vector<Bytes> planes;
  for (const VkImageSubresource& plane : image::planesOf(image_.image->format, slice_.subresource)) {
    const VkRect2D blocks = planes.empty() ? cells : chroma;
    const uint64_t size = sizeOf(parts_.formatOf(plane), blocks);
    const device::OwnBuffer buffer(context_.device.on(), size, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                                   device::OwnBuffer::Place::Host);
    copyAspect(plane.aspectMask, blocks, buffer);
    const ByteSpan texels = buffer.bytes().first(size);
    planes.emplace_back(texels.begin(), texels.end());
  }
  return image::toRgb(whole, conversion, cells.extent, planes, placeIn(cells, area));
}

// Samples can be read only from a whole image, so the area becomes one.
Bytes SliceReader::readSamples(VkRect2D area) const {
  const VkImageAspectFlags aspect = slice_.subresource.aspectMask;
  const VkImageCreateInfo& theirs = *image_.image;
  if (layoutOf(aspect) == VK_IMAGE_LAYOUT_UNDEFINED) return Bytes(sizeOf(format_, area) * theirs.samples);

  constexpr VkImageUsageFlags kAttachment =
      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = theirs.format,
                               .extent = {area.extent.width, area.extent.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = theirs.samples,
                               .usage = state::kTransferUsage | (theirs.usage & kAttachment)};
  ReplayDevice& device = context_.device;
  device::OwnObjects objects(device.vk, device.handle);
  auto* const own = device::makeOwnImage(objects, device.memory, info);
  const state::Layouts general(state::Subresources(info).count(), VK_IMAGE_LAYOUT_GENERAL);

  // Depth and stencil move together where they can, since some drivers copy both whichever is named.
  const VkImageAspectFlags other = api::aspectsOf(theirs.format) & ~aspect;
  const VkImageAspectFlags aspects = other && layoutOf(other) == layoutOf(aspect) ? aspect | other : aspect;
  const VkImageCopy region{{aspects, 0, slice_.subresource.arrayLayer, 1},
                           {area.offset.x, area.offset.y, 0},
                           {aspects, 0, 0, 1},
                           {},
                           info.extent};
  runCopy(aspect, [&](VkCommandBuffer commands, VkImageLayout layout) {
    device.transfer->changeLayouts(commands, {own, info, state::Layouts(general.size())}, general);
    device.vk.call<api::CmdCopyImage>(commands, handle_, layout, own, VK_IMAGE_LAYOUT_GENERAL, 1U, &region);
  });
  return device.transfer->read({own, info, general}, {aspect, 0, 0});
}

// The image ends in the layouts that it began in, so the seeker need not know.
void SliceReader::runCopy(VkImageAspectFlags aspect,
                          const std::function<void(VkCommandBuffer, VkImageLayout)>& copy) const {
  const VkImageLayout resting = layoutOf(aspect);
  const VkImageLayout layout =
      resting == VK_IMAGE_LAYOUT_GENERAL ? VK_IMAGE_LAYOUT_GENERAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  VkImageSubresourceRange everyAspect = state::rangeOf(slice_.subresource);
  everyAspect.aspectMask = api::aspectsOf(image_.image->format);
  state::Layouts during = layouts_;
  for (const size_t index : parts_.indicesOf(everyAspect))
    if (during[index] == resting) during[index] = layout;

  device::Transfer& transfer = *context_.device.transfer;
  transfer.run([&](VkCommandBuffer commands) {
    transfer.changeLayouts(commands, {handle_, *image_.image, layouts_}, during);
    copy(commands, layout);
    transfer.changeLayouts(commands, {handle_, *image_.image, during}, layouts_);
  });
}

}  // namespace vkscope::engine
