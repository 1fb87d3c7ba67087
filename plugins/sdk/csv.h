// Writes tables as CSV (RFC 4180), in which a program's names stay text even in a spreadsheet.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vkscope::plugins {

class CsvWriter {
 public:
  // Text that a spreadsheet would run as a formula gets a ' before it.
  CsvWriter& text(std::string_view cell);
  // With no value, the cell is empty.
  CsvWriter& number(std::optional<uint64_t> cell);
  // In the fewest digits that give the value back, with no exponent.
  CsvWriter& decimal(std::optional<double> cell);
  // A number that is already spelt.
  CsvWriter& digits(std::string_view cell);
  void endRow();

  const std::string& contents() const { return contents_; }

 private:
  void beginCell();

  std::string contents_;
  bool inRow_ = false;
};

}  // namespace vkscope::plugins
