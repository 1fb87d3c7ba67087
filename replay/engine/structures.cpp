#include "replay/engine/structures.h"

#include "replay/device/build_sizes.h"

namespace vkscope::engine {

using api::idOf;

VkAccelerationStructureKHR Structures::create(api::Id structure) {
  // For one that is never built.
  constexpr uint64_t kLeastBytes = 4096;
  // Many share one, since a scene can have more structures than a device allows allocations.
  constexpr uint64_t kBufferBytes = uint64_t{16} << 20;
  constexpr uint64_t kOffsetAlignment = 256;
  const auto* original = model_.infoOf<api::CreateAccelerationStructureKHR>(structure);
  if (!original) model_.reader().damaged("it uses an acceleration structure that it never creates");
  if (!device_.vk.has(api::CallId::CreateAccelerationStructureKHR))
    fail(ErrorCode::Device, "the device has no acceleration structures");
  if (buffers_.empty()) findSizes();

  const uint64_t size = alignUp(std::max(sizes_[structure], kLeastBytes), kOffsetAlignment);
  if (size > vacant_.size) {
    const uint64_t room = std::max(size, kBufferBytes);
    buffers_.emplace_back(
        device_.on(), room,
        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
        device::OwnBuffer::Place::Device);
    vacant_ = {0, room};
  }
  const VkAccelerationStructureCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                  .buffer = buffers_.back().handle(),
                                                  .offset = vacant_.offset,
                                                  .size = size,
                                                  .type = original->type};
  VkAccelerationStructureKHR handle = VK_NULL_HANDLE;
  device::require(device_.vk.call<api::CreateAccelerationStructureKHR>(device_.handle, &info, nullptr, &handle),
                  text("creating {}", model_.nameOf(structure)));
  vacant_ = {vacant_.offset + size, vacant_.size - size};
  return handle;
}

void Structures::findSizes() {
  const auto grow = [&](api::Id structure, uint64_t size) { sizes_[structure] = std::max(sizes_[structure], size); };
  const auto follow = [&](const api::Record& record) {
    const auto* restore = record.get<api::TraceStructureContents>();
    for (const state::Build& build : state::buildsOf(record))
      grow(idOf(restore ? restore->structure : build.info.dstAccelerationStructure),
           device::sizesOf(device_.vk, device_.handle, build).accelerationStructureSize);
    if (const auto* copy = record.get<api::CmdCopyAccelerationStructureKHR>())
      grow(idOf(copy->pInfo->dst), sizes_[idOf(copy->pInfo->src)]);
  };
  for (const model::Step& step : model_.steps()) {
    if (step.device != device_.captured.id) continue;
    if (!step.isBatch()) follow(step.record);
    for (model::NodeIndex node = step.node; node < step.end; ++node)
      if (model_.tree()[node].isLeaf()) follow(model_.tree()[node].call);
  }
}

}  // namespace vkscope::engine
