#include "plugins/inspector/buffers/layout_parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::buffers {
namespace {

constexpr uint32_t kDeepest = 32;

constexpr std::string_view kIgnoredQualifiers[]{"highp",    "mediump",  "lowp",      "precise",  "coherent",
                                                "volatile", "readonly", "writeonly", "restrict", "static"};
constexpr std::string_view kLayoutWords[]{
    "std430", "std140",  "scalar",   "row_major",     "offset",           "column_major",
    "set",    "binding", "location", "push_constant", "buffer_reference", "buffer_reference_align"};

struct Token {
  std::string_view text;  // Empty at the end.
  TextPlace place;
};

bool isWordByte(unsigned char byte) { return std::isalnum(byte) || byte == '_'; }
bool isName(std::string_view word) { return !word.empty() && isWordByte(word[0]) && !std::isdigit(word[0]); }
bool continuesCharacter(unsigned char byte) { return (byte & 0xc0) == 0x80; }

std::vector<Token> tokensOf(std::string_view rest) {
  std::vector<Token> tokens;
  TextPlace place;
  TextPlace end;
  while (!rest.empty()) {
    size_t length = 1;
    // A byte order mark and a no-break space come with text that is pasted.
    bool blank = std::isspace(static_cast<unsigned char>(rest[0])) || rest.starts_with("\xef\xbb\xbf") ||
                 rest.starts_with("\xc2\xa0");
    if (rest.starts_with("//") || (rest[0] == '#' && !rest.starts_with("#define"))) {
      length = std::min(rest.find_first_of("\r\n"), rest.size());
      blank = true;
    } else if (rest.starts_with("/*")) {
      if (rest.find("*/", 2) == std::string_view::npos) failAt(place, "this comment is never closed");
      length = rest.find("*/", 2) + 2;
      blank = true;
    } else {
      const auto goesOn = isWordByte(rest[0]) ? isWordByte : continuesCharacter;
      while (length < rest.size() && goesOn(rest[length])) ++length;
    }
    if (!blank) tokens.push_back({rest.substr(0, length), place});
    for (const char each : rest.substr(0, length))
      place =
          each == '\n' ? TextPlace{place.line + 1, 1} : TextPlace{place.line, place.column + !continuesCharacter(each)};
    if (!blank) end = place;
    rest.remove_prefix(length);
  }
  tokens.push_back({{}, end});
  return tokens;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokensOf(source)) {}

  Declarations parse() {
    while (!next().text.empty()) parseStatement();
    if (!buffer_.members.empty()) {
      found_.structures.push_back(std::move(buffer_));
    } else if (found_.structures.empty()) {
      failAt(next().place, "nothing is declared; try \"vec3 position; uint id;\"");
    }
    return std::move(found_);
  }

 private:
  struct Qualifiers {
    Declaration member;
    std::optional<Packing> packing;
    bool reference = false;
  };

  const Token& next() const { return tokens_[at_]; }
  bool accept(std::string_view word) {
    if (next().text != word) return false;
    ++at_;
    return true;
  }
  [[noreturn]] void expected(std::string_view what) const {
    const std::string found = next().text.empty() ? "the end" : text("\"{}\"", protocol::shortened(next().text));
    failAt(next().place, text("expected {}, but found {}", what, found));
  }
  void expect(std::string_view word) {
    if (!accept(word)) expected(text("\"{}\"", word));
  }
  Token name(std::string_view what) {
    if (!isName(next().text)) expected(what);
    return tokens_[at_++];
  }
  void endStatement() {
    if (!next().text.empty() && next().text != "}") expect(";");
  }

