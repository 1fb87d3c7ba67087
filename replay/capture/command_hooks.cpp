// Hooks for recording into command buffers: the layer's hot path.

#include "replay/capture/hooks.h"
#include "replay/capture/open_recordings.h"

namespace vkscope::capture {
namespace {

using api::CallId;

[[gnu::noinline]] CommandBuffer* findInRegistry(const api::Record& call) {
  return registry().get<CommandBuffer>(deviceOf(call), VK_OBJECT_TYPE_COMMAND_BUFFER, api::firstHandleOf(call)).get();
}

uint64_t onBegin(const api::Record& call) {
  CommandBuffer* commandBuffer = commandBufferOf(call);
  if (!commandBuffer) return deviceOf(call).next.invoke(call);
  commandBuffer->clear();
  openRecordings.insert(commandBuffer->handle, *commandBuffer);
  api::BeginCommandBuffer logged = call.as<api::BeginCommandBuffer>();
  VkCommandBufferBeginInfo info = *logged.pBeginInfo;
  if (commandBuffer->creation.as<api::AllocateCommandBuffers>().pAllocateInfo->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY)
    info.pInheritanceInfo = nullptr;
  logged.pBeginInfo = &info;
  return onRewrittenCommand(call, api::Record::of(logged));
}

uint64_t onEnd(const api::Record& call) {
  openRecordings.erase(api::firstHandleOf(call));
  return deviceOf(call).next.invoke(call);
}

uint64_t onReset(const api::Record& call) {
  if (CommandBuffer* commandBuffer = commandBufferOf(call)) commandBuffer->clear();
  return deviceOf(call).next.invoke(call);
}

uint64_t onResetCommandPool(const api::Record& call) {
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
  CommandBuffer* open = openRecordings.find(api::firstHandleOf(call));
  return open ? open : findInRegistry(call);
}

[[gnu::flatten]] const device::Functions& logCommand(const api::Record& command) {
  CommandBuffer* commandBuffer = commandBufferOf(command);
  if (!commandBuffer) return deviceOf(command).next;
  try {
    commandBuffer->log(command);
  } catch (const std::exception&) {
    director().locked([](Lock&) { throw; });
  }
  return commandBuffer->device->next;
}

uint64_t onRewrittenCommand(const api::Record& call, const api::Record& logged) {
  return logCommand(logged).invoke(call);
}

uint64_t onCommand(const api::Record& call) { return onRewrittenCommand(call, call); }

std::vector<NamedHook> commandHooks() {
  return {
      {CallId::BeginCommandBuffer, onBegin},
      {CallId::EndCommandBuffer, onEnd},
      {CallId::ResetCommandBuffer, onReset},
      {CallId::ResetCommandPool, onResetCommandPool},
  };
}

}  // namespace vkscope::capture
