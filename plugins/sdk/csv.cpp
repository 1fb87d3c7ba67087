#include "plugins/sdk/csv.h"

#include <array>
#include <charconv>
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

CsvWriter& CsvWriter::decimal(std::optional<double> cell) {
  beginCell();
  std::array<char, 400> digits{};
  if (cell)
    contents_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), *cell, std::chars_format::fixed).ptr);
  return *this;
}

CsvWriter& CsvWriter::digits(std::string_view cell) {
  beginCell();
  contents_ += cell;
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
