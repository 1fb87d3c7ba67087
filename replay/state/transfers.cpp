#include "replay/state/transfers.h"

#include <cstdlib>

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
  Transfers(const Objects& objects, VkPipelineStageFlags2 stage, const AccessSink& sink)
      : objects_(objects), stage_(stage), sink_(sink) {}

  How howOf(Kind kind, bool whole) const {
    if (kind == Kind::Read) return {Use::Transfer, stage_, VK_ACCESS_2_TRANSFER_READ_BIT};
    return {Use::Transfer, stage_, VK_ACCESS_2_TRANSFER_WRITE_BIT, true, whole};
  }
  void buffer(Kind kind, VkBuffer buffer, Range bytes, const How& how) const {
    if (buffer) sink_({.kind = kind, .resource = idOf(buffer), .bytes = bytes, .how = how});
  }
  void buffer(Kind kind, VkBuffer handle, Range bytes, bool whole = true) const {
    buffer(kind, handle, bytes, howOf(kind, whole));
  }
  void image(Kind kind, VkImage image, VkImageSubresourceRange range, bool whole = false) const {
    sink_({.kind = kind, .resource = idOf(image), .range = range, .how = howOf(kind, whole)});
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
      image(Kind::Write, copy.dstImage, rangeOf(region.dstSubresource),
            covers(copy.dstImage, region.dstSubresource, extentWritten(copy, region)));
    }
  }

  template <class Copy>
  void bufferToImage(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      buffer(Kind::Read, copy.srcBuffer, bytesOf(copy.dstImage, region));
      image(Kind::Write, copy.dstImage, rangeOf(region.imageSubresource),
            covers(copy.dstImage, region.imageSubresource, region.imageExtent));
    }
  }

  template <class Copy>
  void imageToBuffer(const Copy& copy) const {
    for (const auto& region : items(copy.pRegions, copy.regionCount)) {
      image(Kind::Read, copy.srcImage, rangeOf(region.imageSubresource));
      const bool packed =
          region.bufferRowLength <= region.imageExtent.width && region.bufferImageHeight <= region.imageExtent.height;
      buffer(Kind::Write, copy.dstBuffer, bytesOf(copy.srcImage, region), packed);
    }
  }

  template <class Clear>
  void clear(const Clear& clear) const {
    How how = howOf(Kind::Write, true);
    how.use = Use::Clear;
    for (const VkImageSubresourceRange& range : items(clear.pRanges, clear.rangeCount)) {
      sink_({.kind = Kind::Discard, .resource = idOf(clear.image), .range = range, .cleared = true, .how = how});
      sink_({.kind = Kind::Write, .resource = idOf(clear.image), .range = range, .how = how});
    }
  }

  // A stride is ignored for a single draw.
  void arguments(VkBuffer handle, uint64_t offset, uint64_t size, uint64_t count = 1, uint64_t stride = 0) const {
    buffer(Kind::Read, handle, {offset, count ? ((count - 1) * stride) + size : 0},
           {Use::Indirect, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT});
  }

  template <class Draw>
  void indirect(const Draw& draw, uint64_t size) const {
    if constexpr (requires { draw.countBuffer; }) {
      arguments(draw.buffer, draw.offset, size, draw.maxDrawCount, draw.stride);
      arguments(draw.countBuffer, draw.countBufferOffset, sizeof(uint32_t));
    } else {
      arguments(draw.buffer, draw.offset, size, draw.drawCount, draw.stride);
    }
  }

  template <class Feedback>
  void counters(Kind kind, const Feedback& call, VkAccessFlags2 mask) const {
    const bool writes = kind == Kind::Write;
    for (size_t i = 0; i < items(call.pCounterBuffers, call.counterBufferCount).size(); ++i)
      buffer(kind, call.pCounterBuffers[i],
             {call.pCounterBufferOffsets ? call.pCounterBufferOffsets[i] : 0, sizeof(uint32_t)},
             {Use::Feedback, VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, mask, writes, writes});
  }

 private:
  template <class Copy, class Region>
  VkExtent3D extentWritten(const Copy& copy, const Region& region) const {
    if constexpr (requires { region.dstOffsets; }) {
      const auto span = [](int64_t from, int64_t to) { return static_cast<uint32_t>(std::abs(to - from)); };
      const auto& [from, to] = region.dstOffsets;
      return {span(from.x, to.x), span(from.y, to.y), span(from.z, to.z)};
    } else {
      // The extent is in the source's texels, of which a compressed block becomes one.
      const VkImageCreateInfo* source = objects_.image(idOf(copy.srcImage));
      const VkImageCreateInfo* target = objects_.image(idOf(copy.dstImage));
      const api::Format* format = source ? api::findFormat(source->format) : nullptr;
      const bool alike = format && target &&
                         (source->format == target->format ||
                          api::packedSize(*format, {2, 1, 1}) > api::packedSize(*format, {1, 1, 1}));
      return alike ? region.extent : VkExtent3D{};
    }
  }

  bool covers(VkImage handle, const VkImageSubresourceLayers& layers, VkExtent3D extent) const {
    const VkImageCreateInfo* info = objects_.image(idOf(handle));
    if (!info) return false;
    const VkExtent3D whole = Subresources(*info).extentOf({layers.aspectMask, layers.mipLevel});
    return extent.width >= whole.width && extent.height >= whole.height && extent.depth >= whole.depth;
  }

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
  VkPipelineStageFlags2 stage_;
  const AccessSink& sink_;
};

