#include "replay/engine/buffer_read.h"

#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

Bytes run(const TaskContext& context, const BufferReadTask& task) {
  const model::Resource& buffer = context.bring({task.buffer}, task.at);
  if (task.parts.empty()) return {};
  if (task.parts.size() == 1) return context.replayer.read(buffer, task.parts[0]);

  // One copy gathers them all, since a submit for each would cost far more.
  std::vector<VkBufferCopy> regions;
  uint64_t size = 0;
  for (const state::Range& part : task.parts) {
    regions.push_back({part.offset, size, part.size});
    size += part.size;
  }
  const BatchContext on = context.replayer.contextOf(buffer.device);
  const device::OwnBuffer gathered(on.device.on(), size, VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                                   device::OwnBuffer::Place::Host);
  auto* const source = on.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, buffer.id);
  on.device.transfer->run([&](VkCommandBuffer commands) {
    on.device.vk.call<api::CmdCopyBuffer>(commands, source, gathered.handle(), uint32_t(regions.size()),
                                          regions.data());
  });
  const std::span<const uint8_t> bytes = gathered.bytes().first(size);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

void addBufferReadTask(Tasks& tasks) { tasks.add<BufferReadTask>(run); }

}  // namespace vkscope::engine
