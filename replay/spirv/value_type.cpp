#include "replay/spirv/value_type.h"

#include <algorithm>
#include <array>

#include "replay/base/text.h"

namespace vkscope::spirv {
namespace {

struct GlslName {
  std::string_view scalar;
  std::string_view prefix;
};

constexpr std::array<GlslName, kScalars> kGlslNames{{{"bool", "b"},
                                                     {"int8_t", "i8"},
                                                     {"uint8_t", "u8"},
                                                     {"int16_t", "i16"},
                                                     {"uint16_t", "u16"},
                                                     {"int", "i"},
                                                     {"uint", "u"},
                                                     {"int64_t", "i64"},
                                                     {"uint64_t", "u64"},
                                                     {"float16_t", "f16"},
                                                     {"bfloat16_t", "bf16"},
                                                     {"float", ""},
                                                     {"double", "d"},
                                                     {"address", "address"}}};

uint64_t endOf(uint64_t offset, uint64_t size) {
  return std::min(std::min(offset, kLargestType) + std::min(size, kLargestType), kLargestType);
}

// Every field has a copy of its path, and only nonsense has one so long.
std::string shortPath(const std::string& path) { return path.substr(0, 512); }

class FieldList {
 public:
  FieldList(const ValueTypes& types, uint64_t size, size_t limit)
      : types_(types), size_(std::min(size, kLargestType)), limit_(limit), steps_(std::min<size_t>(limit, 1 << 24)) {
    steps_ = (steps_ + 1024) * 64;
  }

  void add(TypeIndex index, const std::string& path, uint64_t offset) {
    if (offset >= size_ || isFull()) return;
    --steps_;
    const ValueType& type = types_[index];
    if (type.kind == ValueType::Kind::Structure) {
      for (const ValueType::Member& each : type.members)
        add(each.type, path.empty() ? each.name : shortPath(path) + "." + each.name, endOf(offset, each.offset));
    } else if (type.kind == ValueType::Kind::Array) {
      const uint64_t length = type.length.value_or(type.stride ? UINT64_MAX : 1);
      for (uint64_t i = 0; i < length && offset < size_ && !isFull(); ++i, offset = endOf(offset, type.stride))
        add(type.element, text("{}[{}]", shortPath(path), i), offset);
    } else if (type.kind != ValueType::Kind::Opaque) {
      fields.push_back({path, index, offset});
    }
  }

  std::vector<Field> fields;

 private:
  bool isFull() const { return fields.size() >= limit_ || steps_ == 0; }

  const ValueTypes& types_;
  uint64_t size_;
  size_t limit_;
  size_t steps_;  // Huge arrays of empty structures give no fields, so the limit alone would not end the walk.
};

}  // namespace

ValueType numbersType(Scalar scalar, uint32_t rows, uint32_t columns, uint64_t rowStride, uint64_t columnStride) {
  const auto [name, prefix] = kGlslNames[size_t(scalar)];
  ValueType type{.kind = ValueType::Kind::Numbers, .scalar = scalar, .rows = rows, .columns = columns};
  type.rowStride = rowStride ? rowStride : sizeOf(scalar);
  type.columnStride = columnStride ? columnStride : rows * type.rowStride;
  type.size = ((rows - 1) * type.rowStride) + ((columns - 1) * type.columnStride) + sizeOf(scalar);
  if (columns == 1) {
    type.name = rows == 1 ? std::string(name) : text("{}vec{}", prefix, rows);
  } else {
    type.name = rows == columns ? text("{}mat{}", prefix, rows) : text("{}mat{}x{}", prefix, columns, rows);
  }
  return type;
}

ValueType arrayType(const ValueTypes& types, TypeIndex element, std::optional<uint64_t> length, uint64_t stride) {
  const ValueType& each = types[element];
  ValueType type{
      .kind = ValueType::Kind::Array, .name = each.name, .element = element, .length = length, .stride = stride};
  type.name.insert(std::min(type.name.find('['), type.name.size()), length ? text("[{}]", *length) : "[]");
  if (const uint64_t count = length.value_or(0))
    type.size = stride && count - 1 > kLargestType / stride ? kLargestType : endOf((count - 1) * stride, each.size);
  return type;
}

ValueType structureType(const ValueTypes& types, std::string name, std::vector<ValueType::Member> members) {
  ValueType type{.kind = ValueType::Kind::Structure, .name = std::move(name), .members = std::move(members)};
  for (const ValueType::Member& each : type.members)
    type.size = std::max(type.size, endOf(each.offset, types[each.type].size));
  return type;
}

ValueType pointerType(std::string_view targetName, TypeIndex target) {
  ValueType type = numbersType(Scalar::Address);
  type.kind = ValueType::Kind::Pointer;
  type.name = text("{}*", targetName);
  type.element = target;
  return type;
}

std::vector<Field> fieldsOf(const ValueTypes& types, TypeIndex type, const std::string& name, uint64_t size,
                            size_t limit) {
  FieldList list(types, size, limit);
  list.add(type, name, 0);
  return std::move(list.fields);
}

std::vector<std::optional<Number>> numbersOf(const ValueTypes& types, const Field& field,
                                             std::span<const uint8_t> value) {
  const ValueType& type = types[field.type];
  std::vector<std::optional<Number>> numbers;
  for (uint32_t column = 0; column < type.columns; ++column) {
    for (uint32_t row = 0; row < type.rows; ++row) {
      const uint64_t offset = field.offset + (column * type.columnStride) + (row * type.rowStride);
      numbers.emplace_back();
      if (offset + sizeOf(type.scalar) <= value.size()) numbers.back() = decode(type.scalar, &value[offset]);
    }
  }
  return numbers;
}

}  // namespace vkscope::spirv
