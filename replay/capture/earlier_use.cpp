#include "replay/capture/earlier_use.h"

#include "replay/capture/recording.h"

namespace vkscope::capture {
namespace {

bool isMadeOfResources(VkObjectType type) {
  return type == VK_OBJECT_TYPE_IMAGE_VIEW || type == VK_OBJECT_TYPE_BUFFER_VIEW ||
         type == VK_OBJECT_TYPE_FRAMEBUFFER || type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR;
}

// The descriptors run on into the following bindings, as those of an update do.
void markDescriptors(const Object& object, const state::DescriptorSets& sets, uint32_t firstBinding, uint64_t skipped,
                     uint64_t count) {
  const state::DescriptorSet* set = object.lastFrame ? sets.find(object.id) : nullptr;
  if (!set) return;
  const uint64_t end = skipped + count;
  uint64_t before = 0;
  for (const state::DescriptorSet::Binding& binding : set->bindings()) {
    if (binding.number < firstBinding) continue;
    for (uint64_t slot = std::max(skipped, before) - before; slot < binding.slots.size() && before + slot < end; ++slot)
      if (const ObjectRef target = binding.slots[slot].target ? registry().find(binding.slots[slot].target) : nullptr)
        markUsed(*target, object.lastFrame);
    before += binding.count;
    if (before >= end) return;
  }
}

}  // namespace

void markUsed(Object& object, uint32_t frame) {
  // A command buffer may be recorded afresh within a frame.
  if (object.type == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    for (const ObjectRef& named : static_cast<CommandBuffer&>(object).references.objects)
      if (named.get() != &object) markUsed(*named, frame);
  } else if (object.lastFrame < frame) {
    object.lastFrame = frame;
    if (isMadeOfResources(object.type))
      for (const ObjectRef& part : object.made->references.objects) markUsed(*part, frame);
  }
}

void passOnMarks(const Object& set, const state::DescriptorSets& sets) { markDescriptors(set, sets, 0, 0, UINT64_MAX); }

void passOnMarks(const api::UpdateDescriptorSets& update, const state::DescriptorSets& sets) {
  ObjectRef set;
  const auto replace = [&](const auto& change) {
    if (!set || set->id != api::idOf(change.dstSet)) set = registry().find(api::idOf(change.dstSet));
    if (set) markDescriptors(*set, sets, change.dstBinding, change.dstArrayElement, change.descriptorCount);
  };
  std::ranges::for_each(api::items(update.pDescriptorWrites, update.descriptorWriteCount), replace);
  std::ranges::for_each(api::items(update.pDescriptorCopies, update.descriptorCopyCount), replace);
}

}  // namespace vkscope::capture
