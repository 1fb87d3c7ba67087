// Reads a trace, which is untrusted input. One whose program died is read up to its last whole chunk.
#pragma once

#include <unordered_map>

#include "replay/api/record.h"
#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/trace/format.h"

namespace vkscope::trace {

// Safe to use from several threads. Every failure names the file.
class Reader {
 public:
  explicit Reader(File file);

  const File& file() const { return file_; }
  // The writer finished it.
  bool isWhole() const { return whole_; }

  // The records point into what is added to `storage`.
  std::vector<api::Record> events(std::vector<Bytes>& storage) const;
  std::vector<api::Record> recording(const Hash& content, std::vector<Bytes>& storage) const;

  Bytes content(const Hash& hash) const;
  uint64_t contentSize(const Hash& hash) const { return findContent(hash).header.size; }
  std::vector<Hash> contents() const;

  [[noreturn]] void damaged(std::string_view what) const;

 private:
  void checkHeader() const;
  std::optional<std::vector<IndexEntry>> readIndex() const;
  std::vector<IndexEntry> scan() const;
  const IndexEntry& findContent(const Hash& hash) const;
  Bytes readStored(const IndexEntry& entry) const;
  Bytes read(const IndexEntry& entry) const;
  std::vector<api::Record> decode(const IndexEntry& entry, std::vector<Bytes>& storage) const;

  File file_;
  uint64_t size_ = 0;
  bool whole_ = false;
  api::Names names_{ByteSpan()};
  std::vector<IndexEntry> events_;
  std::unordered_map<Hash, IndexEntry, HashKey> contents_;
};

}  // namespace vkscope::trace
