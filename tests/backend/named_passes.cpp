// Fills one buffer after another from the last, giving each argument as the name of a pass and of its buffer.
// The barrier after a pass named "racy" is left out.
#include <span>
#include <string_view>

#include "gpu/commands.h"

int main(int count, char** arguments) {
  gpu::Device device("named-passes");
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  gpu::Commands commands(device, count > 1 ? arguments[1] : "commands");
  gpu::Buffer last = gpu::createBuffer(device, "start", 16, kUsage);
  commands.begin();
  for (const char* name : std::span(arguments, count).subspan(1)) {
    const gpu::Label label(commands, name);
    const gpu::Buffer next = gpu::createBuffer(device, name, 16, kUsage);
    const VkBufferCopy region{.size = 16};
    vkCmdCopyBuffer(commands.handle(), last.handle, next.handle, 1, &region);
    if (std::string_view(name) != "racy") commands.barrier(gpu::kTransferWrite, gpu::kTransferRead);
    last = next;
  }
  commands.end();
  commands.submit();
  commands.wait();
}
