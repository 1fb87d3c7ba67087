#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

std::string mention(const Model& model, Id id) {
  if (const std::string name = model.debugName(id); !name.empty()) return text("\"{}\"", name);
  if (const VkBufferCreateInfo* buffer = model.buffer(id))
    return text("{} ({})", model.idText(id), humanBytes(buffer->size));
  const VkImageCreateInfo* image = model.image(id);
  if (!image) return model.idText(id);
  constexpr std::string_view kPrefix = "VK_FORMAT_";
  std::string format = api::valueName("VkFormat", image->format);
  if (format.starts_with(kPrefix)) format.erase(0, kPrefix.size());
  const auto [width, height, depth] = image->extent;
  return text("{} ({}x{}{} {})", model.idText(id), width, height, depth > 1 ? text("x{}", depth) : "", format);
}

std::string thePass(const Model& model, NodeIndex pass) { return text("The pass \"{}\"", model.tree().label(pass)); }

}  // namespace vkscope::plugins::insights
