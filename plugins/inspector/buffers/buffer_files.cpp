#include "plugins/inspector/buffers/buffer_files.h"

#include <array>
#include <set>

#include "plugins/inspector/buffers/sources.h"
#include "plugins/inspector/buffers/subject.h"
#include "plugins/inspector/save/saved_resource.h"
#include "plugins/sdk/csv.h"
#include "replay/base/units.h"
#include "replay/image/npy.h"

namespace vkscope::plugins {
namespace {

using buffers::Cell;
using buffers::Grid;
using spirv::Scalar;

// Strides of zero can make a tensor of any size from a small buffer.
constexpr uint64_t kMostRepeatedCells = uint64_t{1} << 26;
constexpr size_t kLongestTrustedHeader = 10000;

// A table with its buffer's bytes. A block's fields are one record.
class Table {
 public:
  Table(Context& context, const protocol::SaveResourceParams& params)
      : subject_(context.session(params.trace), params.resource, params.at), monitor_(context.beginLongWork()) {
    subject_.choose({.source = params.source,
                     .layout = params.layout,
                     .packing = params.packing,
                     .member = params.member,
                     .dtype = params.dtype,
                     .shape = params.shape,
                     .strides = params.strides,
                     .byteOffset = params.byteOffset,
                     .byteSize = params.byteSize});
    Grid& grid = subject_.grid;
    if (grid.columns && grid.rows > std::max(kMostRepeatedCells, 4 * grid.range.size) / grid.columns)
      fail(ErrorCode::InvalidParams, "{} rows of {} values are too many for one file", grouped(grid.rows),
           grouped(grid.columns));
    saving_ = SavedResource(context, params).read();
    if (subject_.chosen)
      warn(text("The layout is {}{}, over {} bytes from offset {}.", *subject_.chosen,
                grid.members.size() > 1 ? ", member " + grid.member.value_or("") : "", grouped(grid.range.size),
                grouped(grid.range.offset)));
    if (!params.source && !params.byteOffset) mentionBindings();
    if (grid.kind == Grid::Kind::Fields) grid = Grid::ofRecords(grid.range, std::move(grid.fields), 0);
    undefined_ = subject_.undefinedIn(grid.range);
    if (!undefined_.empty()) warn(text("{} of these bytes are undefined.", grouped(undefined_.bytes())));
  }

