// The methods that describe a draw's geometry, list its vertices, and pack them for drawing.
#include <algorithm>
#include <bit>

#include "plugins/inspector/geometry/projection.h"
#include "plugins/inspector/inspector.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "replay/api/formats.h"
#include "replay/image/picture.h"
#include "replay/model/command_state.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/workgroup_size.h"

namespace vkscope::plugins::inspector {
namespace {

template <class Params>
std::shared_ptr<const DrawGeometry> geometryFor(Context& context, const Params& params) {
  return readGeometry(context, context.session(params.trace), params.node,
                      params.side.value_or(protocol::GeometrySide::Outputs),
                      params.scope.value_or(protocol::GeometryScope{}));
}

std::optional<std::string> stageOf(const DrawGeometry& geometry) {
  switch (geometry.stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return "vertex";
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return "tessellationEvaluation";
    case VK_SHADER_STAGE_GEOMETRY_BIT: return "geometry";
    case VK_SHADER_STAGE_MESH_BIT_EXT: return "mesh";
    default: return std::nullopt;
  }
}

std::optional<std::vector<uint32_t>> workgroupSizeOf(const model::Model& model, const DrawGeometry& geometry) {
  if (geometry.stage != VK_SHADER_STAGE_MESH_BIT_EXT) return std::nullopt;
  for (const model::ShaderStage& each : model::stagesOf(model, model::commandStateAt(model, geometry.draw).shaders)) {
    if (each.stage != VK_SHADER_STAGE_MESH_BIT_EXT) continue;
    const auto size =
        spirv::workgroupSizeOf(each.code, SpvExecutionModelMeshEXT, each.entryPoint, model::specialisationOf(each));
    return std::vector(size.begin(), size.end());
  }
  return std::nullopt;
}

protocol::Geometry describeGeometry(Context& context, const protocol::DescribeGeometryParams& params) {
  const auto geometry = geometryFor(context, params);
  const model::Model& model = context.session(params.trace).model();
  const Projection projection(model, *geometry);
  protocol::Geometry described{.stage = stageOf(*geometry),
                               .workgroupSize = workgroupSizeOf(model, *geometry),
                               .vertices = geometry->vertexCount(),
                               .primitives = geometry->primitiveCount(),
                               .assembly = protocol::GeometryAssembly(geometry->assembly),
                               .corners = geometry->corners,
                               .nonFinite = geometry->nonFinite.size(),
                               .degenerate = geometry->degenerate.size(),
                               .space = projection.space,
                               .frustum = projection.frustum,
                               .multiview = geometry->multiview,
                               .cutShort = geometry->cutShort,
                               .notes = geometry->notes,
                               .warnings = geometry->warnings};
  if (!geometry->unavailable.empty()) described.unavailable = geometry->unavailable;
  if (geometry->position) described.position = geometry->columns[*geometry->position].name;
  for (const engine::GeometryColumn& column : geometry->columns) {
    const api::Format& format = *api::findFormat(VkFormat(column.format));
    described.columns.push_back(
        {column.name, column.location, format.name, uint32_t(format.components.size()), column.perPrimitive});
  }
  return described;
}

protocol::Vertex describeVertex(const DrawGeometry& geometry, uint32_t row) {
  protocol::Vertex vertex{.row = row,
                          .nonFinite = std::ranges::binary_search(geometry.nonFinite, row),
                          .degenerate = geometry.inDegenerate[row]};
  if (geometry.firstPrimitive[row] != DrawGeometry::kNoPrimitive) vertex.primitive = geometry.firstPrimitive[row];
  const engine::VertexOrigin& origin = geometry.originOf(row);
  if (geometry.stage & (VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT | VK_SHADER_STAGE_GEOMETRY_BIT)) {
    vertex.source = origin.source[0];
  } else {
    if (origin.drawIndex != engine::VertexOrigin::kUnknownDraw) vertex.drawIndex = origin.drawIndex;
    vertex.vertex = origin.vertex;
  }
  if (geometry.stage == VK_SHADER_STAGE_MESH_BIT_EXT) {
    vertex.workgroup.emplace(std::begin(origin.source), std::end(origin.source));
  } else if (!vertex.source) {
    vertex.instance = origin.instance;
    vertex.element = origin.element;
  }
  for (size_t column = 0; column < geometry.columns.size(); ++column) {
    std::vector<protocol::Json>& numbers = vertex.values.emplace_back();
    const api::Format& format = *api::findFormat(VkFormat(geometry.columns[column].format));
    const uint8_t* value = geometry.valueOf(row, column);
    if (!value) continue;
    for (const auto& channel : image::texelAt(format.format, {1, 1, 1}, {value, format.blockBytes}, 0, 0).channels)
      numbers.push_back(std::visit([](auto number) { return exactNumber(number); }, channel.value));
  }
  return vertex;
}

protocol::VertexList listVertices(Context& context, const protocol::ListVerticesParams& params) {
  const auto geometry = geometryFor(context, params);
  const bool degenerate = params.only == protocol::GeometryFault::Degenerate;
  const std::vector<uint32_t>& faults = degenerate ? geometry->degenerate : geometry->nonFinite;
  protocol::VertexList list{.total = params.only ? faults.size() : geometry->vertexCount(),
                            .cutShort = geometry->cutShort};
  for (uint64_t i = params.offset; i < list.total && i - params.offset < params.limit; ++i) {
    const uint32_t item = params.only ? faults[i] : uint32_t(i);
    list.vertices.push_back(describeVertex(*geometry, degenerate ? geometry->cornersOf(item)[0] : item));
    if (degenerate) list.vertices.back().primitive = item;
  }
  return list;
}

// Colours and coordinates keep their usual meanings, and directions theirs. Anything else is spread over what it holds.
std::vector<double> rangeOf(const std::vector<Vector4>& values, size_t components) {
  double low = INFINITY;
  double high = -low;
  for (const Vector4& value : values) {
    for (const double each : std::span(value).first(components)) {
      if (!std::isfinite(each)) continue;
      low = std::min(low, each);
      high = std::max(high, each);
    }
  }
  constexpr double kOne = 1.001;
  if (low >= -kOne && high <= kOne) return {low < 0 ? -1.0 : 0.0, 1};
  return low < high ? std::vector{low, high} : std::vector{std::min(low, 0.0), std::max(high, 0.0)};
}

protocol::GeometryArray getArray(Context& context, const protocol::GetGeometryArrayParams& params) {
  const auto geometry = geometryFor(context, params);
  protocol::GeometryArray array;
  const auto fill = [&](uint64_t total, const auto& numberAt) {
    array.total = total;
    for (uint64_t i = params.offset; i < total && i - params.offset < params.limit; ++i) {
      const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(uint32_t)>>(numberAt(i));
      array.data.bytes.insert(array.data.bytes.end(), bytes.begin(), bytes.end());
    }
  };
  if (params.array == protocol::GeometryArrayKind::Primitives) {
    const size_t corners = geometry->corners;
    fill(geometry->primitiveCount() * corners, [&](size_t i) { return geometry->cornersOf(i / corners)[i % corners]; });
  } else if (params.array == protocol::GeometryArrayKind::Positions) {
    const Projection projection(context.session(params.trace).model(), *geometry);
    fill(geometry->positions.size() * 3,
         [&](size_t i) { return float(projection.place(geometry->positions[i / 3])[i % 3]); });
  } else if (const auto column = params.column ? geometry->columnNamed(*params.column) : geometry->position) {
    const std::vector<Vector4> values = geometry->decode(*column);
    const size_t components =
        std::min<size_t>(api::findFormat(VkFormat(geometry->columns[*column].format))->components.size(), 3);
    const std::vector<double>& range = array.range.emplace(rangeOf(values, components));
    fill(values.size() * 3, [&](size_t i) {
      if (components == 2 && i % 3 == 2) return 0.0F;
      const double share = (values[i / 3][components == 1 ? 0 : i % 3] - range[0]) / (range[1] - range[0]);
      return std::isnan(share) ? 0.0F : float(std::clamp(share, 0.0, 1.0));
    });
  }
  return array;
}

}  // namespace

void addGeometryMethods(Methods& methods) {
  methods.add<protocol::DescribeGeometry>(describeGeometry);
  methods.add<protocol::ListVertices>(listVertices);
  methods.add<protocol::GetGeometryArray>(getArray);
}

}  // namespace vkscope::plugins::inspector
