#include "tests/fuzz/chunks.h"

#include <cstring>
#include <map>

namespace vkscope::fuzz {
namespace {

void seal(trace::ChunkHeader& header, ByteSpan stored) {
  header.storedChecksum = trace::checksumOf(stored);
  header.headerChecksum = header.ownChecksum();
}

}  // namespace

ChunkFile::ChunkFile() {
  const trace::FileHeader header;
  extend(bytes_, bytesOf(&header));
}

void ChunkFile::add(trace::ChunkKind kind, ByteSpan stored, uint64_t size, const trace::Hash& hash) {
  trace::IndexEntry entry{bytes_.size(), {kind, stored.size(), size, hash}};
  seal(entry.header, stored);
  extend(bytes_, bytesOf(&entry.header));
  extend(bytes_, stored);
  index_.push_back(entry);
}

void ChunkFile::finish() {
  const uint64_t offset = bytes_.size();
  const std::vector<trace::IndexEntry> index = index_;
  add(trace::ChunkKind::Index, bytesOf(index.data(), index.size()));
  add(trace::ChunkKind::End, bytesOf(&offset));
}

Bytes resealed(ByteSpan file) {
  Bytes bytes(file.begin(), file.end());
  std::map<uint64_t, trace::ChunkHeader> sealed;
  trace::ChunkHeader header{};
  for (uint64_t offset = sizeof(trace::FileHeader); offset + sizeof header <= bytes.size();) {
    std::memcpy(&header, &bytes[offset], sizeof header);
    const std::span<uint8_t> rest = std::span(bytes).subspan(offset + sizeof header);
    const std::span<uint8_t> stored = rest.first(std::min<uint64_t>(header.storedSize, rest.size()));
    trace::IndexEntry entry{};
    for (size_t at = 0; header.kind == trace::ChunkKind::Index && at + sizeof entry <= stored.size();
         at += sizeof entry) {
      std::memcpy(&entry, &stored[at], sizeof entry);
      if (const auto found = sealed.find(entry.offset); found != sealed.end()) entry.header = found->second;
      std::memcpy(&stored[at], &entry, sizeof entry);
    }
    seal(header, stored);
    std::memcpy(&bytes[offset], &header, sizeof header);
    sealed[offset] = header;
    offset += sizeof header + stored.size();
  }
  return bytes;
}

}  // namespace vkscope::fuzz
