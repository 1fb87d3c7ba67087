#include "replay/state/ray_tracing.h"

#include "replay/api/formats.h"
#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

using api::idOf;
using Kind = Access::Kind;

template <class Add>
void addTriangles(const VkAccelerationStructureGeometryTrianglesDataKHR& triangles, const BuildRange& range, Add add) {
  const api::Format* format = api::findFormat(triangles.vertexFormat);
  const uint64_t corners = uint64_t{range.primitiveCount} * 3;
  const auto bytesUpTo = [&](uint64_t last) {
    return (last * triangles.vertexStride) + (format ? format->blockBytes : triangles.vertexStride);
  };
  if (triangles.indexType == VK_INDEX_TYPE_NONE_KHR) {
    add(triangles.vertexData, range.primitiveOffset + (range.firstVertex * triangles.vertexStride),
        bytesUpTo(corners - 1));
  } else {
    add(triangles.vertexData, range.firstVertex * triangles.vertexStride,
        bytesUpTo(triangles.maxVertex - std::min(range.firstVertex, triangles.maxVertex)));
    add(triangles.indexData, range.primitiveOffset, corners * (triangles.indexType == VK_INDEX_TYPE_UINT16 ? 2 : 4));
  }
  add(triangles.transformData, range.transformOffset, sizeof(VkTransformMatrixKHR));
}

}  // namespace

const VkAccelerationStructureGeometryKHR* Build::geometry(size_t index) const {
  if (info.pGeometries) return &info.pGeometries[index];
  return info.ppGeometries ? info.ppGeometries[index] : nullptr;
}

std::vector<Build> buildsOf(const api::Record& record) {
  std::vector<Build> builds;
  if (const auto* restore = record.get<api::TraceStructureContents>())
    builds.push_back({*restore->pInfo, api::items(restore->pBuildRanges,
                                                  std::min(restore->buildRangeCount, restore->pInfo->geometryCount))});
  if (const auto* command = record.get<api::CmdBuildAccelerationStructuresKHR>())
    for (uint32_t i = 0; i < command->infoCount; ++i)
      builds.push_back(
          {command->pInfos[i], api::items(command->ppBuildRangeInfos[i], command->pInfos[i].geometryCount)});
  return builds;
}

std::vector<BuildInput> inputsOf(const Build& build) {
  std::vector<BuildInput> inputs;
  for (size_t i = 0; i < build.ranges.size(); ++i) {
    const VkAccelerationStructureGeometryKHR* geometry = build.geometry(i);
    const BuildRange& range = build.ranges[i];
    if (!geometry || range.primitiveCount == 0) continue;
    const auto add = [&](const VkDeviceOrHostAddressConstKHR& data, uint64_t offset, uint64_t size) {
      if (data.deviceAddress)
        inputs.push_back({*geometry, range, data.deviceAddress, {data.deviceAddress + offset, size}});
    };
    const VkAccelerationStructureGeometryDataKHR& data = geometry->geometry;
    if (geometry->geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
      addTriangles(data.triangles, range, add);
    } else if (geometry->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR) {
      add(data.aabbs.data, range.primitiveOffset,
          ((range.primitiveCount - 1) * data.aabbs.stride) + sizeof(VkAabbPositionsKHR));
    } else if (geometry->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR) {
      add(data.instances.data, range.primitiveOffset,
          range.primitiveCount *
              (data.instances.arrayOfPointers ? sizeof(VkDeviceAddress) : sizeof(VkAccelerationStructureInstanceKHR)));
    }
  }
  return inputs;
}

bool accessesOfRayCommand(const Addresses& addresses, const api::Record& command, const AccessSink& sink) {
  const auto read = [&](Range wanted) {
    if (const auto place = wanted.size ? addresses.find(wanted.offset) : std::nullopt)
      sink({Kind::Read, place->buffer, {place->bytes.offset, wanted.size}});
  };
  const auto readAnywhere = [&] {
    for (const auto& [buffer, range] : addresses.buffers()) sink({Kind::Read, buffer});
  };
  const auto readTables = [&](const auto& trace) {
    for (const auto* table : {trace.pRaygenShaderBindingTable, trace.pMissShaderBindingTable,
                              trace.pHitShaderBindingTable, trace.pCallableShaderBindingTable})
      read({table->deviceAddress, table->size});
  };

  if (command.call == api::CallId::CmdBuildAccelerationStructuresKHR) {
    for (const Build& build : buildsOf(command)) {
      for (const BuildInput& input : inputsOf(build)) {
        read(input.read);
        if (input.geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR &&
            input.geometry.geometry.instances.arrayOfPointers)
          readAnywhere();
      }
      sink({Kind::Write, idOf(build.info.dstAccelerationStructure)});
    }
  } else if (const auto* copy = command.get<api::CmdCopyAccelerationStructureKHR>()) {
    sink({Kind::Read, idOf(copy->pInfo->src)});
    sink({Kind::Write, idOf(copy->pInfo->dst)});
  } else if (const auto* query = command.get<api::CmdWriteAccelerationStructuresPropertiesKHR>()) {
    for (auto* structure : api::items(query->pAccelerationStructures, query->accelerationStructureCount))
      sink({Kind::Read, idOf(structure)});
  } else if (const auto* direct = command.get<api::CmdTraceRaysKHR>()) {
    readTables(*direct);
  } else if (const auto* indirect = command.get<api::CmdTraceRaysIndirectKHR>()) {
    readTables(*indirect);
    read({indirect->indirectDeviceAddress, sizeof(VkTraceRaysIndirectCommandKHR)});
  } else if (command.call == api::CallId::CmdTraceRaysIndirect2KHR) {
    readAnywhere();
  } else {
    return false;
  }
  return true;
}

}  // namespace vkscope::state
