#include "replay/trace/writer.h"

#include <zstd.h>

#include "replay/base/error.h"

namespace vkscope::trace {
namespace {

constexpr size_t kEventChunkBytes = size_t{4} << 20;
// The program waits while we compress, so large contents get the fastest level.
constexpr size_t kLargeBytes = size_t{16} << 20;

}  // namespace

Writer::Writer(File file) : file_(std::move(file)), compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!compressor_) throw std::bad_alloc();
  const FileHeader header;
  file_.write(bytesOf(&header));
  size_ = sizeof header;
  const Bytes names = api::Names().encode();
  index_.push_back(writeChunk(ChunkKind::Names, names, hashOf(names)));
}

void Writer::append(const api::Record& record) {
  api::Translator keepIds;
  events_.append(record, keepIds);
  if (events_.bytes().size() >= kEventChunkBytes) flush();
}

Hash Writer::store(ByteSpan bytes) {
  const Hash hash = hashOf(bytes);
  if (stored_.insert(hash).second) index_.push_back(writeChunk(ChunkKind::Content, bytes, hash));
  return hash;
}

void Writer::flush() {
  if (events_.bytes().empty()) return;
  index_.push_back(writeChunk(ChunkKind::Events, events_.bytes(), hashOf(events_.bytes())));
  events_.clear();
}

void Writer::finish() {
  flush();
  if (size_ == finishedAt_) return;
  const ByteSpan index = bytesOf(index_.data(), index_.size());
  const uint64_t offset = writeChunk(ChunkKind::Index, index, hashOf(index)).offset;
  writeChunk(ChunkKind::End, bytesOf(&offset), hashOf(bytesOf(&offset)));
  finishedAt_ = size_;
}

IndexEntry Writer::writeChunk(ChunkKind kind, ByteSpan data, const Hash& hash) {
  // With no more room than the data takes, compression fails for data that it would not shrink.
  const auto packed = std::make_unique_for_overwrite<uint8_t[]>(data.size());
  const int level = data.size() < kLargeBytes ? 3 : 1;
  const size_t packedSize =
      ZSTD_compressCCtx(compressor_.get(), packed.get(), data.size(), data.data(), data.size(), level);
  const ByteSpan stored =
      ZSTD_isError(packedSize) || packedSize >= data.size() ? data : ByteSpan(packed.get(), packedSize);

  IndexEntry entry{size_, {kind, stored.size(), data.size(), hash, checksumOf(stored), 0}};
  entry.header.headerChecksum = entry.header.ownChecksum();
  file_.write(bytesOf(&entry.header));
  file_.write(stored);
  size_ += sizeof entry.header + stored.size();
  return entry;
}

}  // namespace vkscope::trace
