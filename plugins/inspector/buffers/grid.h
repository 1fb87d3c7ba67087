// A buffer's range as rows and columns of numbers: where each lies, and what it is called.
#pragma once

#include "plugins/inspector/buffers/typed_layout.h"
#include "replay/api/formats.h"
#include "replay/state/ranges.h"

namespace vkscope::plugins::buffers {

struct Cell {
  uint64_t offset = 0;
  spirv::Scalar scalar = spirv::Scalar::Uint32;  // Of its value.
  // For a channel that is normalised, packed or out of order: the whole texel is at the offset.
  const api::Format* format = nullptr;
  uint32_t channel = 0;
  std::optional<spirv::TypeIndex> target;  // Of a pointer.

  uint32_t size() const { return format ? format->blockBytes : spirv::sizeOf(scalar); }
  spirv::Number decode(const uint8_t* bytes) const;
};

// A scalar, vector, matrix or texel in a record, whose offsets count from the record's start.
struct RecordField {
  std::string name;
  std::string type;
  std::vector<Cell> cells;         // Column after column.
  std::vector<uint64_t> shape;     // As it is indexed in GLSL.
  std::vector<std::string> parts;  // What follows the name for each cell: ".x", "[1][2]".
};

// Nothing for a format whose texels are not each a run of bytes.
std::optional<RecordField> fieldOfFormat(std::string name, VkFormat format, uint64_t offset);
// Fails with Unsupported for a type of very many.
std::vector<RecordField> fieldsOfType(const spirv::ValueTypes& types, spirv::TypeIndex type, const std::string& name,
                                      uint64_t offset, uint64_t size);

struct Tensor {
  spirv::Scalar scalar = spirv::Scalar::Float32;
  std::vector<uint64_t> shape;
  std::vector<uint64_t> strides;  // In bytes.
  size_t rowAxis = 0;
  std::optional<size_t> columnAxis;

  // On every axis. The rows of all slices are numbered together, slice after slice.
  std::vector<uint64_t> indexOf(uint64_t row, uint64_t column) const;
};

struct Grid {
  enum class Kind : uint8_t { Records, Fields, Tensor };

  // A row for each record. The last may be cut off by the range's end.
  static Grid ofRecords(state::Range range, std::vector<RecordField> fields, uint64_t stride,
                        std::optional<uint64_t> count = {}, uint64_t first = 0);
  // One record, with a row for each field, and for each column of a matrix.
  static Grid ofFields(state::Range range, std::vector<RecordField> fields);

  uint64_t offsetOf(uint64_t row) const;
  // Its offset counts from the buffer's start. Nothing where the row is shorter, or the range ends.
  std::optional<Cell> cellAt(uint64_t row, uint64_t column) const;

  Kind kind = Kind::Records;
  state::Range range{};
  uint64_t rows = 0;
  uint64_t columns = 0;
  // The rows that are shown: all, or one slice of a tensor.
  uint64_t firstShown = 0;
  uint64_t shown = 0;

  std::vector<RecordField> fields;
  std::vector<std::pair<uint32_t, uint32_t>> places;  // Of records: each column's field and cell.
  uint64_t start = 0;                                 // Of the first record.
  uint64_t stride = 0;
  Tensor tensor;

  std::vector<std::string> members;
  std::optional<std::string> member;
};

// A block has a table for each long array, and one called "fields" for the rest. Without `member`, the last of them.
Grid gridOfLayout(state::Range range, const ValueLayout& layout, const std::optional<std::string>& member);

}  // namespace vkscope::plugins::buffers
