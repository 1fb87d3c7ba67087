#include "replay/state/descriptor_set.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/base/error.h"
#include "replay/base/units.h"

namespace vkscope::state {
namespace {

using api::DescriptorClass;
using api::handleOf;
using api::idOf;

template <class T>
T& grownTo(std::vector<T>& items, uint64_t index) {
  if (index >= kMaxArrayElements)
    fail(ErrorCode::Unsupported, "a descriptor array is over the limit of {} elements", grouped(kMaxArrayElements));
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

std::optional<Descriptor> descriptorOf(const VkWriteDescriptorSet& write, uint32_t i) {
  Descriptor descriptor{.type = write.descriptorType};
  const DescriptorClass used = api::classOf(write.descriptorType);
  const auto* structures = api::findChained<VkWriteDescriptorSetAccelerationStructureKHR>(
      write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR);
  if (used == DescriptorClass::Image && write.pImageInfo) {
    const VkDescriptorImageInfo& info = write.pImageInfo[i];
    const bool samplerOnly = write.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER;
    if (samplerOnly || write.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
      descriptor.sampler = idOf(info.sampler);
    if (!samplerOnly) {
      descriptor.target = idOf(info.imageView);
      descriptor.layout = info.imageLayout;
    }
  } else if (used == DescriptorClass::Buffer && write.pBufferInfo) {
    descriptor.target = idOf(write.pBufferInfo[i].buffer);
    descriptor.offset = write.pBufferInfo[i].offset;
    descriptor.size = write.pBufferInfo[i].range;
  } else if (used == DescriptorClass::TexelBuffer && write.pTexelBufferView) {
    descriptor.target = idOf(write.pTexelBufferView[i]);
  } else if (structures &&
             i < api::items(structures->pAccelerationStructures, structures->accelerationStructureCount).size()) {
    descriptor.target = idOf(structures->pAccelerationStructures[i]);
  } else {
    return std::nullopt;
  }
  return descriptor;
}

void emitRun(VkWriteDescriptorSet write, std::span<const Descriptor> run,
             const std::function<void(const VkWriteDescriptorSet&)>& emit) {
  std::vector<VkDescriptorImageInfo> images;
  std::vector<VkDescriptorBufferInfo> buffers;
  std::vector<Id> handles;
  for (const Descriptor& each : run) {
    images.push_back({handleOf<VkSampler>(each.sampler), handleOf<VkImageView>(each.target), each.layout});
    buffers.push_back({handleOf<VkBuffer>(each.target), each.offset, each.size});
    handles.push_back(each.target);
  }
  write.descriptorType = run[0].type;
  write.descriptorCount = run.size();
  const VkWriteDescriptorSetAccelerationStructureKHR structures{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, write.descriptorCount,
      reinterpret_cast<const VkAccelerationStructureKHR*>(handles.data())};
  switch (api::classOf(write.descriptorType)) {
    case DescriptorClass::Image: write.pImageInfo = images.data(); break;
    case DescriptorClass::Buffer: write.pBufferInfo = buffers.data(); break;
    case DescriptorClass::TexelBuffer: write.pTexelBufferView = reinterpret_cast<VkBufferView*>(handles.data()); break;
    case DescriptorClass::Chained: write.pNext = &structures; break;
  }
  emit(write);
}

}  // namespace

DescriptorSet::DescriptorSet(const VkDescriptorSetLayoutCreateInfo& layout, uint32_t variableCount) {
  const auto* flags = api::findChained<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      layout.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  const auto eachFlags = flags ? api::items(flags->pBindingFlags, flags->bindingCount) : std::span<const VkFlags>();
  for (uint32_t i = 0; i < layout.bindingCount; ++i) {
    const VkDescriptorSetLayoutBinding& given = layout.pBindings[i];
    const bool variable = i < eachFlags.size() && (eachFlags[i] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT);
    Binding binding{given.binding, given.descriptorType, variable ? variableCount : given.descriptorCount};
    for (VkSampler sampler : api::items(given.pImmutableSamplers, given.descriptorCount))
      binding.immutableSamplers.push_back(idOf(sampler));
    bindings_.push_back(std::move(binding));
  }
  std::ranges::sort(bindings_, {}, &Binding::number);
}

DescriptorSet::Place DescriptorSet::placeOf(uint32_t number, uint32_t element) const {
  return {static_cast<size_t>(std::ranges::lower_bound(bindings_, number, {}, &Binding::number) - bindings_.begin()),
          element};
}

bool DescriptorSet::settle(Place& place) const {
  for (; place.binding < bindings_.size() && place.element >= bindings_[place.binding].count; ++place.binding)
    place.element -= bindings_[place.binding].count;
  return place.binding < bindings_.size();
}

void DescriptorSet::set(Place place, Descriptor descriptor) {
  Binding& binding = bindings_[place.binding];
  if (place.element < binding.immutableSamplers.size()) descriptor.sampler = binding.immutableSamplers[place.element];
  grownTo(binding.slots, place.element) = descriptor;
}

void DescriptorSet::setByte(Place place, uint8_t byte) {
  grownTo(bindings_[place.binding].inlineBytes, place.element) = byte;
}

void DescriptorSet::write(const VkWriteDescriptorSet& write) {
  const auto* block = api::findChained<VkWriteDescriptorSetInlineUniformBlock>(
      write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
  const bool isInline = write.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK && block;
  Place place = placeOf(write.dstBinding, write.dstArrayElement);
  for (uint32_t i = 0; i < write.descriptorCount && settle(place); ++i, ++place.element) {
    if (isInline && i < block->dataSize) {
      setByte(place, static_cast<const uint8_t*>(block->pData)[i]);
    } else if (const std::optional<Descriptor> descriptor = descriptorOf(write, i)) {
      set(place, *descriptor);
    } else {
      return;
    }
  }
}

void DescriptorSet::copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy) {
  Place from = source.placeOf(copy.srcBinding, copy.srcArrayElement);
  Place to = placeOf(copy.dstBinding, copy.dstArrayElement);
  for (uint32_t i = 0; i < copy.descriptorCount && source.settle(from) && settle(to); ++i) {
    const Binding& binding = source.bindings_[from.binding];
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
      setByte(to, from.element < binding.inlineBytes.size() ? binding.inlineBytes[from.element] : 0);
    } else {
      set(to, from.element < binding.slots.size() ? binding.slots[from.element] : Descriptor{});
    }
    ++from.element;
    ++to.element;
  }
}

void DescriptorSet::restore(Id set, const std::function<bool(Id)>& exists,
                            const std::function<void(const VkWriteDescriptorSet&)>& emit) const {
  for (const Binding& binding : bindings_) {
    VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, handleOf<VkDescriptorSet>(set),
                               binding.number};
    if (!binding.inlineBytes.empty()) {
      const VkWriteDescriptorSetInlineUniformBlock block{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                         nullptr, static_cast<uint32_t>(binding.inlineBytes.size()),
                                                         binding.inlineBytes.data()};
      write.pNext = &block;
      write.descriptorCount = block.dataSize;
      write.descriptorType = binding.type;
      emit(write);
      continue;
    }
    const bool immutable = !binding.immutableSamplers.empty();
    if (immutable && binding.type == VK_DESCRIPTOR_TYPE_SAMPLER) continue;
    const auto usable = [&](const Descriptor& slot) {
      return slot.isWritten() && (!slot.target || exists(slot.target)) &&
             (!slot.sampler || immutable || exists(slot.sampler));
    };
    for (auto first = binding.slots.begin();
         (first = std::find_if(first, binding.slots.end(), usable)) != binding.slots.end();) {
      const auto last = std::find_if(first, binding.slots.end(),
                                     [&](const Descriptor& slot) { return slot.type != first->type || !usable(slot); });
      write.dstArrayElement = first - binding.slots.begin();
      emitRun(write, {first, last}, emit);
      first = last;
    }
  }
}

void DescriptorSets::apply(const Objects& objects, const api::Record& record) {
  const auto* update = record.get<api::UpdateDescriptorSets>();
  if (!update) return;
  for (const auto& write : api::items(update->pDescriptorWrites, update->descriptorWriteCount))
    obtain(objects, idOf(write.dstSet)).write(write);
  for (const auto& copy : api::items(update->pDescriptorCopies, update->descriptorCopyCount))
    obtain(objects, idOf(copy.dstSet)).copy(obtain(objects, idOf(copy.srcSet)), copy);
}

const DescriptorSet* DescriptorSets::find(Id set) const {
  const auto found = sets_.find(set);
  return found == sets_.end() ? nullptr : &found->second;
}

DescriptorSet& DescriptorSets::obtain(const Objects& objects, Id set) {
  const auto [place, isNew] = sets_.try_emplace(set);
  if (isNew)
    if (const Objects::SetLayout layout = objects.layoutOfSet(set); layout.info)
      place->second = DescriptorSet(*layout.info, layout.variableCount);
  return place->second;
}

}  // namespace vkscope::state
