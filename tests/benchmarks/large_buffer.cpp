// Fills a buffer of 1 GiB and one of 1 MiB. Each 256 KiB of either holds its own number, from 0.
#include <iostream>

#include "gpu/commands.h"

int main() try {
  constexpr VkDeviceSize kPiece = 256 << 10;
  gpu::Device device("vkscope-large-buffer");
  gpu::Commands commands(device, "Commands");
  commands.begin();
  for (const auto& [name, size] : {std::pair("Large", VkDeviceSize{1} << 30), {"Small", VkDeviceSize{1} << 20}}) {
    const gpu::Buffer buffer = gpu::createBuffer(device, name, size, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    for (VkDeviceSize offset = 0; offset < size; offset += kPiece)
      vkCmdFillBuffer(commands.handle(), buffer.handle, offset, kPiece, static_cast<uint32_t>(offset / kPiece));
  }
  commands.end();
  commands.submit();
  commands.wait();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-large-buffer: " << error.what() << "\n";
  return 2;
}
