// Clears a texture of 8192×8192, and a small one, to the same colour.
#include <iostream>

#include "gpu/commands.h"

int main() try {
  gpu::Device device("vkscope-large-texture");
  gpu::Commands commands(device, "Commands");
  commands.begin();
  for (const auto& [name, side] : {std::pair{"Large", 8192U}, std::pair{"Small", 256U}}) {
    gpu::Image image = gpu::createImage(device, name, VK_FORMAT_R8G8B8A8_UNORM, {side, side},
                                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const VkClearColorValue colour{{0.25F, 0.5F, 0.75F, 1}};
    const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    commands.prepare(image, gpu::kTransferWrite);
    vkCmdClearColorImage(commands.handle(), image.handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &colour, 1, &whole);
    commands.prepare(image, gpu::kFragmentSample);
  }
  commands.end();
  commands.submit();
  commands.wait();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-large-texture: " << error.what() << "\n";
  return 2;
}
