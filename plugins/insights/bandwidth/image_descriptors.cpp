#include "plugins/insights/bandwidth/image_descriptors.h"

#include "replay/api/structures.h"

namespace vkscope::plugins::insights {

using api::idOf;
using api::items;

ImageDescriptors::ImageDescriptors(const Analysis& analysis) : model_(analysis.model()) {
  for (const model::Step& step : model_.steps())
    if (const auto* update = step.isBatch() ? nullptr : step.record.get<api::UpdateDescriptorSets>())
      for (const VkWriteDescriptorSet& write : items(update->pDescriptorWrites, update->descriptorWriteCount))
        follow(write, idOf(write.dstSet), model_.layoutOfSet(idOf(write.dstSet)).info);

  // Pushes through one pipeline layout count as one set.
  const auto push = [&](const auto& arguments) {
    for (const VkWriteDescriptorSet& write : items(arguments.pDescriptorWrites, arguments.descriptorWriteCount))
      follow(write, idOf(arguments.layout), model_.setLayout(arguments.layout, arguments.set));
  };
  for (NodeIndex node = kRoot; node < model_.tree().size(); ++node) {
    if (model_.tree()[node].kind != model::NodeKind::Call) continue;
    const api::Record& command = model_.tree()[node].call;
    if (const auto* first = command.get<api::CmdPushDescriptorSetKHR>()) push(*first);
#ifdef VK_KHR_maintenance6
    if (const auto* second = command.get<api::CmdPushDescriptorSet2KHR>()) push(*second->pPushDescriptorSetInfo);
#endif
  }
}

void ImageDescriptors::follow(const VkWriteDescriptorSet& write, uint64_t set,
                              const VkDescriptorSetLayoutCreateInfo* layout) {
  if (!layout || api::classOf(write.descriptorType) != api::DescriptorClass::Image) return;
  std::span<const VkSampler> immutable;
  for (const auto& binding : items(layout->pBindings, layout->bindingCount)) {
    const auto samplers = items(binding.pImmutableSamplers, binding.descriptorCount);
    if (binding.binding == write.dstBinding) immutable = samplers;
    if (binding.descriptorType != VK_DESCRIPTOR_TYPE_SAMPLER) continue;
    for (VkSampler sampler : samplers) samplersOfSet_[set].insert(idOf(sampler));
  }

  size_t element = write.dstArrayElement;
  for (const VkDescriptorImageInfo& descriptor : items(write.pImageInfo, write.descriptorCount)) {
    const Id sampler = idOf(element < immutable.size() ? immutable[element] : descriptor.sampler);
    ++element;
    if (write.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER) {
      samplersOfSet_[set].insert(sampler);
    } else if (const VkImageViewCreateInfo* view = model_.imageView(idOf(descriptor.imageView))) {
      const Id image = idOf(view->image);
      if (write.descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) storage_.insert(image);
      if (write.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) combined_[image].insert(sampler);
      if (write.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) setsOfImage_[image].insert(set);
    }
  }
}

std::vector<const VkSamplerCreateInfo*> ImageDescriptors::samplersOf(Id image) const {
  std::set<Id> ids;
  if (const auto found = combined_.find(image); found != combined_.end()) ids = found->second;
  if (const auto sets = setsOfImage_.find(image); sets != setsOfImage_.end())
    for (const uint64_t set : sets->second)
      if (const auto found = samplersOfSet_.find(set); found != samplersOfSet_.end())
        ids.insert(found->second.begin(), found->second.end());
  std::vector<const VkSamplerCreateInfo*> samplers;
  for (const Id id : ids)
    if (const VkSamplerCreateInfo* info = model_.infoOf<api::CreateSampler>(id)) samplers.push_back(info);
  return samplers;
}

}  // namespace vkscope::plugins::insights
