// Hooks for recording into command buffers: the layer's hot path.

#include "replay/capture/hooks.h"

namespace vkscope::capture {
namespace {

using api::CallId;

uint64_t onBegin(const api::Record& call) {
  CommandBuffer* commandBuffer = commandBufferOf(call);
  if (!commandBuffer) return deviceOf(call).next.invoke(call);
  commandBuffer->clear();
  api::BeginCommandBuffer logged = call.as<api::BeginCommandBuffer>();
  VkCommandBufferBeginInfo info = *logged.pBeginInfo;
  if (commandBuffer->creation.as<api::AllocateCommandBuffers>().pAllocateInfo->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
    info.pInheritanceInfo = nullptr;
  logged.pBeginInfo = &info;
  return onRewrittenCommand(call, api::Record::of(logged));
}

uint64_t onReset(const api::Record& call) {
  if (CommandBuffer* commandBuffer = commandBufferOf(call)) commandBuffer->clear();
  return deviceOf(call).next.invoke(call);
}

uint64_t onResetPool(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock&) {
    logCall(device, call);
    if (const auto pool =
            registry().get<Object>(device, VK_OBJECT_TYPE_COMMAND_POOL, call.as<api::ResetCommandPool>().commandPool))
      for (Object* child : pool->children) static_cast<CommandBuffer*>(child)->clear();
  });
  return device.next.invoke(call);
}

}  // namespace

CommandBuffer* commandBufferOf(const api::Record& call) {
  // A thread nearly always records into the command buffer that it used last.
  thread_local struct {
    uint64_t handle;
    uint64_t epoch;
    CommandBuffer* commandBuffer;
  } last{};
  const uint64_t handle = api::firstHandleOf(call);
  const uint64_t epoch = registry().epoch();
  if (last.handle != handle || last.epoch != epoch)
    last = {handle, epoch, registry().get<CommandBuffer>(deviceOf(call), VK_OBJECT_TYPE_COMMAND_BUFFER, handle).get()};
  return last.commandBuffer;
}

uint64_t onRewrittenCommand(const api::Record& call, const api::Record& logged) {
  CommandBuffer* commandBuffer = commandBufferOf(call);
  if (!commandBuffer) return deviceOf(call).next.invoke(call);
  try {
    commandBuffer->log(logged);
  } catch (const std::exception&) {
    director().locked([](Lock&) { throw; });
  }
  return commandBuffer->device->next.invoke(call);
}

uint64_t onCommand(const api::Record& call) { return onRewrittenCommand(call, call); }

std::vector<NamedHook> commandHooks() {
  return {
      {CallId::BeginCommandBuffer, onBegin},
      {CallId::EndCommandBuffer, nullptr},
      {CallId::ResetCommandBuffer, onReset},
      {CallId::ResetCommandPool, onResetPool},
  };
}

}  // namespace vkscope::capture
