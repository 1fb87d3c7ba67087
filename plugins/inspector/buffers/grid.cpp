#include "plugins/inspector/buffers/grid.h"

#include <bit>

#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/units.h"
#include "replay/image/picture.h"

namespace vkscope::plugins::buffers {
namespace {

using spirv::Scalar;
using spirv::ValueType;

constexpr size_t kMostFields = 65536;
constexpr uint64_t kLongArray = 17;
constexpr std::string_view kChannels = "RGBA";

// Nothing unless its bytes are a number as they stand.
std::optional<Scalar> plainScalar(const api::Component& component) {
  if (component.bits < 8 || !std::has_single_bit(component.bits)) return std::nullopt;
  const int doublings = std::countr_zero(component.bits) - 3;
  if (component.numeric == api::Numeric::Sint) return Scalar(int(Scalar::Int8) + (2 * doublings));
  if (component.numeric == api::Numeric::Uint) return Scalar(int(Scalar::Uint8) + (2 * doublings));
  if (component.numeric != api::Numeric::Sfloat || doublings == 0) return std::nullopt;
  return doublings == 1 ? Scalar::Float16 : doublings == 2 ? Scalar::Float32 : Scalar::Float64;
}

RecordField describe(const ValueType& type, std::string name, uint64_t offset) {
  RecordField field{std::move(name), type.name};
  if (type.columns > 1) field.shape.push_back(type.columns);
  if (type.rows > 1) field.shape.push_back(type.rows);
  for (uint32_t column = 0; column < type.columns; ++column) {
    for (uint32_t row = 0; row < type.rows; ++row) {
      field.cells.push_back({offset + (column * type.columnStride) + (row * type.rowStride), type.scalar});
      field.parts.push_back(type.columns > 1 ? text("[{}][{}]", column, row)
                            : type.rows == 1 ? ""
                            : type.rows <= 4 ? text(".{}", "xyzw"[row])
                                             : text("[{}]", row));
    }
  }
  if (type.kind == ValueType::Kind::Pointer) field.cells[0].target = type.element;
  return field;
}

// The parts of a block: its long arrays, and all else.
struct Parts {
  void add(const spirv::ValueTypes& types, const spirv::Field& part) {
    if (arrays.size() + rest.size() > kMostFields) return;
    const ValueType& type = types[part.type];
    if (type.kind == ValueType::Kind::Structure && !type.members.empty()) {
      for (const ValueType::Member& each : type.members)
        add(types, {part.path.empty() ? each.name : protocol::shortened(part.path, 256) + "." + each.name, each.type,
                    part.offset + each.offset});
    } else {
      const bool isLong = type.kind == ValueType::Kind::Array && type.length.value_or(kLongArray) >= kLongArray;
      (isLong ? arrays : rest).push_back({part.path, part.type, part.offset});
    }
  }

  std::vector<ValueType::Member> arrays;
  std::vector<ValueType::Member> rest;
};

void requireFew(size_t fields) {
  if (fields > kMostFields)
    fail(ErrorCode::Unsupported,
         "the layout has more than {} fields in one table; leave out its last array's length, or read it as a tensor",
         grouped(kMostFields));
}

}  // namespace

spirv::Number Cell::decode(const uint8_t* bytes) const {
  if (!format) return spirv::decode(scalar, bytes);
  return image::texelAt(format->format, {1, 1, 1}, {bytes, size()}, 0, 0).channels.at(channel).value;
}

std::optional<RecordField> fieldOfFormat(std::string name, VkFormat format, uint64_t offset) {
  const api::Format* known = api::findFormat(format);
  if (!known || known->compressed || !known->planes.empty() || known->blockExtent.width != 1) return std::nullopt;
  RecordField field{std::move(name), std::string(std::string_view(known->name).substr(sizeof "VK_FORMAT"))};
  for (uint32_t letter = 0; letter < kChannels.size(); ++letter) {
    const auto found = std::ranges::find(known->components, kChannels[letter], &api::Component::name);
    if (found == known->components.end()) continue;
    if (const std::optional<Scalar> plain = known->packedBits ? std::nullopt : plainScalar(*found)) {
      field.cells.push_back({offset + (uint64_t(found - known->components.begin()) * spirv::sizeOf(*plain)), *plain});
    } else {
      const Scalar scalar = found->numeric == api::Numeric::Uint   ? Scalar::Uint32
                            : found->numeric == api::Numeric::Sint ? Scalar::Int32
                                                                   : Scalar::Float32;
      field.cells.push_back({offset, scalar, known, uint32_t(field.cells.size())});
    }
    field.parts.push_back(known->components.size() > 1 ? text(".{}", "xyzw"[letter]) : "");
  }
  if (field.cells.empty()) return std::nullopt;
  if (field.cells.size() > 1) field.shape = {field.cells.size()};
  return field;
}

std::vector<RecordField> fieldsOfType(const spirv::ValueTypes& types, spirv::TypeIndex type, const std::string& name,
                                      uint64_t offset, uint64_t size) {
  const std::vector<spirv::Field> found = spirv::fieldsOf(types, type, name, size, kMostFields + 1);
  requireFew(found.size());
  std::vector<RecordField> fields;
  fields.reserve(found.size());
  for (const spirv::Field& each : found)
    fields.push_back(describe(types[each.type], each.path.empty() ? "value" : each.path, offset + each.offset));
  return fields;
}

std::vector<uint64_t> Tensor::indexOf(uint64_t row, uint64_t column) const {
  std::vector<uint64_t> index(shape.size());
  index[rowAxis] = row % shape[rowAxis];
  row /= shape[rowAxis];
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (axis == rowAxis) continue;
    index[axis] = axis == columnAxis ? column : row % shape[axis];
    if (axis != columnAxis) row /= shape[axis];
  }
  return index;
}

