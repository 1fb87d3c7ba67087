#include "plugins/sdk/csv.h"

#include <utility>

namespace vkscope::plugins {

CsvWriter& CsvWriter::text(std::string_view cell) {
  beginCell();
  // Spreadsheets skip white space before a formula, and in some locales split at a semicolon or a tab.
  const size_t start = cell.find_first_not_of(" \t\r\n");
  const bool isFormula = start != cell.npos && std::string_view("=+-@").find(cell[start]) != cell.npos;
  const bool quoted = cell.find_first_of("\",;\t\r\n") != cell.npos;
  if (quoted) contents_ += '"';
  if (isFormula) contents_ += '\'';
  for (const char letter : cell) contents_.append(letter == '"' ? 2 : 1, letter);
  if (quoted) contents_ += '"';
  return *this;
}

CsvWriter& CsvWriter::number(std::optional<uint64_t> cell) {
  beginCell();
  if (cell) contents_ += std::to_string(*cell);
  return *this;
}

void CsvWriter::endRow() {
  contents_ += "\r\n";
  inRow_ = false;
}

void CsvWriter::beginCell() {
  if (std::exchange(inRow_, true)) contents_ += ',';
}

}  // namespace vkscope::plugins
