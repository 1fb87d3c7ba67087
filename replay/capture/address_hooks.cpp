// Hooks for device addresses, acceleration structures and ray tracing pipelines.

#include <cstring>

#include "replay/capture/hooks.h"

namespace vkscope::capture {
namespace {

using api::CallId;
using state::Range;

constexpr uint64_t kBlockBytes = uint64_t{4} << 20;
// This also bounds the allocations that the program loses to us.
constexpr uint64_t kMostKeptBytes = uint64_t{2} << 30;

// Only an address that the program has asked for can be in its memory, so only those objects are reached that way.
template <class Handle>
uint64_t noteAddress(const api::Record& call, VkObjectType type, Handle handle) {
  Device& device = deviceOf(call);
  const uint64_t address = device.next.invoke(call);
  const ObjectRef object = registry().get<Object>(device, type, handle);
  if (!object || !address || object->address == address) return address;
  director().locked([&](Lock&) {
    object->address = address;
    if (const auto* buffer = object->creation.get<api::CreateBuffer>()) {
      device.addresses.addBuffer(object->id, {address, buffer->pCreateInfo->size});
      if (const auto& memory = static_cast<Resource&>(*object).memory) ++memory->addressedBuffers;
    } else {
      device.addresses.addStructure(object->id, address);
    }
    if (Capture* capture = director().capture()) capture->stream().addressed(*object);
  });
  return address;
}

uint64_t onGroupHandles(const api::Record& call) {
  Device& device = deviceOf(call);
  const uint64_t result = device.next.invoke(call);
  const auto& given = call.as<api::GetRayTracingShaderGroupHandlesKHR>();
  const auto pipeline = registry().get<Pipeline>(device, VK_OBJECT_TYPE_PIPELINE, given.pipeline);
  if (!succeeded(call, result) || !pipeline) return result;
  director().locked([&](Lock&) {
    const size_t offset = size_t{given.firstGroup} * state::kGroupHandleBytes;
    const size_t size = size_t{given.groupCount} * state::kGroupHandleBytes;
    Bytes& handles = pipeline->groupHandles;
    handles.resize(std::max(handles.size(), offset + size));
    std::memcpy(&handles[offset], given.pData, size);
    if (Capture* capture = director().capture()) capture->stream().grouped(*pipeline);
  });
  return result;
}

// A deferred creation gives its handles at some later time. Any driver may decline to defer, so we do.
uint64_t onCreatePipelines(const api::Record& call) {
  api::CreateRayTracingPipelinesKHR now = call.as<api::CreateRayTracingPipelinesKHR>();
  const bool deferred = std::exchange(now.deferredOperation, nullptr);
  const uint64_t result = createPatched(call, api::Record::of(now), {});
  return deferred && result == VK_SUCCESS ? uint64_t{VK_OPERATION_NOT_DEFERRED_KHR} : result;
}

// The block is null when the budget is spent.
std::pair<std::shared_ptr<InputBlock>, uint64_t> reserve(Device& device, uint64_t size, bool forInstances) {
  std::weak_ptr<InputBlock>& current = device.inputBlocks[forInstances ? 1 : 0];
  std::shared_ptr<InputBlock> block = current.lock();
  if (!block || block->used + size > block->buffer.bytes().size()) {
    if (InputBlock::total + std::max(size, kBlockBytes) > kMostKeptBytes) return {};
    std::set<uint32_t> distinct;
    const VkDeviceCreateInfo& info = *device.creation.as<api::CreateDevice>().pCreateInfo;
    for (const auto& queues : api::items(info.pQueueCreateInfos, info.queueCreateInfoCount))
      distinct.insert(queues.queueFamilyIndex);
    block = std::make_shared<InputBlock>(device::OwnBuffer::On{device.next, device.as<VkDevice>(), device.memory},
                                         std::max(size, kBlockBytes), std::vector(distinct.begin(), distinct.end()));
    if (size < kBlockBytes) current = block;
  }
  return {block, std::exchange(block->used, block->used + size)};
}

// Records the copies. Geometries often share their vertices, which are kept once.
std::shared_ptr<const StructureInputs> keepInputs(Device& device, VkCommandBuffer commands, const state::Build& build) {
  const auto kept = std::make_shared<StructureInputs>();
  std::map<Id, state::RangeSet> wanted;
  for (const state::BuildInput& input : state::inputsOf(build)) {
    const auto place = device.addresses.find(input.read.offset);
    const auto buffer = place ? std::static_pointer_cast<Resource>(registry().find(place->buffer)) : nullptr;
    const bool scattered = input.geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR &&
                           input.geometry.geometry.instances.arrayOfPointers;
    if (place && buffer->readable && !scattered)
      wanted[place->buffer].add({place->bytes.offset, std::min(input.read.size, place->bytes.size)});
    else
      kept->whole = false;
  }

  uint64_t size = 0;
  for (const auto& [buffer, parts] : wanted) size += parts.bytes();
  auto [block, offset] = reserve(device, size, build.info.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR);
  kept->whole &= block != nullptr;
  if (!kept->whole) return kept;
  kept->block = block;
  kept->bytes = block->buffer.bytes().subspan(offset, size);
  std::vector<Range> addresses;
  for (const auto& [id, parts] : wanted) {
    const ObjectRef buffer = registry().find(id);
    for (const Range part : parts.inside()) {
      const VkBufferCopy region{part.offset, std::exchange(offset, offset + part.size), part.size};
      device.next.call<api::CmdCopyBuffer>(commands, buffer->as<VkBuffer>(), block->buffer.handle(), 1U, &region);
      addresses.push_back({buffer->address + part.offset, part.size});
    }
  }

  // An update is given all the geometry, so it can be restored as a build.
  state::BuildInfo info = build.info;
  info.mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR;
  info.srcAccelerationStructure = info.dstAccelerationStructure = VK_NULL_HANDLE;
  info.scratchData = {};
  api::Translator keep;
  kept->event.assign(
      api::Record::of(api::TraceStructureContents{nullptr, &info, uint32_t(build.ranges.size()), build.ranges.data(),
                                                  uint32_t(addresses.size()), addresses.data()}),
      keep);
  return kept;
}

std::shared_ptr<Structure> structureOf(const Device& device, VkAccelerationStructureKHR handle) {
  return registry().get<Structure>(device, VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, handle);
}

uint64_t onBuild(const api::Record& call) {
  CommandBuffer* commandBuffer = commandBufferOf(call);
  if (!commandBuffer) return onCommand(call);
  Device& device = *commandBuffer->device;
  auto* const commands = commandBuffer->as<VkCommandBuffer>();
  director().locked([&](Lock&) {
    if (!director().mayCapture()) return;
    device::fullBarrier(device.next, commands);
    for (const state::Build& build : state::buildsOf(call))
      if (auto target = structureOf(device, build.info.dstAccelerationStructure))
        commandBuffer->structureChanges.push_back({std::move(target), keepInputs(device, commands, build)});
    device::fullBarrier(device.next, commands);
  });
  return onCommand(call);
}

uint64_t onStructureCopy(const api::Record& call) {
  const VkCopyAccelerationStructureInfoKHR& info = *call.as<api::CmdCopyAccelerationStructureKHR>().pInfo;
  const StructureChange change{structureOf(deviceOf(call), info.dst), nullptr, structureOf(deviceOf(call), info.src)};
  if (CommandBuffer* commandBuffer = commandBufferOf(call); commandBuffer && change.target && change.source)
    commandBuffer->structureChanges.push_back(change);
  return onCommand(call);
}

// What is read from a file of the driver's own has no inputs that we could keep.
uint64_t onDeserialize(const api::Record& call) {
  const auto target = structureOf(deviceOf(call), call.as<api::CmdCopyMemoryToAccelerationStructureKHR>().pInfo->dst);
  if (CommandBuffer* commandBuffer = commandBufferOf(call); commandBuffer && target)
    commandBuffer->structureChanges.push_back(
        {target, std::make_shared<StructureInputs>(StructureInputs{.whole = false})});
  return onCommand(call);
}

uint64_t onExecute(const api::Record& call) {
  const auto& given = call.as<api::CmdExecuteCommands>();
  CommandBuffer* primary = commandBufferOf(call);
  for (VkCommandBuffer handle : api::items(given.pCommandBuffers, primary ? given.commandBufferCount : 0))
    if (const auto secondary = registry().get<CommandBuffer>(*primary->device, VK_OBJECT_TYPE_COMMAND_BUFFER, handle))
      std::ranges::copy(secondary->structureChanges, std::back_inserter(primary->structureChanges));
  return onCommand(call);
}

}  // namespace

std::vector<NamedHook> addressHooks() {
  return {
      {CallId::GetBufferDeviceAddress,
       [](const api::Record& call) {
         return noteAddress(call, VK_OBJECT_TYPE_BUFFER, call.as<api::GetBufferDeviceAddress>().pInfo->buffer);
       }},
      {CallId::GetAccelerationStructureDeviceAddressKHR,
       [](const api::Record& call) {
         return noteAddress(call, VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR,
                            call.as<api::GetAccelerationStructureDeviceAddressKHR>().pInfo->accelerationStructure);
       }},
      {CallId::GetRayTracingShaderGroupHandlesKHR, onGroupHandles},
      {CallId::CreateRayTracingPipelinesKHR, onCreatePipelines},
      {CallId::CmdBuildAccelerationStructuresKHR, onBuild},
      {CallId::CmdCopyAccelerationStructureKHR, onStructureCopy},
      {CallId::CmdCopyMemoryToAccelerationStructureKHR, onDeserialize},
      {CallId::CmdExecuteCommands, onExecute},
  };
}

}  // namespace vkscope::capture
