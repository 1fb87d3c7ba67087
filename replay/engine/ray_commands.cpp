#include "replay/engine/ray_commands.h"

#include <cstring>

#include "replay/api/structures.h"
#include "replay/device/build_sizes.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using api::edit;
using api::idOf;
using state::kGroupHandleBytes;
using state::Range;

// The most that a device may ask of scratch memory or of a shader binding table.
constexpr uint64_t kAlignment = 256;
constexpr VkBufferUsageFlags kInputUsage = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;

template <class T>
T valueOf(Bytes bytes) {
  bytes.resize(sizeof(T));
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// Once each address is that of the first byte read, the offsets have been spent.
void dropOffsets(const state::Build& build) {
  for (size_t i = 0; i < build.ranges.size(); ++i) {
    const VkAccelerationStructureGeometryKHR* geometry = build.geometry(i);
    state::BuildRange& range = edit(build.ranges[i]);
    range.primitiveOffset = range.transformOffset = 0;
    if (!geometry) continue;
    if (geometry->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR)
      edit(geometry->geometry.instances.arrayOfPointers) = VK_FALSE;
    if (geometry->geometryType != VK_GEOMETRY_TYPE_TRIANGLES_KHR) continue;
    uint32_t& last = edit(geometry->geometry.triangles.maxVertex);
    last -= std::min(std::exchange(range.firstVertex, 0), last);
  }
}

}  // namespace

bool RayCommands::handles(CallId call) {
  return call == CallId::CmdBuildAccelerationStructuresKHR || call == CallId::CmdTraceRaysKHR ||
         call == CallId::CmdTraceRaysIndirectKHR || call == CallId::CmdTraceRaysIndirect2KHR;
}

void RayCommands::record(const api::Record& command, api::Id pipeline) {
  const auto tablesOf = [](const auto& call) {
    return std::array{*call.pRaygenShaderBindingTable, *call.pMissShaderBindingTable, *call.pHitShaderBindingTable,
                      *call.pCallableShaderBindingTable};
  };
  if (const auto* direct = command.get<api::CmdTraceRaysKHR>()) {
    traceRays(pipeline, tablesOf(*direct), {direct->width, direct->height, direct->depth});
  } else if (const auto* indirect = command.get<api::CmdTraceRaysIndirectKHR>()) {
    traceRays(pipeline, tablesOf(*indirect),
              valueOf<VkExtent3D>(read({indirect->indirectDeviceAddress, sizeof(VkExtent3D)})));
  } else if (const auto* wholly = command.get<api::CmdTraceRaysIndirect2KHR>()) {
    using Arguments = VkTraceRaysIndirectCommand2KHR;
    const auto given = valueOf<Arguments>(read({wholly->indirectDeviceAddress, sizeof(Arguments)}));
    traceRays(
        pipeline,
        {{{given.raygenShaderRecordAddress, given.raygenShaderRecordSize, given.raygenShaderRecordSize},
          {given.missShaderBindingTableAddress, given.missShaderBindingTableStride, given.missShaderBindingTableSize},
          {given.hitShaderBindingTableAddress, given.hitShaderBindingTableStride, given.hitShaderBindingTableSize},
          {given.callableShaderBindingTableAddress, given.callableShaderBindingTableStride,
           given.callableShaderBindingTableSize}}},
        {given.width, given.height, given.depth});
  } else {
    const api::RecordCopy copy(command, objects_);
    const auto address = [&](Range wanted) {
      const state::Addresses::Place place = placeOf(wanted.offset);
      return objects_.addressOf(place.buffer) + place.bytes.offset;
    };
    build(state::buildsOf(copy.record()), {address, [&](Range wanted) { return read(wanted); }});
  }
}

