// Input assembly on the host: which vertices a draw command names, and the primitives that they make.
#include <cstring>

#include "replay/api/structures.h"
#include "replay/engine/geometry_run.h"

namespace vkscope::engine {
namespace {

template <class Value>
Value valueAt(ByteSpan bytes, uint64_t offset) {
  Value value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

class Arguments {
 public:
  Arguments(const TaskContext& context, model::NodeIndex draw) : context_(context), draw_(draw) {
    const api::Record& command = context.model.tree()[draw].call;
    if (const auto* call = command.get<api::CmdDraw>()) {
      draws.push_back({call->vertexCount, call->instanceCount, call->firstVertex, 0, call->firstInstance});
    } else if (const auto* call = command.get<api::CmdDrawIndexed>()) {
      indexed = true;
      draws.push_back(
          {call->indexCount, call->instanceCount, call->firstIndex, call->vertexOffset, call->firstInstance});
    } else if (const auto* call = command.get<api::CmdDrawIndirect>()) {
      addIndirect(*call, call->drawCount, false);
    } else if (const auto* call = command.get<api::CmdDrawIndexedIndirect>()) {
      addIndirect(*call, call->drawCount, true);
    } else if (const auto* call = command.get<api::CmdDrawIndirectCount>()) {
      addIndirect(*call, std::min(call->maxDrawCount, wordAt(call->countBuffer, call->countBufferOffset)), false);
    } else if (const auto* call = command.get<api::CmdDrawIndexedIndirectCount>()) {
      addIndirect(*call, std::min(call->maxDrawCount, wordAt(call->countBuffer, call->countBufferOffset)), true);
    } else if (const auto* call = command.get<api::CmdDrawIndirectByteCountEXT>()) {
      const uint32_t bytes = wordAt(call->counterBuffer, call->counterBufferOffset);
      const uint32_t count = (bytes - std::min(bytes, call->counterOffset)) / std::max(call->vertexStride, 1U);
      draws.push_back({count, call->instanceCount, 0, 0, call->firstInstance});
    } else if (const auto* call = command.get<api::CmdDrawMultiEXT>()) {
      for (const VkMultiDrawInfoEXT& each : api::items(call->pVertexInfo, call->drawCount))
        draws.push_back({each.vertexCount, call->instanceCount, each.firstVertex, 0, call->firstInstance});
    } else if (const auto* call = command.get<api::CmdDrawMultiIndexedEXT>()) {
      indexed = true;
      for (const VkMultiDrawIndexedInfoEXT& each : api::items(call->pIndexInfo, call->drawCount))
        draws.push_back({each.indexCount, call->instanceCount, each.firstIndex,
                         call->pVertexOffset ? *call->pVertexOffset : each.vertexOffset, call->firstInstance});
    } else {
      fail(ErrorCode::Unsupported, "cannot tell the vertices of {}", api::callOf(command.call).name);
    }
  }

  std::vector<SubDraw> draws;
  bool indexed = false;

 private:
  uint32_t wordAt(VkBuffer buffer, uint64_t offset) const {
    return valueAt<uint32_t>(readBound(context_, draw_, {api::idOf(buffer)}, {offset, sizeof(uint32_t)}), 0);
  }

  template <class Call>
  void addIndirect(const Call& call, uint32_t count, bool hasIndices) {
    indexed = hasIndices;
    if (count == 0) return;
    const uint64_t size = indexed ? sizeof(VkDrawIndexedIndirectCommand) : sizeof(VkDrawIndirectCommand);
    const uint64_t stride = std::max<uint64_t>(call.stride, size);
    const Bytes bytes =
        readBound(context_, draw_, {api::idOf(call.buffer)}, {call.offset, ((count - 1) * stride) + size});
    for (uint64_t at = 0; at + size <= bytes.size(); at += stride) {
      if (indexed) {
        const auto each = valueAt<VkDrawIndexedIndirectCommand>(bytes, at);
        draws.push_back({each.indexCount, each.instanceCount, each.firstIndex, each.vertexOffset, each.firstInstance});
      } else {
        const auto each = valueAt<VkDrawIndirectCommand>(bytes, at);
        draws.push_back({each.vertexCount, each.instanceCount, each.firstVertex, 0, each.firstInstance});
      }
    }
  }

  const TaskContext& context_;
  model::NodeIndex draw_;
};

// Primitive `i` is made from `span` vertices from `i * step`. Adjacent vertices are no corners.
struct AssemblyPattern {
  Assembly assembly = Assembly::Points;
  uint32_t corners = 1;
  uint32_t span = 1;
  uint32_t step = 1;
  uint32_t first = 0;
  uint32_t apart = 1;
  bool alternates = false;
  bool fans = false;
};

AssemblyPattern patternOf(const model::FixedState& state) {
  const uint32_t points = std::max(state.patchControlPoints, 1U);
  switch (state.topology) {
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST: return {Assembly::Lines, 2, 2, 2};
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP: return {Assembly::Lines, 2, 2, 1};
    case VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY: return {Assembly::Lines, 2, 4, 4, 1};
    case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY: return {Assembly::Lines, 2, 4, 1, 1};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST: return {Assembly::Triangles, 3, 3, 3};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP: return {Assembly::Triangles, 3, 3, 1, 0, 1, true};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN: return {Assembly::Triangles, 3, 3, 1, 1, 1, false, true};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY: return {Assembly::Triangles, 3, 6, 6, 0, 2};
    case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY: return {Assembly::Triangles, 3, 6, 2, 0, 2, true};
    case VK_PRIMITIVE_TOPOLOGY_PATCH_LIST: return {Assembly::Patches, points, points, points};
    default: return {};
  }
}

// Of the vertices from one restart to the next.
void addPrimitives(const AssemblyPattern& pattern, uint32_t begin, uint32_t end, std::vector<uint32_t>& corners) {
  for (uint64_t i = 0; begin + (i * pattern.step) + pattern.span <= end; ++i) {
    for (uint32_t corner = 0; corner < pattern.corners; ++corner)
      corners.push_back(begin + (uint32_t(i) * pattern.step) + pattern.first + (corner * pattern.apart));
    if (pattern.fans) corners.back() = begin;
    if (pattern.alternates && i % 2) std::swap(corners.back(), corners[corners.size() - 2]);
  }
}

// The instances of one draw that are listed, and how many of its vertices in all.
struct IndexPart {
  uint32_t drawIndex = 0;
  uint32_t firstInstance = 0;
  uint64_t vertices = 0;
};

std::vector<IndexPart> chooseParts(const GeometryTask& task, const std::vector<SubDraw>& draws,
                                   GeometryResult& result) {
  if (task.drawIndex && *task.drawIndex >= draws.size())
    fail(ErrorCode::InvalidParams, "there is no draw index {}: the command makes {}, counted from 0", *task.drawIndex,
         counted(draws.size(), "draw"));
  std::vector<IndexPart> parts;
  uint64_t total = 0;
  bool hasInstance = false;
  for (uint32_t index = 0; index < draws.size(); ++index) {
    const SubDraw& draw = draws[index];
    if (task.drawIndex.value_or(index) != index) continue;
    if (task.instance && (*task.instance < draw.firstInstance || *task.instance - draw.firstInstance >= draw.instances))
      continue;
    hasInstance = true;
    const uint64_t vertices = uint64_t{draw.count} * (task.instance ? 1 : draw.instances);
    if (vertices && total < task.mostVertices)
      parts.push_back(
          {index, task.instance.value_or(draw.firstInstance), std::min(vertices, task.mostVertices - total)});
    total += std::min(vertices, UINT64_MAX - total);
  }
  if (task.instance && !hasInstance)
    fail(ErrorCode::InvalidParams, "the command draws no instance {}{}", *task.instance,
         draws.size() == 1
             ? text(": it draws {} from {}", counted(draws[0].instances, "instance"), draws[0].firstInstance)
             : "");
  result.cutShort = total > task.mostVertices;
  if (result.cutShort)
    result.notes.push_back(
        text("The draw is cut short: these are the first {} of its {} vertices.", task.mostVertices, total));
  return parts;
}

}  // namespace

Bytes readBound(const TaskContext& context, model::NodeIndex draw, const model::BoundBuffer& bound,
                state::Range range) {
  const model::Resource* resource = context.model.findResource(bound.buffer);
  if (!resource || !resource->buffer || !resource->used || bound.offset >= resource->buffer->size) return {};
  const uint64_t size = std::min(bound.size, resource->buffer->size - bound.offset);
  if (range.offset >= size || range.size == 0) return {};
  return context.replayer.read(context.bring({bound.buffer}, draw),
                               state::Range{bound.offset + range.offset, std::min(range.size, size - range.offset)});
}

std::vector<SubDraw> assembleVertices(const TaskContext& context, const GeometryTask& task,
                                      const model::CommandState& state, GeometryResult& result) {
  Arguments arguments(context, task.draw);
  const std::vector<IndexPart> parts = chooseParts(task, arguments.draws, result);
  const uint32_t width = state.indexType == VK_INDEX_TYPE_UINT32 ? 4 : state.indexType == VK_INDEX_TYPE_UINT16 ? 2 : 1;
  const uint32_t restart = UINT32_MAX >> (32 - (8 * width));
  uint64_t low = UINT32_MAX;
  uint64_t high = 0;
  for (const IndexPart& part : parts) {
    const SubDraw& draw = arguments.draws[part.drawIndex];
    low = std::min<uint64_t>(low, draw.first);
    high = std::max(high, draw.first + std::min<uint64_t>(draw.count, part.vertices));
  }
  const Bytes indices = arguments.indexed && low < high
                            ? readBound(context, task.draw, state.indexBuffer, {low * width, (high - low) * width})
                            : Bytes();

  const AssemblyPattern pattern = patternOf(state.fixed);
  std::vector<VertexOrigin> origins;
  std::vector<uint32_t> corners;
  uint32_t begin = 0;
  const auto endRun = [&] {
    addPrimitives(pattern, begin, uint32_t(origins.size()), corners);
    begin = uint32_t(origins.size());
  };
  uint64_t outside = 0;
  for (const IndexPart& part : parts) {
    const SubDraw& draw = arguments.draws[part.drawIndex];
    for (uint64_t i = 0; i < part.vertices; ++i) {
      const auto element = uint32_t(i % draw.count);
      if (element == 0) endRun();
      uint32_t vertex = draw.first + element;
      if (arguments.indexed) {
        const uint64_t at = (uint64_t{draw.first} + element - low) * width;
        const bool inside = at + width <= indices.size();
        vertex = 0;
        if (inside) std::memcpy(&vertex, &indices[at], width);
        outside += inside ? 0 : 1;
        if (state.fixed.primitiveRestart && vertex == restart) {
          endRun();
          continue;
        }
        vertex += uint32_t(draw.vertexOffset);
      }
      origins.push_back({part.drawIndex, part.firstInstance + uint32_t(i / draw.count), element, vertex});
    }
  }
  endRun();
  if (outside)
    result.notes.push_back(text(
        "The index buffer ends before {} of the indices. They are taken as 0, as robust access gives them.", outside));

  const ByteSpan listed = bytesOf(origins.data(), origins.size());
  const ByteSpan joined = bytesOf(corners.data(), corners.size());
  result.origins.assign(listed.begin(), listed.end());
  result.primitives.assign(joined.begin(), joined.end());
  result.assembly = pattern.assembly;
  result.corners = pattern.corners;
  return std::move(arguments.draws);
}

}  // namespace vkscope::engine
