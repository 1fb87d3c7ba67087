// Six frames, each with an empty render pass for each argument, in the group "Scene". The pass is labelled NAME, and
// its image "NAME image".
#include "gpu/commands.h"

int main(int count, char** arguments) {
  gpu::Device device("empty-passes");
  gpu::Commands commands(device, "commands");
  const std::vector<std::string> names(arguments + 1, arguments + count);
  std::vector<gpu::Image> images;
  images.reserve(names.size());
  for (const std::string& name : names)
    images.push_back(gpu::createImage(device, name + " image", VK_FORMAT_R8G8B8A8_UNORM, {8, 8},
                                      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
  for (int frame = 0; frame < 6; ++frame) {
    commands.begin();
    for (size_t i = 0; i < names.size(); ++i) {
      const gpu::Label scene(commands, "Scene");
      {
        const gpu::RenderPass clear(commands, "Clear", {.colours = {{&images[i], VK_ATTACHMENT_LOAD_OP_CLEAR}}});
      }
      const gpu::RenderPass empty(commands, names[i], {.colours = {{&images[i], VK_ATTACHMENT_LOAD_OP_LOAD}}});
    }
    const VkDebugUtilsLabelEXT end{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                   .pLabelName = "vr-marker,frame_end,type,application"};
    device.extensions().insertLabel(commands.handle(), &end);
    commands.end();
    commands.submit();
    commands.wait();
  }
}
