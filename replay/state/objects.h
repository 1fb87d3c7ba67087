// A Vulkan object as its creation record describes it. The layer and the model each keep their own table of these.
#pragma once

#include "replay/api/record.h"

namespace vkscope::state {

using api::Id;

struct Object {
  Id id = 0;
  VkObjectType type = VK_OBJECT_TYPE_UNKNOWN;
  uint32_t index = 0;  // Among the objects that one call created.
  api::Record creation;
};

// The accessors give null for an id that is unknown or of another type, as a damaged trace or a stale descriptor has.
class Objects {
 public:
  virtual ~Objects() = default;
  virtual const Object* find(Id id) const = 0;

  // The arguments of the call that created the object, if it was this call.
  template <class Call, class Handle>
  const Call* creationOf(Handle handle) const {
    const Object* object = find(api::idOf(handle));
    return object ? object->creation.template get<Call>() : nullptr;
  }

  template <class Call, class Handle>
  auto infoOf(Handle handle) const {
    const Call* call = creationOf<Call>(handle);
    return call ? call->pCreateInfo : nullptr;
  }

  const VkBufferCreateInfo* buffer(Id id) const { return infoOf<api::CreateBuffer>(id); }
  const VkImageCreateInfo* image(Id id) const { return infoOf<api::CreateImage>(id); }
  const VkImageViewCreateInfo* imageView(Id id) const { return infoOf<api::CreateImageView>(id); }

  // Of an allocated descriptor set.
  struct SetLayout {
    const VkDescriptorSetLayoutCreateInfo* info = nullptr;
    Id id = 0;
    uint32_t variableCount = 0;
  };
  SetLayout layoutOfSet(Id set) const;
  // The layout of one of a pipeline layout's sets.
  const VkDescriptorSetLayoutCreateInfo* setLayout(VkPipelineLayout layout, uint32_t set) const;
  uint32_t familyOfQueue(Id queue) const;
};

}  // namespace vkscope::state