void RayCommands::restore(const api::Record& event) {
  api::RecordCopy copy(event, objects_);
  const auto& restored = copy.as<api::TraceStructureContents>();
  edit(restored.pInfo->dstAccelerationStructure) = restored.structure;
  const Bytes content = model_.reader().content(restored.content);

  // Each piece keeps its alignment.
  struct Piece {
    Range captured;
    uint64_t offset;
  };
  std::vector<Piece> pieces;
  Bytes laidOut;
  auto next = content.begin();
  for (const Range range : api::items(restored.pRanges, restored.rangeCount)) {
    laidOut.resize(alignUp(laidOut.size(), kAlignment) + (range.offset % kAlignment));
    pieces.push_back({range, laidOut.size()});
    laidOut.insert(laidOut.end(), next, next + static_cast<ptrdiff_t>(range.size));
    next += static_cast<ptrdiff_t>(range.size);
  }
  // Of the pieces that hold its start, the one that goes on longest.
  const auto placeIn = [&](Range wanted) {
    Range best{};
    for (const auto& [captured, offset] : pieces)
      if (const Range part = state::intersection(captured, wanted);
          part.offset == wanted.offset && part.size > best.size)
        best = {offset + part.offset - captured.offset, part.size};
    if (!best.size) model_.reader().damaged("an acceleration structure lacks its inputs");
    return best;
  };
  const uint64_t start = upload(laidOut, kInputUsage);
  const auto bytes = [&](Range wanted) {
    const Range place = placeIn(wanted);
    const ByteSpan part = ByteSpan(laidOut).subspan(place.offset, place.size);
    return Bytes(part.begin(), part.end());
  };
  build(state::buildsOf(copy.record()), {[&](Range wanted) { return start + placeIn(wanted).offset; }, bytes});
}

void RayCommands::build(const std::vector<state::Build>& builds, const Source& source) {
  std::vector<state::BuildInfo> infos;
  std::vector<const state::BuildRange*> ranges;
  uint64_t scratchBytes = 0;
  for (const state::Build& each : builds) {
    for (const state::BuildInput& input : state::inputsOf(each))
      edit(input.address) = input.geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR
                                ? patchInstances(input, source)
                                : source.address(input.read);
    dropOffsets(each);
    infos.emplace_back(each.info).scratchData.deviceAddress = scratchBytes;
    ranges.push_back(each.ranges.data());
    scratchBytes += alignUp(device::sizesOf(device_.vk, device_.handle, each).buildScratchSize, kAlignment);
  }
  // The program's scratch memory has the size that its own driver wanted.
  const uint64_t scratch = alignUp(
      objects_
          .temporary(scratchBytes + kAlignment, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, device::OwnBuffer::Place::Device)
          .address(),
      kAlignment);
  for (state::BuildInfo& info : infos) info.scratchData.deviceAddress += scratch;
  device_.vk.call<api::CmdBuildAccelerationStructuresKHR>(commands_, uint32_t(infos.size()), infos.data(),
                                                          ranges.data());
  // The program's barriers may name only its own buffers, and the structures are in ours.
  device::fullBarrier(device_.vk, commands_);
}

// An instance of a structure that has gone becomes inactive.
uint64_t RayCommands::patchInstances(const state::BuildInput& input, const Source& source) {
  using Instance = VkAccelerationStructureInstanceKHR;
  const Bytes given = source.bytes(input.read);
  if (given.size() != input.read.size) model_.reader().damaged("a build reads past the end of its instances");
  std::vector<Instance> instances(input.range.primitiveCount);
  if (input.geometry.geometry.instances.arrayOfPointers) {
    for (size_t i = 0; i < instances.size(); ++i) {
      uint64_t pointer = 0;
      std::memcpy(&pointer, &given[i * sizeof pointer], sizeof pointer);
      instances[i] = valueOf<Instance>(source.bytes({pointer, sizeof(Instance)}));
    }
  } else {
    std::memcpy(instances.data(), given.data(), given.size());
  }

  std::unordered_map<uint64_t, api::Id> structures;
  for (const auto& [structure, address] : objects_.addressesAt(node_).structures()) structures[address] = structure;
  for (Instance& instance : instances) {
    const auto found = structures.find(instance.accelerationStructureReference);
    instance.accelerationStructureReference = found == structures.end() ? 0 : objects_.addressOf(found->second);
  }
  return upload(bytesOf(instances.data(), instances.size()), kInputUsage);
}