  const Grid& grid() const { return subject_.grid; }
  const uint8_t* bytesOf(const Cell& cell) const { return &saving_.contents[cell.offset]; }
  bool isDefined(const Cell& cell) const {
    return undefined_.empty() || undefined_.inside({cell.offset, cell.size()}).empty();
  }
  void beginRow() const {
    if (monitor_.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
  }
  void warn(std::string warning) { saving_.saved.warnings.push_back(std::move(warning)); }
  Saving finish(Bytes contents) { return {std::move(contents), std::move(saving_.saved)}; }

 private:
  // Programs keep many things in one buffer, so a range that nobody chose may well be the wrong one.
  void mentionBindings() {
    const auto bound = buffers::sourcesNear(subject_.session, *subject_.buffer, subject_.at);
    const uint64_t offset = grid().range.offset;
    const std::string slots = buffers::listSlots(*bound);
    const auto elsewhere = [&](const buffers::Source& each) { return each.described.byteOffset != offset; };
    if (slots.empty() || std::ranges::none_of(bound->sources, elsewhere)) return;
    warn(text("This is from offset {}. {} binds other parts of the buffer; --binding chooses among {}.",
              grouped(offset), subject_.session.model().tree().path(bound->node), slots));
  }

  buffers::Subject subject_;
  const Monitor& monitor_;
  Saving saving_;
  state::RangeSet undefined_;
};

// NumPy has no bfloat16, and float32 holds each exactly.
std::string npyType(Scalar scalar) {
  constexpr std::array<const char*, spirv::kScalars> kTypes{"<u4", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4",
                                                            "<i8", "<u8", "<f2", "<f4", "<f4", "<f8", "<u8"};
  return kTypes[size_t(scalar)];
}

// Makes one field of "qs[0]" to "qs[31]". Each call joins the innermost axis, and says whether there was one.
bool joinElements(std::vector<image::NpyField>& fields) {
  std::vector<image::NpyField> joined;
  bool any = false;
  for (size_t next = 0; next < fields.size();) {
    image::NpyField& field = joined.emplace_back(std::move(fields[next++]));
    if (!field.name.ends_with("[0]")) continue;
    field.name.resize(field.name.size() - std::string_view("[0]").size());
    uint64_t length = 1;
    for (; next < fields.size() && fields[next].name == text("{}[{}]", field.name, length) &&
           fields[next].type == field.type && fields[next].shape == field.shape;
         ++next)
      ++length;
    field.shape.insert(field.shape.begin(), length);
    any = true;
  }
  fields = std::move(joined);
  return any;
}

Bytes npyHeaderOf(const Grid& grid, uint64_t rows) {
  if (grid.kind == Grid::Kind::Tensor) return image::npyHeader(npyType(grid.tensor.scalar), grid.tensor.shape);
  std::vector<image::NpyField> fields;
  fields.reserve(grid.fields.size());
  for (const buffers::RecordField& each : grid.fields)
    fields.push_back({each.name, npyType(each.cells[0].scalar), each.shape});
  while (joinElements(fields)) {
  }
  std::set<std::string> names;
  for (size_t i = 0; i < fields.size(); ++i)
    while (!names.insert(fields[i].name).second) fields[i].name += text("_{}", i);
  if (fields.size() != 1) return image::npyHeader(fields, {rows});
  fields[0].shape.insert(fields[0].shape.begin(), rows);
  return image::npyHeader(fields[0].type, fields[0].shape);
}

void appendNumber(Bytes& to, const Cell& cell, const uint8_t* bytes) {
  ByteSpan own(bytes, cell.size());
  float real = 0;
  int32_t whole = 0;
  if (cell.format || cell.scalar == Scalar::BFloat16) {
    const double value = spirv::toDouble(cell.decode(bytes));
    real = static_cast<float>(value);
    if (!spirv::isFloat(cell.scalar)) whole = static_cast<int32_t>(value);
    own = spirv::isFloat(cell.scalar) ? bytesOf(&real) : bytesOf(&whole);
  }
  to.insert(to.end(), own.begin(), own.end());
}

bool isWhole(const Grid& grid, uint64_t row) {
  for (uint64_t column = 0; column < grid.places.size(); ++column)
    if (!grid.cellAt(row, column)) return false;
  return true;
}

void writeHeadings(CsvWriter& csv, const Grid& grid) {
  for (const auto& [field, cell] : grid.places) csv.text(grid.fields[field].name + grid.fields[field].parts[cell]);
  if (grid.kind == Grid::Kind::Tensor) {
    for (size_t axis = 0; axis <= grid.tensor.rowAxis; ++axis) csv.text(text("axis{}", axis));
    for (uint64_t column = 0; column < grid.columns; ++column) csv.number(column);
  }
  csv.endRow();
}

}  // namespace

Saving saveBufferBytes(Context& context, const protocol::SaveResourceParams& params) {
  if (!params.source && !params.byteOffset && !params.byteSize) return SavedResource(context, params).read();
  buffers::Subject subject(context.session(params.trace), params.resource, params.at);
  subject.choose(
      {.source = params.source, .dtype = "uint8", .byteOffset = params.byteOffset, .byteSize = params.byteSize});
  Saving saving = SavedResource(context, params).read();
  const ByteSpan part = ByteSpan(saving.contents).subspan(subject.grid.range.offset, subject.grid.range.size);
  saving.contents = Bytes(part.begin(), part.end());
  return saving;
}

Saving saveBufferNpy(Context& context, const protocol::SaveResourceParams& params) {
  Table table(context, params);
  const Grid& grid = table.grid();
  uint64_t rows = grid.rows;
  while (rows > 0 && !isWhole(grid, rows - 1)) --rows;
  if (rows < grid.rows) table.warn("The range ends inside a record, which is left out.");
  Bytes file = npyHeaderOf(grid, rows);
  if (file.size() > kLongestTrustedHeader)
    table.warn(text("With so many fields, numpy.load needs max_header_size={}.", file.size()));
  for (uint64_t row = 0; row < rows; ++row) {
    table.beginRow();
    for (uint64_t column = 0; column < grid.columns; ++column)
      if (const std::optional<Cell> cell = grid.cellAt(row, column)) appendNumber(file, *cell, table.bytesOf(*cell));
  }
  return table.finish(std::move(file));
}

Saving saveBufferCsv(Context& context, const protocol::SaveResourceParams& params) {
  Table table(context, params);
  const Grid& grid = table.grid();
  CsvWriter csv;
  writeHeadings(csv, grid);
  for (uint64_t row = 0; row < grid.rows; ++row) {
    table.beginRow();
    if (grid.kind == Grid::Kind::Tensor) {
      const std::vector<uint64_t> index = grid.tensor.indexOf(row, 0);
      for (size_t axis = 0; axis <= grid.tensor.rowAxis; ++axis) csv.number(index[axis]);
    }
    for (uint64_t column = 0; column < grid.columns; ++column) {
      const std::optional<Cell> cell = grid.cellAt(row, column);
      if (!cell || !table.isDefined(*cell)) {
        csv.text(cell ? "undefined" : "");
      } else {
        // A reader of CSV takes every number for a double, so a narrow float gets more than its fewest digits.
        const bool narrow = cell->scalar == Scalar::Float16 || cell->scalar == Scalar::BFloat16;
        csv.digits(spirv::spell(narrow ? Scalar::Float64 : cell->scalar, cell->decode(table.bytesOf(*cell))));
      }
    }
    csv.endRow();
  }
  return table.finish({csv.contents().begin(), csv.contents().end()});
}

}  // namespace vkscope::plugins
