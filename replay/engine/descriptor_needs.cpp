#include "replay/engine/descriptor_needs.h"

#include <algorithm>

#include "replay/api/formats.h"
#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

using api::idOf;
using api::items;

// What a type of descriptor is called in the names of limits and features.
struct DescriptorKind {
  const char* counted = "";  // The limits that it counts against.
  const char* name = "";
  VkFormatFeatureFlags feature = 0;
};

DescriptorKind kindOf(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return {"Samplers", "SampledImage"};
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      return {"Samplers SampledImages", "SampledImage", VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT};
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
      return {"SampledImages", "SampledImage", VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT};
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
      return {"StorageImages", "StorageImage", VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
      return {"SampledImages", "UniformTexelBuffer", VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT};
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      return {"StorageImages", "StorageTexelBuffer", VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT};
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER: return {"UniformBuffers", "UniformBuffer"};
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return {"StorageBuffers", "StorageBuffer"};
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC: return {"UniformBuffers UniformBuffersDynamic", "UniformBuffer"};
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return {"StorageBuffers StorageBuffersDynamic", "StorageBuffer"};
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return {"InputAttachments"};
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return {"", "InlineUniformBlock"};
    default: return {};
  }
}

void addBuffer(Needs& needs, const state::Objects& objects, const DescriptorKind& kind,
               const VkDescriptorBufferInfo& info) {
  const VkBufferCreateInfo* buffer = objects.buffer(idOf(info.buffer));
  if (!buffer) return needs.anyOf({"nullDescriptor"});
  needs.alignment(text("min{}OffsetAlignment", kind.name), info.offset);
  needs.limit(text("max{}Range", kind.name),
              static_cast<double>(info.range == VK_WHOLE_SIZE ? buffer->size - info.offset : info.range));
}

void addImage(Needs& needs, const state::Objects& objects, const DescriptorKind& kind, VkImageView handle) {
  const VkImageViewCreateInfo* view = objects.imageView(idOf(handle));
  const VkImageCreateInfo* image = view ? objects.image(idOf(view->image)) : nullptr;
  if (!image) return needs.anyOf({"nullDescriptor"});
  needs.format({view->format, kind.feature, image->tiling == VK_IMAGE_TILING_LINEAR});
  if (image->imageType == VK_IMAGE_TYPE_3D && view->viewType == VK_IMAGE_VIEW_TYPE_2D) needs.anyOf({"image2DViewOf3D"});
}

void addTexels(Needs& needs, const state::Objects& objects, const DescriptorKind& kind, VkBufferView handle) {
  const auto* view = objects.infoOf<api::CreateBufferView>(handle);
  const VkBufferCreateInfo* buffer = view ? objects.buffer(idOf(view->buffer)) : nullptr;
  if (!buffer) return needs.anyOf({"nullDescriptor"});
  needs.format({view->format, kind.feature});
  needs.alignment("minTexelBufferOffsetAlignment", view->offset);
  const uint64_t bytes = view->range == VK_WHOLE_SIZE ? buffer->size - view->offset : view->range;
  if (const api::Format* format = api::findFormat(view->format))
    needs.limit("maxTexelBufferElements", static_cast<double>(bytes) / format->blockBytes);
}

}  // namespace

void addWriteNeeds(Needs& needs, const state::Objects& objects, const VkWriteDescriptorSet& write) {
  const DescriptorKind kind = kindOf(write.descriptorType);
  for (const VkDescriptorBufferInfo& info : items(write.pBufferInfo, write.descriptorCount))
    addBuffer(needs, objects, kind, info);
  for (VkBufferView view : items(write.pTexelBufferView, write.descriptorCount)) addTexels(needs, objects, kind, view);
  for (const VkDescriptorImageInfo& info : items(write.pImageInfo, kind.feature ? write.descriptorCount : 0))
    addImage(needs, objects, kind, info.imageView);
}

void addSetLayoutNeeds(Needs& needs, const VkDescriptorSetLayoutCreateInfo& layout) {
  const auto* extra = api::findChained<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      layout.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  const auto flags = items(extra ? extra->pBindingFlags : nullptr, extra ? extra->bindingCount : 0);
  const auto bindings = items(layout.pBindings, layout.bindingCount);
  double total = 0;
  for (size_t i = 0; i < bindings.size(); ++i) {
    total += bindings[i].descriptorCount;
    if (bindings[i].descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
      needs.limit("maxInlineUniformBlockSize", bindings[i].descriptorCount);
    if (i < flags.size() && (flags[i] & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT))
      needs.anyOf({text("descriptorBinding{}UpdateAfterBind", kindOf(bindings[i].descriptorType).name)});
  }
  if (layout.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR) needs.limit("maxPushDescriptors", total);
}

void addLayoutNeeds(Needs& needs, const state::Objects& objects, std::span<const VkDescriptorSetLayout> sets,
                    std::span<const VkPushConstantRange> constants) {
  for (const VkPushConstantRange& range : constants)
    needs.limit("maxPushConstantsSize", double(range.offset) + range.size);

  // By limit and stage; no stage stands for the whole layout.
  using Counts = std::map<std::pair<std::string, VkShaderStageFlags>, double>;
  const auto count = [](Counts& into, const std::string& limit, const VkDescriptorSetLayoutBinding& binding) {
    into[{"maxDescriptorSet" + limit, 0}] += binding.descriptorCount;
    for (VkShaderStageFlags stage = 1; stage <= VK_SHADER_STAGE_CALLABLE_BIT_KHR; stage <<= 1)
      if (binding.stageFlags & stage) into[{"maxPerStageDescriptor" + limit, stage}] += binding.descriptorCount;
  };
  // The limits for updates after binding count the other sets too.
  Counts counts;
  Counts ofAllSets;
  bool anyLate = false;
  for (VkDescriptorSetLayout set : sets) {
    const auto* layout = objects.infoOf<api::CreateDescriptorSetLayout>(set);
    if (!layout) continue;
    const bool late = layout->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
    anyLate |= late;
    for (const VkDescriptorSetLayoutBinding& binding : items(layout->pBindings, layout->bindingCount)) {
      for (const std::string& kind : namesIn(kindOf(binding.descriptorType).counted)) {
        count(ofAllSets, "UpdateAfterBind" + kind, binding);
        if (!late) count(counts, kind, binding);
      }
    }
  }
  if (anyLate) counts.merge(ofAllSets);
  for (const auto& [limit, total] : counts) needs.limit(limit.first, total);
}

void addOffsetNeeds(Needs& needs, const state::Objects& objects, std::span<const VkDescriptorSet> sets,
                    std::span<const uint32_t> dynamicOffsets) {
  for (VkDescriptorSet set : sets) {
    const auto* layout = dynamicOffsets.empty() ? nullptr : objects.layoutOfSet(idOf(set)).info;
    if (!layout) continue;
    std::map<uint32_t, VkDescriptorSetLayoutBinding> inOrder;
    for (const VkDescriptorSetLayoutBinding& binding : items(layout->pBindings, layout->bindingCount))
      if (binding.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
          binding.descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
        inOrder[binding.binding] = binding;
    for (const auto& [number, binding] : inOrder) {
      const size_t count = std::min<size_t>(binding.descriptorCount, dynamicOffsets.size());
      for (const uint32_t offset : dynamicOffsets.first(count))
        needs.alignment(text("min{}OffsetAlignment", kindOf(binding.descriptorType).name), offset);
      dynamicOffsets = dynamicOffsets.subspan(count);
    }
  }
}

}  // namespace vkscope::engine
