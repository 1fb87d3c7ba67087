#include "plugins/insights/api_usage/layout_compatibility.h"

#include "replay/api/structures.h"
#include "replay/base/text.h"

namespace vkscope::plugins::insights {

bool LayoutCompatibility::areCompatible(api::Id first, api::Id second, uint32_t set) {
  if (first == second) return true;
  const std::vector<size_t>& ofFirst = classesOf(first);
  const std::vector<size_t>& ofSecond = classesOf(second);
  return set < ofFirst.size() && set < ofSecond.size() && ofFirst[set] == ofSecond[set];
}

const std::vector<size_t>& LayoutCompatibility::classesOf(api::Id layout) {
  const auto [place, isNew] = classes_.try_emplace(layout);
  std::vector<size_t>& classes = place->second;
  const VkPipelineLayoutCreateInfo* info = isNew ? objects_.infoOf<api::CreatePipelineLayout>(layout) : nullptr;
  if (!info) return classes;

  std::string definition = text("flags {}", info->flags);
  for (const VkPushConstantRange& range : api::items(info->pPushConstantRanges, info->pushConstantRangeCount))
    definition += text(" {} {} {}", range.stageFlags, range.offset, range.size);
  static const api::Type& kSetType = *api::findType("VkDescriptorSetLayoutCreateInfo");
  api::Translator keepIds;
  for (VkDescriptorSetLayout set : api::items(info->pSetLayouts, info->setLayoutCount)) {
    definition += ':';
    if (const auto* described = objects_.infoOf<api::CreateDescriptorSetLayout>(set)) {
      const Bytes bytes = api::encodeValue(kSetType, described, keepIds);
      definition.append(bytes.begin(), bytes.end());
    }
    classes.push_back(numbers_.try_emplace(definition, numbers_.size()).first->second);
    definition = text("after {}", classes.back());
  }
  return classes;
}

}  // namespace vkscope::plugins::insights
