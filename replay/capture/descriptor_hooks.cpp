// Hooks that follow descriptor updates. Templates become ordinary writes, under the original call's name.

#include "replay/capture/earlier_use.h"
#include "replay/capture/hooks.h"

namespace vkscope::capture {
namespace {

using api::CallId;

// The writes point into this, and into the program's data.
class ExpandedTemplate {
 public:
  ExpandedTemplate(const Device& device, VkDescriptorUpdateTemplate handle, VkDescriptorSet set, const void* data) {
    const auto object = registry().get<Object>(device, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, handle);
    if (!object) return;
    const auto& info = *object->creation.as<api::CreateDescriptorUpdateTemplate>().pCreateInfo;
    bindPoint = info.pipelineBindPoint;
    for (const auto& entry : api::items(info.pDescriptorUpdateEntries, info.descriptorUpdateEntryCount))
      if (entry.descriptorCount) add(entry, set, static_cast<const uint8_t*>(data) + entry.offset);
  }

  std::vector<VkWriteDescriptorSet> writes;
  VkPipelineBindPoint bindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS;

 private:
  void add(const VkDescriptorUpdateTemplateEntry& entry, VkDescriptorSet set, const uint8_t* first) {
    VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               nullptr,
                               set,
                               entry.dstBinding,
                               entry.dstArrayElement,
                               entry.descriptorCount,
                               entry.descriptorType};
    const api::DescriptorClass used = api::classOf(entry.descriptorType);
    if (used == api::DescriptorClass::Image) {
      write.pImageInfo = gather<VkDescriptorImageInfo>(entry, first);
    } else if (used == api::DescriptorClass::Buffer) {
      write.pBufferInfo = gather<VkDescriptorBufferInfo>(entry, first);
    } else if (used == api::DescriptorClass::TexelBuffer) {
      write.pTexelBufferView = gather<VkBufferView>(entry, first);
    } else if (entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
      write.pNext = keep(VkWriteDescriptorSetInlineUniformBlock{
          VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, nullptr, entry.descriptorCount, first});
    } else if (entry.descriptorType == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
      write.pNext = keep(VkWriteDescriptorSetAccelerationStructureKHR{
          VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, entry.descriptorCount,
          gather<VkAccelerationStructureKHR>(entry, first)});
    }
    writes.push_back(write);
  }

  template <class T>
  const T* gather(const VkDescriptorUpdateTemplateEntry& entry, const uint8_t* first) {
    Bytes& packed = storage_.emplace_back();
    for (size_t i = 0; i < entry.descriptorCount; ++i) {
      const ByteSpan one = bytesOf(reinterpret_cast<const T*>(first + (i * entry.stride)));
      packed.insert(packed.end(), one.begin(), one.end());
    }
    return reinterpret_cast<const T*>(packed.data());
  }

  template <class T>
  const void* keep(const T& value) {
    const ByteSpan bytes = bytesOf(&value);
    return storage_.emplace_back(bytes.begin(), bytes.end()).data();
  }

  std::vector<Bytes> storage_;
};

void follow(Device& device, const api::Record& update) {
  const Retained retained(device, update);
  // First, so that a set that is new to the trace is brought in as it was.
  if (Capture* capture = director().capture()) capture->stream().call(retained);
  passOnMarks(retained.copy.record().as<api::UpdateDescriptorSets>(), director().sets);
  director().sets.apply(PinnedObjects(), retained.copy.record());
}

uint64_t onUpdate(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock&) { follow(device, call); });
  return device.next.invoke(call);
}

uint64_t onUpdateWithTemplate(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock&) {
    const auto& given = call.as<api::UpdateDescriptorSetWithTemplate>();
    const ExpandedTemplate expanded(device, given.descriptorUpdateTemplate, given.descriptorSet, given.pData);
    const api::UpdateDescriptorSets update{given.device, uint32_t(expanded.writes.size()), expanded.writes.data()};
    follow(device, api::Record::of(update, call.call));
  });
  return device.next.invoke(call);
}

template <class Arguments>
uint64_t pushWithTemplate(const api::Record& call, const Arguments& given) {
  const ExpandedTemplate expanded(deviceOf(call), given.descriptorUpdateTemplate, VK_NULL_HANDLE, given.pData);
  const api::CmdPushDescriptorSetKHR push{api::handleOf<VkCommandBuffer>(api::firstHandleOf(call)),
                                          expanded.bindPoint,
                                          given.layout,
                                          given.set,
                                          uint32_t(expanded.writes.size()),
                                          expanded.writes.data()};
  return onRewrittenCommand(call, api::Record::of(push, call.call));
}

uint64_t onResetDescriptorPool(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock&) {
    director().guard([&] { logCall(device, call); });
    const auto pool = registry().get<Object>(device, VK_OBJECT_TYPE_DESCRIPTOR_POOL,
                                             call.as<api::ResetDescriptorPool>().descriptorPool);
    while (pool && !pool->children.empty()) release(**pool->children.begin());
  });
  return device.next.invoke(call);
}

}  // namespace

std::vector<NamedHook> descriptorHooks() {
  return {
      {CallId::UpdateDescriptorSets, onUpdate},
      {CallId::UpdateDescriptorSetWithTemplate, onUpdateWithTemplate},
      {CallId::ResetDescriptorPool, onResetDescriptorPool},
      {CallId::CmdPushDescriptorSetWithTemplateKHR,
       [](const api::Record& call) {
         return pushWithTemplate(call, call.as<api::CmdPushDescriptorSetWithTemplateKHR>());
       }},
#ifdef VK_KHR_maintenance6
      {CallId::CmdPushDescriptorSetWithTemplate2KHR,
       [](const api::Record& call) {
         return pushWithTemplate(
             call, *call.as<api::CmdPushDescriptorSetWithTemplate2KHR>().pPushDescriptorSetWithTemplateInfo);
       }},
#endif
  };
}

}  // namespace vkscope::capture