VkPipelineStageFlags2 transferStageOf(CallId call) {
  switch (call) {
    case CallId::CmdBlitImage:
    case CallId::CmdBlitImage2: return VK_PIPELINE_STAGE_2_BLIT_BIT;
    case CallId::CmdResolveImage:
    case CallId::CmdResolveImage2: return VK_PIPELINE_STAGE_2_RESOLVE_BIT;
    case CallId::CmdClearColorImage:
    case CallId::CmdClearDepthStencilImage:
    case CallId::CmdFillBuffer:
    case CallId::CmdUpdateBuffer: return VK_PIPELINE_STAGE_2_CLEAR_BIT;
    default: return VK_PIPELINE_STAGE_2_COPY_BIT;
  }
}

}  // namespace

void accessesOfNamedResources(const Objects& objects, const api::Record& command, const AccessSink& sink) {
  const Transfers report(objects, transferStageOf(command.call), sink);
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
      How how = report.howOf(Kind::Write, false);
      how.use = Use::Query;
      report.buffer(Kind::Write, copy.dstBuffer, bytes, how);
      // Times and the sizes of acceleration structures are the driver's own, so they count as undefined.
      if (pool && (pool->queryType == VK_QUERY_TYPE_TIMESTAMP ||
                   api::valueName("VkQueryType", pool->queryType).find("ACCELERATION_STRUCTURE") != std::string::npos))
        report.buffer(Kind::Discard, copy.dstBuffer, bytes, how);
      break;
    }
    case CallId::CmdDrawIndirect:
      report.indirect(command.as<api::CmdDrawIndirect>(), sizeof(VkDrawIndirectCommand));
      break;
    case CallId::CmdDrawIndirectCount:
      report.indirect(command.as<api::CmdDrawIndirectCount>(), sizeof(VkDrawIndirectCommand));
      break;
    case CallId::CmdDrawIndexedIndirect:
      report.indirect(command.as<api::CmdDrawIndexedIndirect>(), sizeof(VkDrawIndexedIndirectCommand));
      break;
    case CallId::CmdDrawIndexedIndirectCount:
      report.indirect(command.as<api::CmdDrawIndexedIndirectCount>(), sizeof(VkDrawIndexedIndirectCommand));
      break;
    case CallId::CmdDrawMeshTasksIndirectEXT:
      report.indirect(command.as<api::CmdDrawMeshTasksIndirectEXT>(), sizeof(VkDrawMeshTasksIndirectCommandEXT));
      break;
    case CallId::CmdDrawMeshTasksIndirectCountEXT:
      report.indirect(command.as<api::CmdDrawMeshTasksIndirectCountEXT>(), sizeof(VkDrawMeshTasksIndirectCommandEXT));
      break;
    case CallId::CmdDispatchIndirect: {
      const auto& dispatch = command.as<api::CmdDispatchIndirect>();
      report.arguments(dispatch.buffer, dispatch.offset, sizeof(VkDispatchIndirectCommand));
      break;
    }
    case CallId::CmdDrawIndirectByteCountEXT: {
      const auto& draw = command.as<api::CmdDrawIndirectByteCountEXT>();
      report.buffer(
          Kind::Read, draw.counterBuffer, {draw.counterBufferOffset, sizeof(uint32_t)},
          {Use::Indirect, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT});
      break;
    }
    case CallId::CmdBeginTransformFeedbackEXT:
      report.counters(Kind::Read, command.as<api::CmdBeginTransformFeedbackEXT>(),
                      VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT);
      break;
    case CallId::CmdEndTransformFeedbackEXT:
      report.counters(Kind::Write, command.as<api::CmdEndTransformFeedbackEXT>(),
                      VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT);
      break;
    default:
      api::visitHandles(command, [&](VkObjectType type, Id id, const api::Member&) {
        if (type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE) sink({Kind::Read, id});
      });
  }
}

}  // namespace vkscope::state
