#include "plugins/inspector/bound/wording.h"

#include <algorithm>

#include "plugins/sdk/terms.h"
#include "replay/api/aspects.h"
#include "replay/base/text.h"
#include "replay/state/images.h"

namespace vkscope::plugins::inspector::bound {

std::string plainName(std::string_view typeName, int64_t value, std::string_view prefix) {
  std::string name = api::valueName(typeName, value);
  if (name.starts_with(prefix)) name.erase(0, prefix.size());
  if (name.ends_with("_KHR") || name.ends_with("_EXT")) name.resize(name.rfind('_'));
  std::ranges::replace(name, '_', ' ');
  return fold(name);
}

std::string describeRange(const VkImageCreateInfo& image, const VkImageSubresourceRange& range) {
  std::string words;
  const VkImageAspectFlags has = api::aspectsOf(image.format);
  if (const VkImageAspectFlags aspects = range.aspectMask & has; aspects && aspects != has)
    words = api::aspectNames(aspects);
  const auto span = [&](const char* noun, uint32_t first, uint32_t count, uint32_t all) {
    if (all <= 1 || first >= all) return;
    count = std::min(count, all - first);
    append(words, count == 1 ? text("{} {}", noun, first) : text("{}s {}-{}", noun, first, first + count - 1));
  };
  span("mip", range.baseMipLevel, range.levelCount, image.mipLevels);
  span("layer", range.baseArrayLayer, range.layerCount, image.arrayLayers);
  return words;
}

std::string slotOf(uint32_t set, uint32_t binding, std::optional<uint32_t> element) {
  return element ? text("{}.{}[{}]", set, binding, *element) : text("{}.{}", set, binding);
}

void append(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty() && !item.empty()) list += separator;
  list += item;
}

}  // namespace vkscope::plugins::inspector::bound
