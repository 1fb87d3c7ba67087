#include "plugins/inspector/buffers/layout_tokens.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>
#include <utility>

#include "plugins/inspector/bound/blanks.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::buffers {
namespace {

constexpr size_t kLongestWord = 256;
constexpr uint32_t kDeepestMacro = 32;
constexpr size_t kMostTokens = 1 << 20;

bool isWordByte(unsigned char byte) { return std::isalnum(byte) || byte == '_'; }
bool continuesCharacter(unsigned char byte) { return (byte & 0xc0) == 0x80; }

[[noreturn]] void refuseLength(TextPlace place) {
  failAt(place, text("the layout is longer than the limit of {} words and signs", kMostTokens));
}

// The bytes of the blank, the comment or the joint of two lines that the text begins with.
size_t gapAt(std::string_view rest, TextPlace place) {
  if (rest.starts_with("//")) return std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.starts_with("/*")) {
    if (rest.find("*/", 2) == std::string_view::npos) failAt(place, "this comment is never closed");
    return rest.find("*/", 2) + 2;
  }
  for (const std::string_view joint : {"\\\r\n", "\\\n"})
    if (rest.starts_with(joint)) return joint.size();
  return inspector::bound::blankAt(rest);
}

std::vector<Token> cut(std::string_view rest) {
  std::vector<Token> tokens;
  TextPlace place;
  TextPlace end;
  for (bool beginsLine = true; !rest.empty();) {
    const size_t gap = gapAt(rest, place);
    size_t length = std::max<size_t>(gap, 1);
    if (gap) {
      beginsLine |= rest[0] == '\n' || rest[0] == '\r';
    } else {
      const auto goesOn = isWordByte(rest[0]) ? isWordByte : continuesCharacter;
      while (length < rest.size() && goesOn(rest[length])) ++length;
      if (length > kLongestWord) failAt(place, text("this word is longer than the limit of {} bytes", kLongestWord));
      if (tokens.size() == kMostTokens) refuseLength(place);
      tokens.push_back({rest.substr(0, length), place, std::exchange(beginsLine, false)});
    }
    for (; length > 0; --length, rest.remove_prefix(1)) {
      const bool breaks = rest[0] == '\n' || (rest[0] == '\r' && !rest.starts_with("\r\n"));
      place =
          breaks ? TextPlace{place.line + 1, 1} : TextPlace{place.line, place.column + !continuesCharacter(rest[0])};
    }
    if (!gap) end = place;
  }
  tokens.push_back({{}, end, true});
  return tokens;
}

class Preprocessor {
 public:
  std::vector<Token> run(std::span<const Token> rest) {
    while (!rest.empty()) {
      size_t length = 1;
      if (rest[0].text == "#" && rest[0].beginsLine) {
        while (!rest[length].beginsLine) ++length;
        if (length > 1) obey(rest.subspan(1, length - 1));
      } else {
        add(rest[0].text, rest[0].place, 0);
      }
      rest = rest.subspan(length);
    }
    return std::move(tokens_);
  }

 private:
  void obey(std::span<const Token> line) {
    const std::string_view word = line[0].text;
    const std::string_view name = line.size() > 1 ? line[1].text : "";
    if (word == "define" || word == "undef") {
      if (name.empty() || !line[1].isName()) failAt(line[0].place, text("#{} needs a name", word));
      macros_.erase(name);
      const bool takesArguments = line.size() > 2 && line[2].text == "(" && line[2].text.begin() == name.end();
      if (word == "define" && !takesArguments) macros_[name] = line.subspan(2);
    } else if (word == "pragma" ? name.starts_with("pack")
                                : word != "version" && word != "extension" && word != "include" && word != "line") {
      // To pass over one would give wrong offsets with no word of it.
      failAt(line[0].place,
             text("#{} is not followed here; keep only the lines that apply", protocol::shortened(word)));
    }
  }

  void add(std::string_view word, TextPlace place, uint32_t depth) {
    if (++steps_ > kMostTokens) refuseLength(place);
    const auto macro = macros_.find(word);
    if (macro == macros_.end()) {
      tokens_.push_back({word, place});
      return;
    }
    if (depth == kDeepestMacro) failAt(place, text("the macro {} is defined by itself", word));
    for (const Token& each : macro->second) add(each.text, place, depth + 1);
  }

  std::map<std::string_view, std::span<const Token>> macros_;
  std::vector<Token> tokens_;
  size_t steps_ = 0;
};

}  // namespace

void failAt(TextPlace place, const std::string& message) {
  fail(ErrorCode::InvalidParams, "line {}, column {} of the layout: {}", place.line, place.column, message);
}

bool Token::isName() const { return !text.empty() && isWordByte(text[0]) && !std::isdigit(text[0]); }

std::vector<Token> tokensOf(std::string_view source) { return Preprocessor().run(cut(source)); }

}  // namespace vkscope::plugins::buffers