Grid Grid::ofRecords(state::Range range, std::vector<RecordField> fields, uint64_t stride,
                     std::optional<uint64_t> count, uint64_t first) {
  Grid grid{.range = range, .fields = std::move(fields), .start = range.offset + first, .stride = stride};
  uint64_t least = UINT64_MAX;  // Of a record's bytes that hold a number.
  for (uint32_t field = 0; field < grid.fields.size(); ++field) {
    for (uint32_t cell = 0; cell < grid.fields[field].cells.size(); ++cell) {
      grid.places.emplace_back(field, cell);
      least = std::min(least, grid.fields[field].cells[cell].offset + grid.fields[field].cells[cell].size());
    }
  }
  grid.columns = grid.places.size();
  if (first < range.size && least <= range.size - first)
    grid.rows = std::min(stride ? ((range.size - first - least) / stride) + 1 : 1, count.value_or(UINT64_MAX));
  grid.shown = grid.rows;
  return grid;
}

Grid Grid::ofFields(state::Range range, std::vector<RecordField> fields) {
  Grid grid{.kind = Kind::Fields, .range = range, .start = range.offset};
  for (RecordField& each : fields) {
    if (each.shape.size() < 2) {
      grid.fields.push_back(std::move(each));
      continue;
    }
    for (uint64_t column = 0; column < each.shape[0]; ++column) {
      RecordField& part =
          grid.fields.emplace_back(RecordField{text("{}[{}]", each.name, column), each.type, {}, {each.shape[1]}});
      for (uint64_t row = 0; row < each.shape[1]; ++row) {
        part.cells.push_back(each.cells[(column * each.shape[1]) + row]);
        part.parts.push_back(text("[{}]", row));
      }
    }
  }
  grid.shown = grid.rows = grid.fields.size();
  for (const RecordField& each : grid.fields) grid.columns = std::max<uint64_t>(grid.columns, each.cells.size());
  return grid;
}

uint64_t Grid::offsetOf(uint64_t row) const {
  if (kind == Kind::Records) return start + (row * stride);
  if (kind == Kind::Fields) return start + fields[row].cells[0].offset;
  const size_t rowAxis = tensor.rowAxis;
  uint64_t offset = start + (row % tensor.shape[rowAxis] * tensor.strides[rowAxis]);
  row /= tensor.shape[rowAxis];
  for (size_t axis = tensor.shape.size(); row && axis-- > 0;) {
    if (axis == rowAxis || axis == tensor.columnAxis) continue;
    offset += row % tensor.shape[axis] * tensor.strides[axis];
    row /= tensor.shape[axis];
  }
  return offset;
}

std::optional<Cell> Grid::cellAt(uint64_t row, uint64_t column) const {
  if (kind == Kind::Tensor)
    return Cell{offsetOf(row) + (tensor.columnAxis ? column * tensor.strides[*tensor.columnAxis] : 0), tensor.scalar};
  if (kind == Kind::Fields && column >= fields[row].cells.size()) return std::nullopt;
  Cell cell =
      kind == Kind::Fields ? fields[row].cells[column] : fields[places[column].first].cells[places[column].second];
  cell.offset += start + (row * stride);
  if (cell.offset + cell.size() > range.offset + range.size) return std::nullopt;
  return cell;
}

Grid gridOfLayout(state::Range range, const ValueLayout& layout, const std::optional<std::string>& member) {
  const spirv::ValueTypes& types = *layout.types;
  Parts parts;
  parts.add(types, {"", layout.type, 0});
  requireFew(parts.arrays.size() + parts.rest.size());
  std::vector<std::string> names;
  if (!parts.rest.empty()) names.emplace_back("fields");
  for (const ValueType::Member& each : parts.arrays) names.push_back(each.name + "[]");
  const auto chosen = !member ? names.end() - 1 : std::ranges::find_if(names, [&](const std::string& name) {
    return name == *member || name == *member + "[]";
  });
  if (chosen == names.end())
    fail(ErrorCode::InvalidParams, "the layout has no table \"{}\"{}", protocol::shortened(*member),
         protocol::suggestion(*member, std::vector<std::string_view>(names.begin(), names.end())));

  Grid grid;
  if (chosen == names.begin() && !parts.rest.empty()) {
    spirv::ValueTypes withRest = types;
    withRest.push_back(spirv::structureType(types, "", std::move(parts.rest)));
    grid = Grid::ofFields(range, fieldsOfType(withRest, spirv::TypeIndex(types.size()), "", 0, UINT64_MAX));
  } else {
    const ValueType::Member& part = *(parts.arrays.end() - (names.end() - chosen));
    const ValueType& array = types[part.type];
    const std::string name = types[array.element].kind == ValueType::Kind::Structure ? "" : part.name;
    grid = Grid::ofRecords(range, fieldsOfType(types, array.element, name, 0, range.size), array.stride, array.length,
                           part.offset);
  }
  grid.member = *chosen;
  grid.members = std::move(names);
  return grid;
}

}  // namespace vkscope::plugins::buffers
