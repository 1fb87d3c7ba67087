// The task that gives a draw's vertices, as they enter the pipeline or as they leave for the rasteriser.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/base/bytes.h"
#include "replay/engine/packing.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

// An attribute, or one scalar or vector of an output.
struct GeometryColumn {
  std::string name;
  std::optional<uint32_t> location;
  uint32_t format = 0;  // A VkFormat.
  uint32_t offset = 0;  // In a vertex's bytes.
  bool perPrimitive = false;

  VKSCOPE_FIELDS(name, location, format, offset, perPrimitive)
};

// Where a vertex comes from. Each stage knows only some of these.
struct VertexOrigin {
  static constexpr uint32_t kUnknownDraw =
      UINT32_MAX;  // Only a task shader is told its DrawIndex, not its mesh shader.

  uint32_t drawIndex = 0;
  uint32_t instance = 0;
  uint32_t element = 0;  // Its place among its draw's indices or vertices.
  uint32_t vertex = 0;   // VertexIndex, or its place in a mesh shader's outputs.
  uint32_t source[3]{};  // The PrimitiveId of the patch or primitive that it was made from, or the WorkgroupId.
  uint32_t unknown = 0;  // One bit for each of the first 32 columns that has no value. With all set, none has.
};

enum class Assembly : uint8_t { Points, Lines, Triangles, Patches };

// A vertex that several indices name is listed for each.
struct GeometryResult {
  std::string unavailable;  // Why there is nothing, as a sentence.
  uint32_t stage = 0;       // The VkShaderStageFlagBits of outputs.
  std::vector<GeometryColumn> columns;
  std::optional<uint32_t> position;  // Its column. Of outputs it is four floats, in clip space.
  uint32_t stride = 0;
  Bytes values;   // `stride` for each vertex.
  Bytes origins;  // A VertexOrigin for each.
  Assembly assembly = Assembly::Points;
  uint32_t corners = 1;
  Bytes primitives;  // `corners` 32-bit places in the list of vertices for each, in the order that gives their facing.
  bool multiview = false;  // Outputs are those of one view of several.
  bool cutShort = false;
  std::vector<std::string> notes;

  VKSCOPE_FIELDS(unavailable, stage, columns, position, stride, values, origins, assembly, corners, primitives,
                 multiview, cutShort, notes)

  size_t vertexCount() const { return origins.size() / sizeof(VertexOrigin); }
  const VertexOrigin& originOf(size_t vertex) const {
    return reinterpret_cast<const VertexOrigin*>(origins.data())[vertex];
  }
  size_t primitiveCount() const { return primitives.size() / sizeof(uint32_t) / corners; }
  std::span<const uint32_t> cornersOf(size_t primitive) const {
    return {reinterpret_cast<const uint32_t*>(primitives.data()) + (primitive * corners), corners};
  }
  // Null when the vertex has no value there.
  const uint8_t* valueOf(size_t vertex, size_t column) const {
    const uint32_t unknown = originOf(vertex).unknown;
    const bool isUnknown = column < 32 ? (unknown >> column) & 1U : unknown == UINT32_MAX;
    return isUnknown ? nullptr : &values[(vertex * stride) + columns[column].offset];
  }
};

struct GeometryTask {
  static constexpr const char* kName = "geometry";
  using Result = GeometryResult;

  model::NodeIndex draw = model::kRoot;
  bool outputs = false;  // Of the last stage before rasterisation. Otherwise the vertex attributes.
  uint32_t mostVertices = 1U << 18U;
  // These keep one draw of a multi-draw, and one InstanceIndex: of inputs, and of a vertex shader's outputs.
  std::optional<uint32_t> drawIndex;
  std::optional<uint32_t> instance;
  std::optional<uint32_t> view;  // Under multiview. By default the first that is rendered.

  bool operator==(const GeometryTask&) const = default;
};

}  // namespace vkscope::engine
