#include "replay/state/transfers.h"

#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

using api::CallId;
using api::idOf;
using api::items;
using Kind = Access::Kind;

// Each copy command has a second version, whose structure has the same members as the first has arguments.
class Transfers {
 public:
  Transfers(const Objects& objects, const AccessSink& sink) : objects_(objects), sink_(sink) {}

  void buffer(Kind kind, VkBuffer buffer, Range bytes) const {
    if (buffer) sink_({kind, idOf(buffer), bytes});
  }
  void image(Kind kind, VkImage image, VkImageSubresourceRange range) const {
    sink_({.kind = kind, .resource = idOf(image), .range = range});
  }

  template <class Copy>
  void bufferToBuffer(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      buffer(Kind::Read, copy.srcBuffer, {region.srcOffset, region.size});
      buffer(Kind::Write, copy.dstBuffer, {region.dstOffset, region.size});
    }
  }

  template <class Copy>
  void imageToImage(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      image(Kind::Read, copy.srcImage, rangeOf(region.srcSubresource));
      image(Kind::Write, copy.dstImage, rangeOf(region.dstSubresource));
    }
  }

  template <class Copy>
  void bufferToImage(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      buffer(Kind::Read, copy.srcBuffer, bytesOf(copy.dstImage, region));
      image(Kind::Write, copy.dstImage, rangeOf(region.imageSubresource));
    }
  }

  template <class Copy>
  void imageToBuffer(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      image(Kind::Read, copy.srcImage, rangeOf(region.imageSubresource));
      buffer(Kind::Write, copy.dstBuffer, bytesOf(copy.srcImage, region));
    }
  }

  template <class Clear>
  void clear(const Clear& clear) const {
    for (const VkImageSubresourceRange& range : items(clear.pRanges, clear.rangeCount)) {
      sink_({.kind = Kind::Discard, .resource = idOf(clear.image), .range = range, .cleared = true});
      image(Kind::Write, clear.image, range);
    }
  }

 private:
  // From the first byte of a region's texels in the buffer to the last.
  template <class Region>
  Range bytesOf(VkImage handle, const Region& region) const {
    const VkImageCreateInfo* info = objects_.image(idOf(handle));
    if (!info || !api::findFormat(info->format)) return {region.bufferOffset, VK_WHOLE_SIZE};
    const api::Format& format = api::formatOfAspect(info->format, region.imageSubresource.aspectMask);
    const VkExtent3D extent = region.imageExtent;
    const uint32_t width = std::max(region.bufferRowLength, extent.width);
    const uint64_t row = api::packedSize(format, {width, 1, 1});
    const uint64_t slice = api::packedSize(format, {width, std::max(region.bufferImageHeight, extent.height), 1});
    const uint64_t layers =
        std::min(region.imageSubresource.layerCount, info->arrayLayers - region.imageSubresource.baseArrayLayer);
    const uint64_t lastSlice =
        api::packedSize(format, {width, extent.height, 1}) - row + api::packedSize(format, {extent.width, 1, 1});
    return {region.bufferOffset, (((layers * extent.depth) - 1) * slice) + lastSlice};
  }

  const Objects& objects_;
  const AccessSink& sink_;
};

}  // namespace

void accessesOfNamedResources(const Objects& objects, const api::Record& command, const AccessSink& sink) {
  const Transfers report(objects, sink);
  switch (command.call) {
    case CallId::CmdCopyBuffer: report.bufferToBuffer(command.as<api::CmdCopyBuffer>()); break;
    case CallId::CmdCopyBuffer2: report.bufferToBuffer(*command.as<api::CmdCopyBuffer2>().pCopyBufferInfo); break;
    case CallId::CmdCopyImage: report.imageToImage(command.as<api::CmdCopyImage>()); break;
    case CallId::CmdCopyImage2: report.imageToImage(*command.as<api::CmdCopyImage2>().pCopyImageInfo); break;
    case CallId::CmdBlitImage: report.imageToImage(command.as<api::CmdBlitImage>()); break;
    case CallId::CmdBlitImage2: report.imageToImage(*command.as<api::CmdBlitImage2>().pBlitImageInfo); break;
    case CallId::CmdResolveImage: report.imageToImage(command.as<api::CmdResolveImage>()); break;
    case CallId::CmdResolveImage2: report.imageToImage(*command.as<api::CmdResolveImage2>().pResolveImageInfo); break;
    case CallId::CmdCopyBufferToImage: report.bufferToImage(command.as<api::CmdCopyBufferToImage>()); break;
    case CallId::CmdCopyBufferToImage2:
      report.bufferToImage(*command.as<api::CmdCopyBufferToImage2>().pCopyBufferToImageInfo);
      break;
    case CallId::CmdCopyImageToBuffer: report.imageToBuffer(command.as<api::CmdCopyImageToBuffer>()); break;
    case CallId::CmdCopyImageToBuffer2:
      report.imageToBuffer(*command.as<api::CmdCopyImageToBuffer2>().pCopyImageToBufferInfo);
      break;
    case CallId::CmdClearColorImage: report.clear(command.as<api::CmdClearColorImage>()); break;
    case CallId::CmdClearDepthStencilImage: report.clear(command.as<api::CmdClearDepthStencilImage>()); break;
    case CallId::CmdFillBuffer: {
      const auto& fill = command.as<api::CmdFillBuffer>();
      report.buffer(Kind::Write, fill.dstBuffer, {fill.dstOffset, fill.size});
      break;
    }
    case CallId::CmdUpdateBuffer: {
      const auto& update = command.as<api::CmdUpdateBuffer>();
      report.buffer(Kind::Write, update.dstBuffer, {update.dstOffset, update.dataSize});
      break;
    }
    case CallId::CmdCopyQueryPoolResults: {
      const auto& copy = command.as<api::CmdCopyQueryPoolResults>();
      // With one query the stride may be zero, and a result has at most this many bytes.
      constexpr uint64_t kLargestResult = 128;
      const Range bytes{copy.dstOffset, copy.stride ? copy.stride * copy.queryCount : kLargestResult};
      const auto* pool = objects.infoOf<api::CreateQueryPool>(copy.queryPool);
      report.buffer(Kind::Write, copy.dstBuffer, bytes);
      // Times and the sizes of acceleration structures are the driver's own, so they count as undefined.
      if (pool && (pool->queryType == VK_QUERY_TYPE_TIMESTAMP ||
                   api::valueName("VkQueryType", pool->queryType).find("ACCELERATION_STRUCTURE") != std::string::npos))
        report.buffer(Kind::Discard, copy.dstBuffer, bytes);
      break;
    }
    case CallId::CmdEndTransformFeedbackEXT: {
      const auto& end = command.as<api::CmdEndTransformFeedbackEXT>();
      for (size_t i = 0; i < items(end.pCounterBuffers, end.counterBufferCount).size(); ++i)
        report.buffer(Kind::Write, end.pCounterBuffers[i],
                      {end.pCounterBufferOffsets ? end.pCounterBufferOffsets[i] : 0, sizeof(uint32_t)});
      break;
    }
    default:
      api::visitHandles(command, [&](VkObjectType type, Id id, const api::Member&) {
        if (type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE) sink({Kind::Read, id});
      });
  }
}

}  // namespace vkscope::state
