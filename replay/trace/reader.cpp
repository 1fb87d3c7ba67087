#include "replay/trace/reader.h"

#include <zstd.h>

#include <algorithm>
#include <cstring>

namespace vkscope::trace {
namespace {

constexpr uint64_t kMaxChunkBytes = uint64_t{16} << 30;
// zstd cannot do better than four bytes for a block of 128 KiB.
constexpr uint64_t kMaxRatio = 32768;
// Up to this size, checking every chunk on opening takes a few milliseconds. Beyond it, each is checked when read.
constexpr uint64_t kCheckAtOnceBytes = uint64_t{32} << 20;

}  // namespace

Reader::Reader(File file) : file_(std::move(file)), size_(file_.size()) {
  checkHeader();
  std::optional<std::vector<IndexEntry>> index = readIndex();
  whole_ = index.has_value();
  const std::vector<IndexEntry> entries = index ? std::move(*index) : scan();
  if (entries.empty() || entries[0].header.kind != ChunkKind::Names) damaged("it ends before its name table");
  names_ = api::Names(read(entries[0]));
  for (const IndexEntry& entry : entries) {
    if (entry.header.kind == ChunkKind::Events) events_.push_back(entry);
    if (entry.header.kind == ChunkKind::Content) contents_.emplace(entry.header.hash, entry);
    if (size_ <= kCheckAtOnceBytes) readStored(entry);
  }
}

void Reader::damaged(std::string_view what) const {
  fail(ErrorCode::BadTrace, "{} is corrupt: {}. Capture it again, or copy it afresh.", file_.name(), what);
}

void Reader::checkHeader() const {
  if (size_ == 0) fail(ErrorCode::BadTrace, "{} is empty, so it is not a vkscope trace", file_.name());
  FileHeader header{.magic = {}};
  file_.readAt(0, &header, std::min<uint64_t>(size_, sizeof header));
  if (header.magic != FileHeader().magic)
    fail(ErrorCode::BadTrace, "{} is not a vkscope trace; make one with `vkscope capture`", file_.name());
  if (header.version > kFormatVersion)
    fail(ErrorCode::BadTrace, "{} has trace format version {}, newer than this vkscope reads ({}); upgrade vkscope",
         file_.name(), header.version, kFormatVersion);
  if (header.version == 0 || header.reserved != 0) damaged("its header is damaged");
}

std::optional<std::vector<IndexEntry>> Reader::readIndex() const {
  IndexEntry end{size_ - sizeof(ChunkHeader) - sizeof(uint64_t)};
  if (size_ < sizeof(FileHeader) + sizeof(ChunkHeader) + sizeof(uint64_t)) return std::nullopt;
  file_.readAt(end.offset, &end.header, sizeof end.header);
  if (end.header.kind != ChunkKind::End || end.header.headerChecksum != end.header.ownChecksum()) return std::nullopt;

  const Bytes offset = read(end);
  IndexEntry index{};
  if (offset.size() == sizeof index.offset) std::memcpy(&index.offset, offset.data(), offset.size());
  if (index.offset == 0 || index.offset > end.offset) damaged("its index is not where it should be");
  file_.readAt(index.offset, &index.header, sizeof index.header);
  const Bytes bytes = read(index);
  std::vector<IndexEntry> entries(bytes.size() / sizeof(IndexEntry));
  std::copy_n(bytes.data(), entries.size() * sizeof(IndexEntry), reinterpret_cast<uint8_t*>(entries.data()));
  return entries;
}

std::vector<IndexEntry> Reader::scan() const {
  std::vector<IndexEntry> entries;
  for (uint64_t offset = sizeof(FileHeader); offset + sizeof(ChunkHeader) <= size_;) {
    IndexEntry entry{offset};
    file_.readAt(offset, &entry.header, sizeof entry.header);
    if (entry.header.headerChecksum != entry.header.ownChecksum())
      damaged(text("the chunk at byte {} fails its checksum", offset));
    offset += sizeof entry.header;
    if (entry.header.storedSize > size_ - offset) break;
    offset += entry.header.storedSize;
    entries.push_back(entry);
  }
  return entries;
}

Bytes Reader::readStored(const IndexEntry& entry) const {
  const uint64_t storedSize = entry.header.storedSize;
  if (entry.offset > size_ || storedSize > size_ || entry.offset + sizeof(ChunkHeader) + storedSize > size_)
    damaged(text("the chunk at byte {} runs past the end", entry.offset));
  ChunkHeader header{};
  Bytes stored(storedSize);
  file_.readAt(entry.offset, &header, sizeof header);
  file_.readAt(entry.offset + sizeof header, stored.data(), stored.size());
  if (header.ownChecksum() != entry.header.headerChecksum || header.headerChecksum != entry.header.ownChecksum() ||
      checksumOf(stored) != header.storedChecksum)
    damaged(text("the chunk at byte {} fails its checksum", entry.offset));
  return stored;
}

Bytes Reader::read(const IndexEntry& entry) const {
  Bytes stored = readStored(entry);
  const uint64_t size = entry.header.size;
  if (size == stored.size()) return stored;
  if (size > kMaxChunkBytes || size / kMaxRatio > stored.size())
    damaged(text("the chunk at byte {} claims to hold {} bytes", entry.offset, size));
  Bytes data(size);
  if (ZSTD_decompress(data.data(), data.size(), stored.data(), stored.size()) != size)
    damaged(text("the chunk at byte {} does not decompress", entry.offset));
  return data;
}

std::vector<api::Record> Reader::decode(const IndexEntry& entry, std::vector<Bytes>& storage) const {
  Bytes& bytes = storage.emplace_back(read(entry));
  try {
    return api::decode(bytes, names_);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::BadTrace) damaged(error.what());
    fail(error.code(), "cannot open {}: {}", file_.name(), error.what());
  }
}

std::vector<api::Record> Reader::events(std::vector<Bytes>& storage) const {
  std::vector<api::Record> records;
  for (const IndexEntry& entry : events_) {
    const std::vector<api::Record> more = decode(entry, storage);
    records.insert(records.end(), more.begin(), more.end());
  }
  return records;
}

std::vector<api::Record> Reader::recording(const Hash& content, std::vector<Bytes>& storage) const {
  return decode(findContent(content), storage);
}

const IndexEntry& Reader::findContent(const Hash& hash) const {
  const auto found = contents_.find(hash);
  if (found == contents_.end()) damaged("it lacks a content that it names");
  return found->second;
}

Bytes Reader::content(const Hash& hash) const { return read(findContent(hash)); }

std::vector<Hash> Reader::contents() const {
  std::vector<Hash> hashes;
  hashes.reserve(contents_.size());
  for (const auto& [hash, entry] : contents_) hashes.push_back(hash);
  return hashes;
}

}  // namespace vkscope::trace
