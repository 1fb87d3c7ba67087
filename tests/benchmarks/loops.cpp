// Draws of known relative cost: 1, 4 and 16 loops' worth, with cheap ones around each. A label says which is which.
#include <iostream>

#include "gpu/commands.h"
#include "shaders.h"

int main() try {
  constexpr uint32_t kTurnsALoop = 100;
  constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
  gpu::Device device("vkscope-loops");
  gpu::Image target = gpu::createImage(device, "Target", kFormat, {256, 256}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  // Since the draws are added up, none hides another.
  const gpu::Pipeline pipeline = gpu::createGraphicsPipeline(device, "Loop",
                                                             {.vertex = shaders::cover_vert,
                                                              .fragment = shaders::loop_frag,
                                                              .pushBytes = sizeof(uint32_t),
                                                              .colours = {kFormat},
                                                              .additive = true});
  gpu::Commands commands(device, "Commands");
  commands.begin();
  {
    const gpu::RenderPass pass(commands, "Loops", {.colours = {{&target, VK_ATTACHMENT_LOAD_OP_CLEAR}}});
    commands.bind(pipeline);
    for (const uint32_t loops : {0, 4, 0, 16, 0, 1, 0}) {
      const gpu::Label label(commands, std::to_string(loops));
      commands.push(loops * kTurnsALoop);
      vkCmdDraw(commands.handle(), 3, 1, 0, 0);
    }
  }
  commands.end();
  commands.submit();
  commands.wait();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-loops: " << error.what() << "\n";
  return 2;
}
