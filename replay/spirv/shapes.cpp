#include "replay/spirv/shapes.h"

#include "replay/base/text.h"

namespace vkscope::spirv {
namespace {

using Part = Shape::Part;

void addLeaves(const ValueTypes& types, Shape shape, uint64_t offset, const std::string& path, std::vector<Leaf>& all) {
  const ValueType& type = types[shape.type];
  if (type.kind == ValueType::Kind::Opaque || (type.kind == ValueType::Kind::Array && type.size == 0)) return;
  const bool isStructure = type.kind == ValueType::Kind::Structure;
  const bool isArray = type.kind == ValueType::Kind::Array;
  if (isStructure || isArray || (shape.part == Part::Whole && type.columns > 1)) {
    const uint64_t count = isStructure ? type.members.size() : isArray ? type.length.value_or(0) : type.columns;
    for (uint64_t i = 0; i < count && all.size() < kMostLeaves; ++i) {
      const InnerShape inner = innerOf(types, shape, i);
      addLeaves(types, inner.shape, offset + inner.offset + (i * inner.stride),
                isStructure ? text("{}.{}", path, type.members[i].name) : text("{}[{}]", path, i), all);
    }
    return;
  }
  const uint32_t rows = shape.part == Part::Number ? 1 : type.rows;
  for (uint32_t row = 0; row < rows && all.size() < kMostLeaves; ++row)
    all.push_back({offset + (row * type.rowStride), type.scalar, path, row, rows});
}

}  // namespace

InnerShape innerOf(const ValueTypes& types, Shape outer, uint64_t member) {
  const ValueType& type = types[outer.type];
  if (type.kind == ValueType::Kind::Array) return {{type.element}, 0, type.stride};
  if (member < type.members.size()) return {{type.members[member].type}, type.members[member].offset};
  if (outer.part == Part::Whole && type.columns > 1) return {{outer.type, Part::Column}, 0, type.columnStride};
  return {{outer.type, Part::Number}, 0, type.rowStride};
}

std::vector<Leaf> leavesOf(const ValueTypes& types, Shape shape) {
  std::vector<Leaf> all;
  addLeaves(types, shape, 0, "", all);
  return all;
}

}  // namespace vkscope::spirv
