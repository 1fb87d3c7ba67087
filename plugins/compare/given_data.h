// Follows the data that the program itself gave its buffers and images, through copies, until the device writes over
// it.
#pragma once

#include <unordered_map>

#include "replay/model/command_state.h"
#include "replay/model/last_writers.h"

namespace vkscope::plugins::compare {

// Bytes of a buffer, or one subresource of an image.
struct Piece {
  state::Range range{};            // From the start of what was asked for.
  trace::Hash content{};           // Of the trace,
  const uint8_t* bytes = nullptr;  // or else in a command.
  uint64_t start = 0;              // In either.
  bool carried = false;            // It was there when the capture began, so earlier work may have made it.
};

// Reads pieces, and keeps the contents that it has read lately.
class PieceReader {
 public:
  explicit PieceReader(const model::Model& model) : model_(model) {}
  // Valid until the next call.
  ByteSpan read(const Piece& piece);

 private:
  const model::Model& model_;
  std::unordered_map<trace::Hash, Bytes, trace::HashKey> kept_;
  uint64_t keptBytes_ = 0;
};

class GivenData {
 public:
  explicit GivenData(const model::Model& model) : model_(model), reader_(model) {}

  // A step's record, or a command after its writes have been forgotten. Others are ignored.
  void apply(const api::Record& record);
  void forget(api::Id resource, state::Range range) { sourcesOf_[resource].replace(range, {model::Writer{}}); }

  // In order. An image's range is of subresources.
  std::vector<Piece> piecesOf(api::Id resource, state::Range range) const;
  // A byte that the program did not give is not `pushed`.
  model::PushConstants bytesOf(api::Id buffer, state::Range range);

 private:
  // Its range is the resource's own.
  void give(api::Id resource, const Piece& piece);
  template <class Copy>
  void copy(const Copy& command);

  const model::Model& model_;
  PieceReader reader_;
  std::vector<Piece> sources_;
  std::unordered_map<api::Id, model::LastWriters> sourcesOf_;  // A writer's `unit` is a place in `sources_`.
};

// Of four bytes that have no type: a float if they look like one.
bool looksLikeFloat(uint32_t word);
std::string spellWord(uint32_t word);
// Bytes past the end count as zero.
uint64_t numberAt(ByteSpan bytes, size_t offset, size_t size);

}  // namespace vkscope::plugins::compare
