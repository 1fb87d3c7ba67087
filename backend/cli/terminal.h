// Prints for people. All text passes through here, so nothing that a trace or a user named can command the terminal.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "protocol/parts/summary.h"

namespace vkscope::cli {

enum class Style : uint8_t { Plain, Strong, Faint, Good, Warning, Bad, Command };

struct Piece {
  Piece(std::string text, Style style = Style::Plain) : text(std::move(text)), style(style) {}
  Piece(const char* text, Style style = Style::Plain) : text(text), style(style) {}

  std::string text;
  Style style;
};
using Row = std::vector<Piece>;
// As for a table's headings.
Row faint(const std::vector<std::string>& titles);

// Control characters, and those that reorder a line, become `\u001b` and the like, which is also right inside a JSON
// string. Bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

class Terminal {
 public:
  explicit Terminal(std::FILE* stream);

  // A terminal that can move its cursor.
  bool interactive() const { return interactive_; }
  bool coloured() const { return coloured_; }
  uint32_t columns() const;

  void line(const Row& pieces = {}) const;
  // After an empty line.
  void heading(const std::string& title, const std::string& note = "") const;
  // Indented, in columns. `alignment` has an 'l' or an 'r' for each.
  void table(std::string_view alignment, const std::vector<Row>& rows) const;
  void json(const protocol::Json& value) const;
  // From RGBA, two pixels to a character. Only for a coloured terminal.
  void picture(const protocol::Picture& picture) const;
  // Replaces the present line, cut to the terminal's width; an empty one clears it. Only for an interactive terminal.
  void status(std::string_view line) const;

 private:
  void put(std::string_view bytes) const;

  std::FILE* stream_;
  bool interactive_;
  bool coloured_;
};

// On standard error.
void warn(const std::vector<std::string>& warnings);

}  // namespace vkscope::cli
