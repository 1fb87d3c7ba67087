#include "plugins/inspector/buffers/search.h"

#include <array>
#include <cmath>
#include <cstdlib>

#include "plugins/inspector/bound/blanks.h"
#include "plugins/inspector/buffers/subject.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"

namespace vkscope::plugins::buffers {
namespace {

using inspector::bound::withPlainBlanks;

// Pieces grow between these numbers of cells, so that a match nearby comes at once.
constexpr uint64_t kFirstPiece = uint64_t{1} << 12;
constexpr uint64_t kLargestPiece = uint64_t{1} << 19;

class Test {
 public:
  Test(std::string_view typed, const Grid& grid) : grid_(grid) {
    size_t first = typed.find_first_of("<>=!");
    size_t end = typed.find_first_not_of("<>=!", first);
    if (first == std::string_view::npos) first = end = typed.find_last_of(' ') + 1;
    const std::string_view sign = typed.substr(first, end - first);
    constexpr std::string_view kSigns[]{"", "=", "==", "!=", "<", "<=", ">", ">="};
    if (!std::ranges::count(kSigns, sign) || end == std::string_view::npos) refuse(typed);
    less_ = sign.starts_with('<');
    greater_ = sign.starts_with('>');
    negated_ = sign == "!=";
    equal_ = sign != "<" && sign != ">";
    if (!parseValue(fold(withPlainBlanks(typed.substr(end))))) refuse(typed);
    chooseField(takeMagnitude(withPlainBlanks(typed.substr(0, first))));
  }

  bool applies(uint64_t row, uint64_t column) const {
    if (chosen_.empty()) return true;
    return chosen_[grid_.kind == Grid::Kind::Fields ? (row * grid_.columns) + column : column];
  }

  bool passes(spirv::Scalar scalar, const spirv::Number& number) const {
    const auto* real = std::get_if<double>(&number);
    if (nan_ || infinite_)
      return negated_ != (real && ((nan_ && std::isnan(*real)) || (infinite_ && std::isinf(*real))));
    // What was typed is taken to the cell's own precision, so 0.1 finds the half that is shown as 0.1.
    const long double wanted = real ? rounded_[size_t(scalar)] : value_;
    long double found = real ? (scalar == spirv::Scalar::Float32 ? double{float(*real)} : *real)
                             : std::visit([](auto whole) { return static_cast<long double>(whole); }, number);
    if (magnitude_) found = std::fabs(found);
    return negated_ != ((less_ && found < wanted) || (greater_ && found > wanted) || (equal_ && found == wanted));
  }

 private:
  [[noreturn]] static void refuse(std::string_view typed) {
    fail(ErrorCode::InvalidParams, R"(cannot search for "{}"; try nan, inf, nonfinite, 42, > 0.5 or "position.y <= 0")",
         protocol::shortened(typed));
  }

  bool parseValue(std::string word) {
    const bool either = word == "nonfinite" || word == "non-finite";
    const bool orders = less_ || greater_;
    nan_ = either || word == "nan";
    infinite_ = either || (!orders && (word == "inf" || word == "infinity"));
    if (nan_ || infinite_) return !orders;
    if (word == "true" || word == "false") word = word == "true" ? "1" : "0";
    char* stop = nullptr;
    value_ = std::strtold(word.c_str(), &stop);
    for (size_t i = 0; i < spirv::kScalars; ++i)
      rounded_[i] = spirv::roundTo(spirv::Scalar(i), std::strtod(word.c_str(), nullptr));
    const std::string_view suffix = stop;
    return stop != word.c_str() && (suffix.empty() || suffix == "f" || suffix == "u");
  }

  // Gives the field of "abs", "abs(field)" or "|field|".
  std::string takeMagnitude(const std::string& name) {
    const size_t opening = name.starts_with("abs(") && name.ends_with(')')                   ? 4
                           : name.size() > 1 && name.starts_with('|') && name.ends_with('|') ? 1
                                                                                             : 0;
    magnitude_ = opening || name == "abs";
    if (!opening) return magnitude_ ? "" : name;
    return withPlainBlanks(name.substr(opening, name.size() - opening - 1));
  }

