#include "backend/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cwchar>

#include "replay/base/process.h"
#include "replay/base/text.h"
#include "replay/base/utf8.h"

namespace vkscope::cli {
namespace {

using Colour = std::array<int, 3>;

struct Shown {
  std::string text;
  size_t width = 0;
};

Shown show(std::string_view source, size_t maxWidth = SIZE_MAX) {
  static auto* const kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(kUtf8);
  Shown shown;
  while (!source.empty()) {
    const auto [letter, length] = firstLetter(source);
    Shown next{spellOutControls(source.substr(0, length))};
    next.width = commandsTerminal(letter) ? next.text.size() : std::abs(wcwidth(static_cast<wchar_t>(letter)));
    if (shown.width + next.width > maxWidth) break;
    shown.text += next.text;
    shown.width += next.width;
    source.remove_prefix(length);
  }
  uselocale(previous);
  return shown;
}

const char* codeOf(Style style) {
  switch (style) {
    case Style::Strong: return "1";
    case Style::Faint: return "2";
    case Style::Good: return "1;32";
    case Style::Warning: return "1;33";
    case Style::Bad: return "1;31";
    case Style::Command: return "36";
    case Style::Plain: break;
  }
  return "0";
}

// The nearest of xterm's 256 colours: a 6x6x6 cube from 16, then 24 greys.
int paletteIndexOf(const Colour& colour) {
  const auto distanceTo = [&](int index) {
    constexpr std::array kLevels{0, 95, 135, 175, 215, 255};
    const int cube = index - 16;
    const int grey = 8 + 10 * (index - 232);
    const Colour other =
        index < 232 ? Colour{kLevels[cube / 36], kLevels[cube / 6 % 6], kLevels[cube % 6]} : Colour{grey, grey, grey};
    return std::hypot(colour[0] - other[0], colour[1] - other[1], colour[2] - other[2]);
  };
  int nearest = 16;
  for (int index = 17; index < 256; ++index)
    if (distanceTo(index) < distanceTo(nearest)) nearest = index;
  return nearest;
}

// The parameters that choose a pixel's colour, over black.
std::string colourOf(const uint8_t* pixel, bool trueColour) {
  const Colour colour{pixel[0] * pixel[3] / 255, pixel[1] * pixel[3] / 255, pixel[2] * pixel[3] / 255};
  return trueColour ? text("2;{};{};{}", colour[0], colour[1], colour[2]) : text("5;{}", paletteIndexOf(colour));
}

}  // namespace

Row faint(const std::vector<std::string>& titles) {
  Row row;
  for (const std::string& title : titles) row.emplace_back(title, Style::Faint);
  return row;
}

std::string printable(std::string_view text) { return spellOutControls(text); }

Terminal::Terminal(std::FILE* stream)
    : stream_(stream),
      interactive_(isatty(fileno(stream)) && environmentVariable("TERM") != "dumb"),
      coloured_(interactive_ && !environmentVariable("NO_COLOR")) {}

uint32_t Terminal::columns() const {
  winsize size{};
  return ioctl(fileno(stream_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Terminal::line(const Row& pieces) const {
  std::string out;
  for (const Piece& piece : pieces) {
    const std::string shown = printable(piece.text);
    const bool styled = coloured_ && piece.style != Style::Plain && !shown.empty();
    out += styled ? text("\033[{}m{}\033[0m", codeOf(piece.style), shown) : shown;
  }
  out.erase(out.find_last_not_of(' ') + 1);
  put(out + "\n");
}

void Terminal::heading(const std::string& title, const std::string& note) const {
  line();
  line({{title, Style::Strong}, "  ", {note, Style::Faint}});
}

void Terminal::table(std::string_view alignment, const std::vector<Row>& rows) const {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), show(row[column].text).width);
  for (const Row& row : rows) {
    Row pieces;
    for (size_t column = 0; column < row.size(); ++column) {
      const size_t gap = widths[column] - show(row[column].text).width;
      const size_t before = alignment[column] == 'r' ? gap : 0;
      pieces.insert(pieces.end(), {std::string(2 + before, ' '), row[column], std::string(gap - before, ' ')});
    }
    line(pieces);
  }
}

void Terminal::json(const protocol::Json& value) const {
  const std::string lines = protocol::indented(value) + "\n";
  for (size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos; start = end + 1)
    put(printable(std::string_view(lines).substr(start, end - start)) + "\n");
}

void Terminal::picture(const protocol::Picture& picture) const {
  const std::optional<std::string> depth = environmentVariable("COLORTERM");
  const bool trueColour = depth == "truecolor" || depth == "24bit";
  const auto colourAt = [&](size_t x, size_t y) {
    return colourOf(&picture.data.bytes.at(4 * (y * picture.width + x)), trueColour);
  };
  for (size_t y = 0; y < picture.height; y += 2) {
    std::string out = "  ";
    for (size_t x = 0; x < picture.width; ++x)
      out += text("\033[38;{};{}m▀", colourAt(x, y), y + 1 < picture.height ? "48;" + colourAt(x, y + 1) : "49");
    put(out + "\033[0m\n");
  }
}

void Terminal::status(std::string_view line) const {
  put("\r" + show(line, columns() - 1).text + "\033[K");
  std::fflush(stream_);
}

void Terminal::put(std::string_view bytes) const { std::fwrite(bytes.data(), 1, bytes.size(), stream_); }

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) Terminal(stderr).line({{"warning: ", Style::Warning}, warning});
}

}  // namespace vkscope::cli
