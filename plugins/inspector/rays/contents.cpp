#include "plugins/inspector/rays/contents.h"

#include <cstring>
#include <numeric>

#include "replay/api/formats.h"
#include "replay/image/picture.h"

namespace vkscope::plugins::inspector::rays {
namespace {

using Instance = VkAccelerationStructureInstanceKHR;
using Triangles = VkAccelerationStructureGeometryTrianglesDataKHR;

template <class T>
T valueAt(ByteSpan bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// The specification allows no more.
void checkStride(uint64_t stride) {
  if (stride > UINT32_MAX) fail(ErrorCode::Unsupported, "a geometry has a stride of {} bytes", stride);
}

Point vertexAt(const api::Format& format, ByteSpan bytes) {
  if (format.format == VK_FORMAT_R32G32B32_SFLOAT) return valueAt<Point>(bytes, 0);
  Point point{};
  for (const auto& [name, value] : image::texelAt(format.format, {1, 1, 1}, bytes, 0, 0).channels)
    if (const size_t axis = std::string_view("RGB").find(name); axis != std::string_view::npos)
      point[axis] = std::visit([](auto number) { return static_cast<float>(number); }, value);
  return point;
}

std::vector<uint64_t> readIndices(const Addressed& inputs, const Triangles& triangles, const state::BuildRange& range,
                                  uint64_t first, uint64_t count) {
  std::vector<uint64_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  if (triangles.indexType == VK_INDEX_TYPE_NONE_KHR) return indices;
  const uint64_t size = triangles.indexType == VK_INDEX_TYPE_UINT16 ? 2 : 4;
  const Bytes bytes =
      inputs.read({{triangles.indexData.deviceAddress + range.primitiveOffset + (first * size), count * size}});
  for (uint64_t i = 0; i < count; ++i)
    indices[i] = size == 2 ? valueAt<uint16_t>(bytes, i * size) : valueAt<uint32_t>(bytes, i * size);
  return indices;
}

std::vector<Point> readTriangles(const Addressed& inputs, const Triangles& triangles, const state::BuildRange& range,
                                 uint32_t first, uint32_t count) {
  const api::Format* format = api::findFormat(triangles.vertexFormat);
  if (!format || !format->blockBytes)
    fail(ErrorCode::Unsupported, "a geometry has vertices of {}", api::valueName("VkFormat", triangles.vertexFormat));
  const uint64_t stride = triangles.vertexStride;
  checkStride(stride);
  const std::vector<uint64_t> indices = readIndices(inputs, triangles, range, first * 3ULL, count * 3ULL);
  const auto [least, most] = std::ranges::minmax(indices);
  const uint64_t start = triangles.vertexData.deviceAddress + ((range.firstVertex + least) * stride) +
                         (triangles.indexType == VK_INDEX_TYPE_NONE_KHR ? range.primitiveOffset : 0);
  const uint64_t size = ((most - least) * stride) + format->blockBytes;
  const uint64_t transform = triangles.transformData.deviceAddress;
  std::vector<state::Range> wanted{{start, size}};
  if (transform) wanted.push_back({transform + range.transformOffset, sizeof(VkTransformMatrixKHR)});
  const Bytes bytes = inputs.read(wanted);

  std::vector<Point> points;
  points.reserve(indices.size());
  for (const uint64_t index : indices)
    points.push_back(vertexAt(*format, ByteSpan(bytes).subspan((index - least) * stride, format->blockBytes)));
  if (!transform) return points;
  const auto matrix = valueAt<VkTransformMatrixKHR>(bytes, size);
  for (Point& point : points) point = transformed(matrix, point);
  return points;
}

std::vector<Point> readBoxes(const Addressed& inputs, const VkAccelerationStructureGeometryAabbsDataKHR& boxes,
                             const state::BuildRange& range, uint32_t first, uint32_t count) {
  checkStride(boxes.stride);
  const Bytes bytes = inputs.read({{boxes.data.deviceAddress + range.primitiveOffset + (first * boxes.stride),
                                    ((count - 1) * boxes.stride) + sizeof(VkAabbPositionsKHR)}});
  std::vector<Point> points;
  for (uint64_t box = 0; box < count; ++box)
    for (const uint64_t corner : {size_t{0}, sizeof(Point)})
      points.push_back(valueAt<Point>(bytes, (box * boxes.stride) + corner));
  return points;
}

// A triangle is inactive when the x of any vertex is NaN, and a box when its least x is.
Contents::Geometry measure(const Addressed& inputs, const VkAccelerationStructureGeometryKHR& info,
                           const state::BuildRange& range) {
  Contents::Geometry geometry{.info = &info, .primitives = range.primitiveCount};
  const bool boxes = info.geometryType == VK_GEOMETRY_TYPE_AABBS_KHR;
  const size_t corners = boxes ? 2 : 3;
  for (uint64_t first = 0; first < range.primitiveCount; first += kMostPrimitives) {
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(kMostPrimitives, range.primitiveCount - first));
    const std::vector<Point> points = readPrimitives(inputs, info, range, static_cast<uint32_t>(first), count);
    for (size_t at = 0; at < points.size(); at += corners) {
      if (std::isnan(points[at][0]) || (!boxes && (std::isnan(points[at + 1][0]) || std::isnan(points[at + 2][0])))) {
        ++geometry.inactive;
        continue;
      }
      for (size_t corner = 0; corner < corners; ++corner) geometry.bounds.add(points[at + corner]);
    }
  }
  return geometry;
}

void readInstances(const Addressed& inputs, const VkAccelerationStructureGeometryInstancesDataKHR& data,
                   const state::BuildRange& range, std::vector<Contents::Instance>& to) {
  const uint64_t count = range.primitiveCount;
  Bytes bytes = inputs.read({{data.data.deviceAddress + range.primitiveOffset,
                              count * (data.arrayOfPointers ? sizeof(VkDeviceAddress) : sizeof(Instance))}});
  if (data.arrayOfPointers) {
    std::vector<state::Range> each(count);
    for (uint64_t i = 0; i < count; ++i)
      each[i] = {valueAt<VkDeviceAddress>(bytes, i * sizeof(VkDeviceAddress)), sizeof(Instance)};
    bytes = inputs.read(each);
  }
  std::unordered_map<uint64_t, api::Id> structures;
  for (const auto& [structure, address] : inputs.addresses().structures()) structures[address] = structure;
  for (uint64_t i = 0; i < count; ++i) {
    const auto given = valueAt<Instance>(bytes, i * sizeof(Instance));
    const auto found = structures.find(given.accelerationStructureReference);
    to.push_back({given, found == structures.end() ? 0 : found->second});
  }
}

Contents decode(const Reading& whole, const model::StructureChange& change, const state::Build& build) {
  Reading reading{whole.session, whole.monitor};
  const Addressed inputs(reading, *change.step, change.node);
  Contents contents;
  for (uint32_t i = 0; i < build.ranges.size(); ++i) {
    const VkAccelerationStructureGeometryKHR* info = build.geometry(i);
    if (!info) whole.session.model().reader().damaged("a build lacks its geometries");
    if (info->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR) {
      if (build.ranges[i].primitiveCount)
        readInstances(inputs, info->geometry.instances, build.ranges[i], contents.instances);
      continue;
    }
    Contents::Geometry& geometry = contents.geometries.emplace_back(measure(inputs, *info, build.ranges[i]));
    geometry.index = i;
    contents.bounds.add(geometry.bounds);
    contents.primitives += geometry.primitives;
    contents.inactive += geometry.inactive;
  }
  contents.warnings = std::move(reading.warnings);
  return contents;
}

// It starts afresh when it holds this many instances and geometries, or the device is another.
struct Kept {
  static constexpr size_t kMostItems = 1 << 22;

