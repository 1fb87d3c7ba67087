#include "plugins/inspector/buffers/typed_layout.h"

#include <algorithm>

#include "plugins/inspector/buffers/layout_parser.h"
#include "protocol/spelling.h"
#include "replay/base/bytes.h"
#include "replay/base/error.h"

namespace vkscope::plugins::buffers {
namespace {

struct Placed {
  spirv::TypeIndex type = 0;
  uint64_t alignment = 1;
  uint64_t size = 0;  // With the padding that belongs to it.
};

class Packer {
 public:
  Packer(const Declarations& declared, Packing packing) : declared_(declared), packing_(packing) {}

  ValueLayout pack() {
    const size_t last = declared_.structures.size() - 1;
    Placed whole = structure(last, declared_.rowMajor);
    const std::vector<uint64_t>& lengths = declared_.structures[last].members.back().lengths;
    if (!declared_.isBlock && (lengths.empty() || lengths[0] != 0)) whole = array(whole, 0, {});
    return {std::make_shared<const spirv::ValueTypes>(std::move(types_)), whole.type};
  }

 private:
  spirv::TypeIndex add(spirv::ValueType type) {
    types_.push_back(std::move(type));
    return spirv::TypeIndex(types_.size() - 1);
  }

  uint64_t extended(uint64_t alignment) const {
    return packing_ == Packing::Std140 ? alignUp(alignment, 16) : alignment;
  }
  uint64_t padded(uint64_t size, uint64_t alignment) const {
    return packing_ == Packing::Scalar ? size : alignUp(size, alignment);
  }

  Placed numbers(NumbersShape shape, bool rowMajor) {
    rowMajor = rowMajor && shape.columns > 1;
    const uint64_t each = spirv::sizeOf(shape.scalar);
    const uint32_t length = rowMajor ? shape.columns : shape.rows;
    uint64_t alignment = packing_ == Packing::Scalar ? each : each * (length == 3 ? 4 : length);
    if (shape.columns == 1) return {add(spirv::numbersType(shape.scalar, length)), alignment, each * length};
    alignment = extended(alignment);
    const uint64_t stride = alignUp(each * length, alignment);
    return {add(spirv::numbersType(shape.scalar, shape.rows, shape.columns, rowMajor ? stride : each,
                                   rowMajor ? each : stride)),
            alignment, stride * (rowMajor ? shape.rows : shape.columns)};
  }

  Placed array(Placed element, uint64_t length, TextPlace place) {
    const uint64_t alignment = extended(element.alignment);
    const uint64_t stride = alignUp(element.size, alignment);
    if (length > spirv::kLargestType / stride) failAt(place, "this array is larger than any buffer");
    return {add(spirv::arrayType(types_, element.type, length ? std::optional(length) : std::nullopt, stride)),
            alignment, length ? padded(((length - 1) * stride) + element.size, alignment) : 0};
  }

  Placed member(const Declaration& declared, bool rowMajor, bool mayBeOpen) {
    rowMajor = declared.rowMajor.value_or(rowMajor);
    Placed placed = declared.structure ? structure(*declared.structure, rowMajor) : numbers(declared.numbers, rowMajor);
    for (size_t i = declared.lengths.size(); i-- > 0;) {
      if (declared.lengths[i] == 0 && (i > 0 || !mayBeOpen))
        failAt(declared.place, "only the last member of the buffer can be an array with no length");
      placed = array(placed, declared.lengths[i], declared.place);
    }
    return placed;
  }

  Placed structure(size_t index, bool rowMajor) {
    if (const auto known = structures_.find({index, rowMajor}); known != structures_.end()) return known->second;
    const Structure& declared = declared_.structures[index];
    std::vector<spirv::ValueType::Member> members;
    uint64_t next = 0;
    uint64_t end = 0;
    uint64_t alignment = extended(1);
    for (const Declaration& each : declared.members) {
      const Placed placed =
          member(each, rowMajor, &declared == &declared_.structures.back() && &each == &declared.members.back());
      const uint64_t offset = alignUp(each.offset.value_or(alignUp(next, placed.alignment)), each.align.value_or(1));
      members.push_back({each.name, placed.type, offset});
      next = offset + placed.size;
      end = std::max(end, next);
      if (end > spirv::kLargestType) failAt(each.place, "this lies past the end of any buffer");
      alignment = std::max(alignment, placed.alignment);
    }
    return structures_[{index, rowMajor}] = {add(spirv::structureType(types_, declared.name, std::move(members))),
                                             alignment, padded(end, alignment)};
  }

  const Declarations& declared_;
  Packing packing_;
  spirv::ValueTypes types_;
  std::map<std::pair<size_t, bool>, Placed> structures_;
};

}  // namespace

ValueLayout layOut(std::string_view source, const std::optional<std::string>& packing) {
  const Declarations declared = parseLayout(source);
  Packing chosen = declared.uniform ? Packing::Std140 : Packing::Std430;
  if (packing) {
    const auto* named = std::ranges::find(kPackings, *packing);
    if (named == std::end(kPackings))
      fail(ErrorCode::InvalidParams, "unknown packing \"{}\"{}", protocol::shortened(*packing),
           protocol::suggestion(*packing, kPackings));
    chosen = Packing(named - kPackings);
    if (declared.packing.value_or(chosen) != chosen)
      fail(ErrorCode::InvalidParams, "the packing is {}, but the layout itself says {}; leave out one of them",
           *packing, kPackings[size_t(declared.packing.value_or(chosen))]);
  }
  return Packer(declared, declared.packing.value_or(chosen)).pack();
}

}  // namespace vkscope::plugins::buffers
