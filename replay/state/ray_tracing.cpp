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
  constexpr VkPipelineStageFlags2 kBuild = VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR;
  constexpr How kInput{Use::BuildInput, kBuild, VK_ACCESS_2_SHADER_READ_BIT};
  constexpr How kTable{Use::ShaderTable, VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR,
                       VK_ACCESS_2_SHADER_BINDING_TABLE_READ_BIT_KHR};
  constexpr How kIndirect{Use::Indirect, VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT};
  const auto read = [&](Range wanted, const How& how) {
    if (const auto place = wanted.size ? addresses.find(wanted.offset) : std::nullopt)
      sink({.kind = Kind::Read, .resource = place->buffer, .bytes = {place->bytes.offset, wanted.size}, .how = how});
  };
  const auto readAnywhere = [&](How how) {
    how.unproven = true;
    for (const auto& [buffer, range] : addresses.buffers()) sink({.kind = Kind::Read, .resource = buffer, .how = how});
  };
  const auto readTables = [&](const auto& trace) {
    for (const auto* table : {trace.pRaygenShaderBindingTable, trace.pMissShaderBindingTable,
                              trace.pHitShaderBindingTable, trace.pCallableShaderBindingTable})
      read({table->deviceAddress, table->size}, kTable);
  };
  const auto readStructure = [&](VkAccelerationStructureKHR structure) {
    sink({.kind = Kind::Read,
          .resource = idOf(structure),
          .how = {Use::Structure, kBuild, VK_ACCESS_2_ACCELERATION_STRUCTURE_READ_BIT_KHR}});
  };
  const auto writeStructure = [&](VkAccelerationStructureKHR structure) {
    sink({.kind = Kind::Write,
          .resource = idOf(structure),
          .how = {Use::Structure, kBuild, VK_ACCESS_2_ACCELERATION_STRUCTURE_WRITE_BIT_KHR, true, true}});
  };

  if (command.call == api::CallId::CmdBuildAccelerationStructuresKHR) {
    for (const Build& build : buildsOf(command)) {
      for (const BuildInput& input : inputsOf(build)) {
        read(input.read, kInput);
        if (input.geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR &&
            input.geometry.geometry.instances.arrayOfPointers)
          readAnywhere(kInput);
      }
      if (build.info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR)
        readStructure(build.info.srcAccelerationStructure);
      writeStructure(build.info.dstAccelerationStructure);
    }
  } else if (const auto* copy = command.get<api::CmdCopyAccelerationStructureKHR>()) {
    readStructure(copy->pInfo->src);
    writeStructure(copy->pInfo->dst);
  } else if (const auto* query = command.get<api::CmdWriteAccelerationStructuresPropertiesKHR>()) {
    for (auto* structure : api::items(query->pAccelerationStructures, query->accelerationStructureCount))
      readStructure(structure);
  } else if (const auto* direct = command.get<api::CmdTraceRaysKHR>()) {
    readTables(*direct);
  } else if (const auto* indirect = command.get<api::CmdTraceRaysIndirectKHR>()) {
    readTables(*indirect);
    read({indirect->indirectDeviceAddress, sizeof(VkTraceRaysIndirectCommandKHR)}, kIndirect);
  } else if (command.call == api::CallId::CmdTraceRaysIndirect2KHR) {
    readAnywhere(kIndirect);
  } else {
    return false;
  }
  return true;
}

}  // namespace vkscope::state
