#include "plugins/compare/given_data.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "replay/api/structures.h"

namespace vkscope::plugins::compare {

ByteSpan PieceReader::read(const Piece& piece) {
  constexpr uint64_t kMostKept = uint64_t{256} << 20;
  if (piece.bytes) return {piece.bytes + piece.start, piece.range.size};
  if (!kept_.contains(piece.content)) {
    if (keptBytes_ > kMostKept) {
      kept_.clear();
      keptBytes_ = 0;
    }
    keptBytes_ += kept_.emplace(piece.content, model_.reader().content(piece.content)).first->second.size();
  }
  const ByteSpan all = kept_.at(piece.content);
  if (state::endOf({piece.start, piece.range.size}) > all.size())
    model_.reader().damaged("a buffer's contents are shorter than their ranges");
  return all.subspan(piece.start, piece.range.size);
}

void GivenData::give(api::Id resource, const Piece& piece) {
  sourcesOf_[resource].replace(piece.range, {model::Writer{.unit = int32_t(sources_.size())}});
  sources_.push_back(piece);
}

template <class Copy>
void GivenData::copy(const Copy& command) {
  for (const auto& region : api::items(command.pRegions, command.regionCount)) {
    for (Piece piece : piecesOf(api::idOf(command.srcBuffer), {region.srcOffset, region.size})) {
      piece.range.offset += region.dstOffset;
      give(api::idOf(command.dstBuffer), piece);
    }
  }
}

void GivenData::apply(const api::Record& record) {
  if (const auto* bytes = record.get<api::TraceBufferContents>()) {
    uint64_t start = 0;
    for (const state::Range range : api::items(bytes->pRanges, bytes->rangeCount)) {
      give(api::idOf(bytes->buffer), {range, bytes->content, nullptr, start, bytes->cause == api::TRACE_CAUSE_INITIAL});
      start += range.size;
    }
  } else if (const auto* texels = record.get<api::TraceImageContents>()) {
    const size_t index = state::Subresources(*model_.image(api::idOf(texels->image))).indexOf(texels->subresource);
    give(api::idOf(texels->image),
         {.range = {index, 1}, .content = texels->content, .carried = texels->cause == api::TRACE_CAUSE_INITIAL});
  } else if (const auto* update = record.get<api::CmdUpdateBuffer>(); update && update->pData) {
    give(api::idOf(update->dstBuffer),
         {.range = {update->dstOffset, update->dataSize}, .bytes = static_cast<const uint8_t*>(update->pData)});
  } else if (const auto* first = record.get<api::CmdCopyBuffer>()) {
    copy(*first);
  } else if (const auto* second = record.get<api::CmdCopyBuffer2>()) {
    copy(*second->pCopyBufferInfo);
  }
}

std::vector<Piece> GivenData::piecesOf(api::Id resource, state::Range range) const {
  std::vector<Piece> pieces;
  const auto found = sourcesOf_.find(resource);
  if (found == sourcesOf_.end()) return pieces;
  found->second.inspect(range, [&](state::Range part, const model::Writers& writers) {
    if (writers[0].unit < 0) return;
    Piece& piece = pieces.emplace_back(sources_[writers[0].unit]);
    piece.start += part.offset - piece.range.offset;
    piece.range = {part.offset - range.offset, part.size};
  });
  return pieces;
}

model::PushConstants GivenData::bytesOf(api::Id buffer, state::Range range) {
  model::PushConstants block{Bytes(range.size), std::vector<bool>(range.size)};
  for (const Piece& piece : piecesOf(buffer, range)) {
    std::ranges::copy(reader_.read(piece), &block.bytes[piece.range.offset]);
    std::fill_n(block.pushed.begin() + ptrdiff_t(piece.range.offset), piece.range.size, true);
  }
  return block;
}

bool looksLikeFloat(uint32_t word) {
  const float size = std::abs(std::bit_cast<float>(word));
  return size == 0 || (size > 1e-20F && size < 1e20F);
}

std::string spellWord(uint32_t word) {
  if (looksLikeFloat(word)) return text("{}", std::bit_cast<float>(word));
  return word < (1U << 23) ? std::to_string(word) : text("0x{:08x}", word);
}

uint64_t numberAt(ByteSpan bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  if (offset < bytes.size()) std::memcpy(&number, &bytes[offset], std::min(size, bytes.size() - offset));
  return number;
}

}  // namespace vkscope::plugins::compare