  std::mutex mutex;
  std::string device;
  size_t items = 0;
  std::map<const model::StructureChange*, std::shared_ptr<const Contents>> builds;
};

}  // namespace

std::vector<Point> readPrimitives(const Addressed& inputs, const VkAccelerationStructureGeometryKHR& geometry,
                                  const state::BuildRange& range, uint32_t first, uint32_t count) {
  if (geometry.geometryType == VK_GEOMETRY_TYPE_AABBS_KHR)
    return readBoxes(inputs, geometry.geometry.aabbs, range, first, count);
  if (geometry.geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR)
    return readTriangles(inputs, geometry.geometry.triangles, range, first, count);
  fail(ErrorCode::Unsupported, "a geometry is of {}", api::valueName("VkGeometryTypeKHR", geometry.geometryType));
}

std::shared_ptr<const Contents> contentsOf(Reading& reading, const model::StructureChange& change,
                                           const state::Build& build) {
  auto& kept = reading.session.state<Kept>();
  const std::string device = reading.session.device();
  std::unique_lock lock(kept.mutex);
  if (std::exchange(kept.device, device) != device || kept.items > Kept::kMostItems) {
    kept.builds.clear();
    kept.items = 0;
  }
  std::shared_ptr<const Contents> contents = kept.builds[&change];
  if (!contents) {
    lock.unlock();
    contents = std::make_shared<Contents>(decode(reading, change, build));
    lock.lock();
    kept.items += contents->instances.size() + contents->geometries.size();
    if (kept.device == device) kept.builds[&change] = contents;
  }
  for (const std::string& warning : contents->warnings) reading.warn(warning);
  return contents;
}

}  // namespace vkscope::plugins::inspector::rays
