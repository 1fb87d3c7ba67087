// The layout of a .vkscope file, which docs/trace-format.md describes.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include "replay/trace/hash.h"

namespace vkscope::trace {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8, "traces are 64-bit little-endian");

inline constexpr uint32_t kFormatVersion = 1;

struct FileHeader {
  std::array<char, 8> magic = {'\x89', 'V', 'K', 'S', 'C', 'O', 'P', 'E'};
  uint32_t version = kFormatVersion;
  uint32_t reserved = 0;
};

enum class ChunkKind : uint64_t {  // NOLINT(performance-enum-size): its size is part of the format.
  Names = 1,
  Events = 2,
  Content = 3,
  Index = 4,  // An IndexEntry for each earlier chunk of the three kinds above.
  End = 5,    // The offset of the index. A file whose last chunk is another was cut short.
};

struct ChunkHeader {
  ChunkKind kind;
  uint64_t storedSize;  // Equal to `size` when the data is stored as it is; otherwise it is one zstd frame.
  uint64_t size;
  Hash hash;  // Of the data; what a content is known by.
  uint64_t storedChecksum;
  uint64_t headerChecksum;  // Of the members above.

  uint64_t ownChecksum() const { return checksumOf(bytesOf(this).first(offsetof(ChunkHeader, headerChecksum))); }
};

struct IndexEntry {
  uint64_t offset;  // Of the chunk's header.
  ChunkHeader header;
};

static_assert(sizeof(FileHeader) == 16 && sizeof(ChunkHeader) == 56 && sizeof(IndexEntry) == 64);

}  // namespace vkscope::trace