  uint64_t factor() {
    std::string_view digits = next().text;
    if (const auto constant = constants_.find(digits); constant != constants_.end()) {
      ++at_;
      return constant->second;
    }
    if (digits.ends_with('u') || digits.ends_with('U')) digits.remove_suffix(1);
    const bool hex = digits.starts_with("0x");
    uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data() + (hex ? 2 : 0), end, value, hex ? 16 : 10);
    if (error != std::errc() || stop != end) expected("a whole number, or a constant that is defined above");
    ++at_;
    return value;
  }

  uint64_t number() {
    const TextPlace place = next().place;
    uint64_t value = 1;
    do {
      if (__builtin_mul_overflow(value, factor(), &value) || value >= spirv::kLargestType)
        failAt(place, "this number is too large");
    } while (accept("*"));
    return value;
  }

  void parseLayoutWord(Qualifiers& qualifiers) {
    const Token word = name("a word such as \"std430\"");
    if (std::ranges::count(kLayoutWords, word.text) == 0)
      failAt(word.place, text("unknown qualifier \"{}\"{}", protocol::shortened(word.text),
                              protocol::suggestion(word.text, kLayoutWords)));
    if (const auto* packing = std::ranges::find(kPackings, word.text); packing != std::end(kPackings))
      qualifiers.packing = Packing(packing - kPackings);
    if (word.text.ends_with("_major")) qualifiers.member.rowMajor = word.text == "row_major";
    if (word.text == "buffer_reference") qualifiers.reference = true;
    if (word.text == "offset") {
      expect("=");
      qualifiers.member.offset = number();
    } else if (accept("=") && !next().text.empty()) {
      ++at_;
    }
  }

  Qualifiers parseQualifiers() {
    Qualifiers qualifiers;
    for (;;) {
      if (accept("layout")) {
        expect("(");
        for (bool more = true; more; more = accept(",")) parseLayoutWord(qualifiers);
        expect(")");
      } else if (next().text == "row_major" || next().text == "column_major") {
        parseLayoutWord(qualifiers);
      } else if (std::ranges::count(kIgnoredQualifiers, next().text)) {
        ++at_;
      } else {
        return qualifiers;
      }
    }
  }

  void parseStatement() {
    if (accept(";")) return;
    const Qualifiers qualifiers = parseQualifiers();
    if (qualifiers.packing && !qualifiers.reference) found_.packing = qualifiers.packing;
    if (const bool define = accept("#"); define || accept("const")) {
      name("a type");
      const Token constant = name("a constant's name");
      if (!define) expect("=");
      const uint64_t value = number();
      constants_[constant.text] = value;
    } else if (accept("struct")) {
      const Token word = name("the structure's name");
      known_.erase(word.text);
      Structure structure = parseBody(word);
      known_[word.text] = {.structure = found_.structures.size()};
      found_.structures.push_back(std::move(structure));
      if (isName(next().text) && !isType(next().text) && next().text != "struct" && next().text != "layout")
        parseNames(known_[word.text], buffer_);
    } else if (const bool uniform = accept("uniform"); uniform || accept("buffer")) {
      parseBlock(qualifiers, uniform);
    } else {
      parseMember(qualifiers, buffer_);
    }
  }

  void parseBlock(const Qualifiers& qualifiers, bool uniform) {
    const Token word = name("the block's name");
    if (qualifiers.reference) known_[word.text] = {.numbers = {spirv::Scalar::Address}};
    if (qualifiers.reference && accept(";")) return;
    Structure block = parseBody(word);
    if (isName(next().text)) ++at_;
    // An array of descriptors has no bearing on one buffer.
    if (accept("[")) {
      if (next().text != "]") number();
      expect("]");
    }
    endStatement();
    if (!buffer_.members.empty() && !bufferIsReference_) {
      if (qualifiers.reference) return;
      failAt(word.place, "a layout describes one block; remove the others");
    }
    buffer_ = std::move(block);
    bufferIsReference_ = qualifiers.reference;
    found_.packing = qualifiers.packing;
    found_.uniform = uniform;
    found_.rowMajor = qualifiers.member.rowMajor.value_or(false);
  }

  Structure parseBody(const Token& word) {
    Structure structure{std::string(word.text)};
    expect("{");
    while (!accept("}")) {
      if (next().text.empty()) expected("\"}\"");
      if (!accept(";")) parseMember(parseQualifiers(), structure);
    }
    if (structure.members.empty()) failAt(word.place, text("{} has no members", structure.name));
    return structure;
  }

  bool isType(std::string_view word) const { return known_.contains(word) || typeWords().contains(word); }

  [[noreturn]] void refuseType(const Token& word) const {
    std::vector<std::string_view> valid{"float", "struct", "layout", "buffer", "uniform"};
    for (const auto& each : known_) valid.push_back(each.first);
    for (const auto& each : typeWords()) valid.emplace_back(each.first);
    std::string advice = protocol::suggestion(word.text, valid);
    if (!advice.ends_with('?'))
      advice = "; use a type such as float, half, uint8_t, vec3 or mat4, or a struct from above";
    failAt(word.place, text("unknown type \"{}\"{}", protocol::shortened(word.text), advice));
  }

  void parseMember(const Qualifiers& qualifiers, Structure& into) {
    if (&into == &buffer_ && std::exchange(bufferIsReference_, false)) buffer_ = {};
    const Token word = name("a type");
    Declaration type = qualifiers.member;
    if (accept("*")) {
      type.numbers = {spirv::Scalar::Address};
    } else if (const auto own = known_.find(word.text); own != known_.end()) {
      type.numbers = own->second.numbers;
      type.structure = own->second.structure;
    } else if (const auto standard = typeWords().find(word.text); standard != typeWords().end()) {
      type.numbers = standard->second;
    } else {
      refuseType(word);
    }
    type.lengths = parseLengths();
    parseNames(type, into);
  }

  std::vector<uint64_t> parseLengths() {
    std::vector<uint64_t> lengths;
    for (; accept("["); expect("]")) {
      const TextPlace place = next().place;
      const bool open = next().text == "]";
      lengths.push_back(open ? 0 : number());
      if (!open && lengths.back() == 0) failAt(place, "an array cannot be empty");
    }
    return lengths;
  }

  void parseNames(Declaration type, Structure& into) {
    do {
      Declaration member = type;
      member.place = next().place;
      if (isName(next().text)) member.name = name("a name").text;
      if (member.name.empty()) member.name = into.members.empty() ? "value" : text("value{}", into.members.size());
      if (std::ranges::count(into.members, member.name, &Declaration::name))
        failAt(member.place, text("there is already a member called \"{}\"", member.name));
      const std::vector<uint64_t> outer = parseLengths();
      member.lengths.insert(member.lengths.begin(), outer.begin(), outer.end());
      if (accept(":")) name("a semantic");
      const size_t depth = member.lengths.size() + (member.structure ? found_.structures[*member.structure].depth : 0);
      if (depth >= kDeepest) failAt(member.place, "types are nested too deeply");
      if (into.members.size() >= 4096) failAt(member.place, "there are too many members");
      into.depth = std::max(into.depth, uint32_t(depth + 1));
      into.members.push_back(std::move(member));
      type.offset.reset();
    } while (accept(","));
    endStatement();
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  std::map<std::string_view, uint64_t> constants_;
  std::map<std::string_view, Declaration> known_;  // Structures and references.
  Structure buffer_;
  bool bufferIsReference_ = false;  // Which stands only until something else is declared.
  Declarations found_;
};

}  // namespace

void failAt(TextPlace place, const std::string& message) {
  fail(ErrorCode::InvalidParams, "line {}, column {} of the layout: {}", place.line, place.column, message);
}

Declarations parseLayout(std::string_view source) { return Parser(source).parse(); }

}  // namespace vkscope::plugins::buffers
