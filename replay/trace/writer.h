// Writes a trace. It only ever appends, so a file is readable up to its last flush whatever happens to the process.
#pragma once

#include <memory>
#include <unordered_set>

#include "replay/api/record.h"
#include "replay/base/file.h"
#include "replay/trace/format.h"

struct ZSTD_CCtx_s;

namespace vkscope::trace {

// Not thread-safe.
class Writer {
 public:
  explicit Writer(File file);

  // The record's handles are ids.
  void append(const api::Record& record);
  // Stores the bytes unless they are there already.
  Hash store(ByteSpan bytes);
  void flush();
  // Marks the trace as whole. More may be appended afterwards, and finished in its turn.
  void finish();

 private:
  IndexEntry writeChunk(ChunkKind kind, ByteSpan data, const Hash& hash);

  File file_;
  uint64_t size_ = 0;
  uint64_t finishedAt_ = 0;
  api::RecordLog events_;
  std::vector<IndexEntry> index_;
  std::unordered_set<Hash, HashKey> stored_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
};

}  // namespace vkscope::trace
