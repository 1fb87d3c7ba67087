// Safe ways into Vulkan's counted arrays, strings and pNext chains.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstring>
#include <span>
#include <string_view>

namespace vkscope::api {

// Empty for a null pointer, whatever the count.
template <class T>
std::span<T> items(T* first, size_t count) {
  return {first, first ? count : 0};
}

inline std::string_view textOf(const char* string) { return string ? string : ""; }

// A fixed array of characters, which in a damaged trace may lack its terminator.
template <class Array>
std::string_view fixedText(const Array& characters) {
  return {characters, strnlen(characters, sizeof characters)};
}

template <class T>
const T* findChained(const void* chain, VkStructureType type) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link; link = link->pNext)
    if (link->sType == type) return reinterpret_cast<const T*>(link);
  return nullptr;
}

// Which member of a VkWriteDescriptorSet holds a descriptor of a type.
enum class DescriptorClass : uint8_t { Image, Buffer, TexelBuffer, Chained };

inline DescriptorClass classOf(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return DescriptorClass::Image;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return DescriptorClass::Buffer;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return DescriptorClass::TexelBuffer;
    default: return DescriptorClass::Chained;
  }
}

// The rest edit what a RecordCopy points to, which Vulkan's types call const.

template <class T>
T& edit(const T& value) {
  return const_cast<T&>(value);
}

template <class T>
std::span<T> editItems(const T* first, size_t count) {
  return items(const_cast<T*>(first), count);
}

template <class Predicate>
void unlinkIf(const void* structure, Predicate unwanted) {
  for (auto* link = static_cast<VkBaseOutStructure*>(const_cast<void*>(structure)); link->pNext;) {
    if (unwanted(link->pNext->sType)) {
      link->pNext = link->pNext->pNext;
    } else {
      link = link->pNext;
    }
  }
}

}  // namespace vkscope::api
