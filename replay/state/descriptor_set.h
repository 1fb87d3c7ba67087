// What each slot of a descriptor set holds, as updates leave it.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "replay/state/objects.h"

namespace vkscope::state {

// Far above any device's limit, and low enough that a damaged trace cannot exhaust memory with one write.
inline constexpr uint64_t kMaxArrayElements = uint64_t{1} << 24;

struct Descriptor {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;  // That value marks a slot that was never written.
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  Id target = 0;  // An image view, a buffer, a buffer view or an acceleration structure.
  Id sampler = 0;
  uint64_t offset = 0;
  uint64_t size = 0;

  bool isWritten() const { return type != VK_DESCRIPTOR_TYPE_MAX_ENUM; }
};

inline bool isDynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

class DescriptorSet {
 public:
  struct Binding {
    uint32_t number = 0;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
    uint32_t count = 0;  // Of an inline uniform block, its bytes.
    std::vector<Id> immutableSamplers;
    // Each only as long as the highest element written, since a bindless array is mostly empty.
    std::vector<Descriptor> slots;
    Bytes inlineBytes;
  };

  DescriptorSet() = default;
  explicit DescriptorSet(const VkDescriptorSetLayoutCreateInfo& layout, uint32_t variableCount = 0);

  // By rising number.
  const std::vector<Binding>& bindings() const { return bindings_; }

  // Both run on into the following bindings, as the specification has it.
  void write(const VkWriteDescriptorSet& write);
  void copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy);

  // The writes that give a new set these contents, but for slots that name an object for which `exists` is false.
  void restore(Id set, const std::function<bool(Id)>& exists,
               const std::function<void(const VkWriteDescriptorSet&)>& emit) const;

 private:
  struct Place {
    size_t binding;
    uint64_t element;
  };

  Place placeOf(uint32_t number, uint32_t element) const;
  // Moves on to the binding that holds the element; false when there is none.
  bool settle(Place& place) const;
  void set(Place place, Descriptor descriptor);
  void setByte(Place place, uint8_t byte);

  std::vector<Binding> bindings_;
};

// Every allocated set.
class DescriptorSets {
 public:
  // Follows vkUpdateDescriptorSets, and ignores other records.
  void apply(const Objects& objects, const api::Record& record);
  // Null until something is written to it.
  const DescriptorSet* find(Id set) const;
  void erase(Id set) { sets_.erase(set); }

 private:
  DescriptorSet& obtain(const Objects& objects, Id set);

  std::unordered_map<Id, DescriptorSet> sets_;
};

}  // namespace vkscope::state
