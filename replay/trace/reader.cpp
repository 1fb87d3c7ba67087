#include "replay/trace/reader.h"

#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "replay/base/units.h"
#include "replay/trace/limits.h"

namespace vkscope::trace {
namespace {

// zstd cannot do better than four bytes for a block of 128 KiB.
constexpr uint64_t kMaxRatio = 32768;
// Up to this size, checking every chunk on opening takes a few milliseconds. Beyond it, each is checked when read.
constexpr uint64_t kCheckAtOnceBytes = uint64_t{32} << 20;

void checkChunkSize(const File& file, const IndexEntry& entry, std::string_view kind, uint64_t most) {
  if (entry.header.size > most)
    refuseOverLimit(file, text("the {} at byte {} holds {}", kind, entry.offset, humanBytes(entry.header.size)),
                    humanBytes(most));
}

// The system may grant more than it has, and then kill whoever uses it.
Bytes roomForChunk(const File& file, const IndexEntry& entry, uint64_t size) {
  static const uint64_t kMemory = uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE));
  try {
    if (size > kMemory) throw std::bad_alloc();
    return Bytes(size);
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::Unsupported, "cannot read {}: there is not enough memory for the {} of the chunk at byte {}",
         file.name(), humanBytes(size), entry.offset);
  }
}

}  // namespace

Reader::Reader(File file) : file_(std::move(file)), size_(file_.size()) {
  checkHeader();
  std::optional<std::vector<IndexEntry>> index = readIndex();
  whole_ = index.has_value();
  const std::vector<IndexEntry> entries = index ? std::move(*index) : scan();
  if (entries.empty() || entries[0].header.kind != ChunkKind::Names) damaged("it ends before its name table");
  checkChunkSize(file_, entries[0], "name table", kMaxNamesBytes);
  names_ = api::Names(read(entries[0]));
  // Else an index could have one chunk read any number of times.
  uint64_t end = sizeof(FileHeader);
  for (const IndexEntry& entry : entries) {
    if (entry.offset < end || entry.offset > size_ || entry.header.storedSize > size_)
      damaged("its index lists chunks that overlap, or lie outside it");
    end = entry.offset + sizeof(ChunkHeader) + entry.header.storedSize;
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

  IndexEntry index{};
  const Bytes offset = end.header.size == sizeof index.offset ? read(end) : Bytes();
  if (!offset.empty()) std::memcpy(&index.offset, offset.data(), offset.size());
  if (index.offset == 0 || index.offset > end.offset) damaged("its index is not where it should be");
  file_.readAt(index.offset, &index.header, sizeof index.header);
  if (index.header.size / sizeof(IndexEntry) > size_ / sizeof(ChunkHeader))
    damaged("its index lists more chunks than the file has room for");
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
  Bytes stored = roomForChunk(file_, entry, storedSize);
  file_.readAt(entry.offset, &header, sizeof header);
  file_.readAt(entry.offset + sizeof header, stored.data(), stored.size());
  if (header.ownChecksum() != entry.header.headerChecksum || header.headerChecksum != entry.header.ownChecksum() ||
      checksumOf(stored) != header.storedChecksum)
    damaged(text("the chunk at byte {} fails its checksum", entry.offset));
  return stored;
}

Bytes Reader::read(const IndexEntry& entry) const {
  checkChunkSize(file_, entry, "chunk", kMaxChunkBytes);
  Bytes stored = readStored(entry);
  const uint64_t size = entry.header.size;
  if (size == stored.size()) return stored;
  const uint64_t framed = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if (size / kMaxRatio > stored.size() || (framed != size && framed != ZSTD_CONTENTSIZE_UNKNOWN))
    damaged(text("the chunk at byte {} claims to hold {} bytes", entry.offset, size));
  Bytes data = roomForChunk(file_, entry, size);
  if (ZSTD_decompress(data.data(), data.size(), stored.data(), stored.size()) != size)
    damaged(text("the chunk at byte {} does not decompress", entry.offset));
  return data;
}

std::vector<api::Record> Reader::decode(const IndexEntry& entry, std::vector<Bytes>& storage) const {
  checkChunkSize(file_, entry, "chunk of records", kMaxRecordChunkBytes);
  Bytes& bytes = storage.emplace_back(read(entry));
  try {
    return api::decode(bytes, names_);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::BadTrace) damaged(error.what());
    fail(error.code(), "cannot open {}: {}", file_.name(), error.what());
  }
}

std::vector<api::Record> Reader::events(std::vector<Bytes>& storage) const {
  uint64_t total = 0;
  for (const IndexEntry& entry : events_) total += std::min(entry.header.size, kMaxRecordChunkBytes);
  if (total > kMaxEventBytes)
    refuseOverLimit(file_, text("its events take {}", humanBytes(total)), humanBytes(kMaxEventBytes));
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
