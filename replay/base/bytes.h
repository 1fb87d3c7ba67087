// Names for owned and borrowed runs of bytes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vkscope {

using Bytes = std::vector<uint8_t>;
using ByteSpan = std::span<const uint8_t>;

template <class T>
ByteSpan bytesOf(const T* items, size_t count = 1) {
  return {reinterpret_cast<const uint8_t*>(items), count * sizeof(T)};
}

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace vkscope