  void chooseField(std::string_view name) {
    if (name.empty() || (name == "x" && grid_.kind == Grid::Kind::Tensor)) return;
    if (grid_.kind == Grid::Kind::Tensor)
      fail(ErrorCode::InvalidParams, "a tensor has no field \"{}\"; try nan, inf, 42, > 0.5 or abs > 10",
           protocol::shortened(name));
    std::vector<std::string_view> names;
    for (const RecordField& field : grid_.fields) {
      if (names.size() < 32) names.emplace_back(field.name);
      const size_t before = chosen_.size();
      for (const std::string& part : field.parts) {
        const std::string whole = field.name + part;
        chosen_.push_back(whole == name ||
                          (whole.starts_with(name) && (whole[name.size()] == '.' || whole[name.size()] == '[')));
      }
      if (grid_.kind == Grid::Kind::Fields) chosen_.resize(before + grid_.columns);
    }
    if (!std::count(chosen_.begin(), chosen_.end(), true))
      fail(ErrorCode::InvalidParams, "the table has no field \"{}\"{}", protocol::shortened(name),
           protocol::suggestion(name, names));
  }

  const Grid& grid_;
  std::vector<bool> chosen_;  // Empty for every cell.
  bool less_ = false;
  bool equal_ = false;
  bool greater_ = false;
  bool negated_ = false;
  bool magnitude_ = false;
  bool nan_ = false;
  bool infinite_ = false;
  long double value_ = 0;  // It holds any 64-bit integer.
  std::array<double, spirv::kScalars> rounded_{};
};

// Cells are numbered row by row. The block begins with the cell, or ends with it, and has at most `most`.
Block pieceFrom(const Grid& grid, uint64_t cell, uint64_t most, bool backward) {
  const uint64_t row = cell / grid.columns;
  const uint64_t column = cell % grid.columns;
  const uint64_t inRow = backward ? column + 1 : grid.columns - column;
  if (inRow < grid.columns || most < grid.columns) {
    const uint64_t columns = std::min(inRow, most);
    return {row, 1, backward ? column + 1 - columns : column, columns};
  }
  const uint64_t rows = std::min(most / grid.columns, backward ? row + 1 : grid.rows - row);
  return {backward ? row + 1 - rows : row, rows, 0, grid.columns};
}

protocol::BufferMatch describe(const Grid& grid, uint64_t row, uint64_t column, const Cell& cell,
                               const spirv::Number& value) {
  return {.row = row % grid.shown,
          .column = column,
          .slice = grid.kind == Grid::Kind::Tensor ? grid.tensor.indexOf(row, column) : std::vector<uint64_t>(),
          .byteOffset = cell.offset,
          .text = spirv::spell(cell.scalar, value)};
}

}  // namespace

protocol::BufferMatches findInBuffer(Context& context, const protocol::FindInBufferParams& params) {
  Subject subject(context.session(params.trace), params.resource, params.at);
  const Monitor& monitor = context.beginLongWork();
  subject.choose(params.view.value_or(protocol::BufferView{}));
  const Grid& grid = subject.grid;
  const Test test(withPlainBlanks(params.test), grid);
  const uint64_t cells = grid.rows * grid.columns;
  uint64_t last = params.backward ? 0 : cells - 1;
  if (const auto& after = params.after) {
    if (after->size() != 2 || after->front() >= grid.shown || after->back() >= grid.columns)
      fail(ErrorCode::InvalidParams, "\"after\" must be [row, column] in the table, which has {} and {}",
           counted(grid.shown, "row"), counted(grid.columns, "column"));
    last = ((grid.firstShown + after->front()) * grid.columns) + after->back();
  }

  protocol::BufferMatches found;
  const Monitor quiet{.cancelled = monitor.cancelled};
  for (uint64_t done = 0, most = kFirstPiece; done < cells; most = std::min(2 * most, kLargestPiece)) {
    if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
    const uint64_t next = (params.backward ? last + cells - 1 - done : last + 1 + done) % cells;
    const Block block = pieceFrom(grid, next, std::min(most, cells - done), params.backward);
    BlockContents contents(subject, block, quiet);
    found.warnings = std::move(contents.warnings);
    const uint64_t count = block.rows * block.columns;
    for (uint64_t step = 0; step < count; ++step) {
      const uint64_t index = params.backward ? count - 1 - step : step;
      const uint64_t row = block.row + (index / block.columns);
      const uint64_t column = block.column + (index % block.columns);
      const std::optional<Cell> cell = test.applies(row, column) ? grid.cellAt(row, column) : std::nullopt;
      const std::optional<spirv::Number> value = cell ? contents.valueOf(*cell) : std::nullopt;
      if (!value || !test.passes(cell->scalar, *value)) continue;
      found.matches.push_back(describe(grid, row, column, *cell, *value));
      if (found.matches.size() == params.most) return found;
    }
    done += count;
    monitor.progress("Searching", static_cast<double>(done) / static_cast<double>(cells));
  }
  return found;
}

}  // namespace vkscope::plugins::buffers
