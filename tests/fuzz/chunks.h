// Writes a trace's chunks with right checksums around data that may be wrong, which the real writer cannot do.
#pragma once

#include "replay/trace/format.h"

namespace vkscope::fuzz {

inline void extend(Bytes& bytes, ByteSpan more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

class ChunkFile {
 public:
  ChunkFile();

  // `size` is what the chunk claims to hold.
  void add(trace::ChunkKind kind, ByteSpan stored, uint64_t size, const trace::Hash& hash = {});
  void add(trace::ChunkKind kind, ByteSpan data) { add(kind, data, data.size()); }
  // With an index and an end. Without them it is a trace that was cut short.
  void finish();
  const Bytes& bytes() const { return bytes_; }

 private:
  Bytes bytes_;
  std::vector<trace::IndexEntry> index_;
};

// Puts right the checksums of every chunk, and their copies in an index that is not compressed.
Bytes resealed(ByteSpan file);

}  // namespace vkscope::fuzz