void RayCommands::traceRays(api::Id pipeline, std::array<VkStridedDeviceAddressRegionKHR, 4> tables, VkExtent3D size) {
  const std::map<Bytes, Bytes> handles = liveHandlesOf(pipeline);
  for (VkStridedDeviceAddressRegionKHR& table : tables) {
    if (!table.deviceAddress || !table.size) {
      table = {};
      continue;
    }
    // With a stride of zero, every index is the first record.
    const Bytes records = read({table.deviceAddress, table.size});
    const uint64_t stride = table.stride ? std::min<uint64_t>(table.stride, records.size()) : records.size();
    const uint64_t liveStride = alignUp(stride, kGroupHandleBytes);
    Bytes patched;
    for (uint64_t offset = 0; offset < records.size(); offset += stride) {
      const ByteSpan given = ByteSpan(records).subspan(offset, std::min(stride, records.size() - offset));
      Bytes record(given.begin(), given.end());
      record.resize(liveStride);
      // What is no handle of this pipeline's is in a slot that no ray uses, and becomes the null one.
      const auto live = handles.find({record.begin(), record.begin() + kGroupHandleBytes});
      std::ranges::copy(live == handles.end() ? Bytes(kGroupHandleBytes) : live->second, record.begin());
      patched.insert(patched.end(), record.begin(), record.end());
    }
    table = {upload(patched, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR), table.stride ? liveStride : 0,
             patched.size()};
  }
  device_.vk.call<api::CmdTraceRaysKHR>(commands_, tables.data(), &tables[1], &tables[2], &tables[3], size.width,
                                        size.height, size.depth);
}

// By the handles that the program was given, for the pipeline or for one of its libraries.
std::map<Bytes, Bytes> RayCommands::liveHandlesOf(api::Id pipeline) {
  const auto* creation = model_.creationOf<api::CreateRayTracingPipelinesKHR>(pipeline);
  if (!creation) model_.reader().damaged("it traces rays with no ray tracing pipeline");
  std::map<Bytes, Bytes> handles;
  const ByteSpan captured = model_.groupHandlesOf(pipeline);
  const auto count = static_cast<uint32_t>(captured.size() / kGroupHandleBytes);
  Bytes live(captured.size());
  if (count)
    device::require(device_.vk.call<api::GetRayTracingShaderGroupHandlesKHR>(
                        device_.handle, objects_.get<VkPipeline>(VK_OBJECT_TYPE_PIPELINE, pipeline), 0U, count,
                        live.size(), live.data()),
                    "asking for shader group handles");
  const auto handleAt = [](ByteSpan all, size_t group) {
    const ByteSpan one = all.subspan(group * kGroupHandleBytes, kGroupHandleBytes);
    return Bytes(one.begin(), one.end());
  };
  for (size_t group = 0; group < count; ++group) handles.emplace(handleAt(captured, group), handleAt(live, group));
  handles.erase(Bytes(kGroupHandleBytes));

  if (const auto* linked = creation->pCreateInfos[model_.find(pipeline)->index].pLibraryInfo)
    for (VkPipeline library : api::items(linked->pLibraries, linked->libraryCount))
      if (idOf(library) < pipeline) handles.merge(liveHandlesOf(idOf(library)));
  return handles;
}

state::Addresses::Place RayCommands::placeOf(uint64_t address) const {
  const auto place = objects_.addressesAt(node_).find(address);
  if (!place)
    fail(ErrorCode::Unsupported, "a ray tracing command reads the address {:#x}, which is in no buffer", address);
  return *place;
}

// As much of them as their buffer holds.
Bytes RayCommands::read(Range addresses) const {
  const auto [buffer, bytes] = placeOf(addresses.offset);
  auto* const handle = objects_.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, buffer);
  return device_.filler->read(handle, {bytes.offset, std::min(bytes.size, addresses.size)});
}

uint64_t RayCommands::upload(ByteSpan bytes, VkBufferUsageFlags usage) {
  const device::OwnBuffer& buffer =
      objects_.temporary(bytes.size() + kAlignment, usage, device::OwnBuffer::Place::Host);
  const uint64_t address = alignUp(buffer.address(), kAlignment);
  std::ranges::copy(bytes, &buffer.bytes()[address - buffer.address()]);
  return address;
}

}  // namespace vkscope::engine
