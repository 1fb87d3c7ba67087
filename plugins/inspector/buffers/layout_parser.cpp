#include "plugins/inspector/buffers/layout_parser.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::buffers {
namespace {

constexpr uint32_t kDeepest = 32;
constexpr size_t kMostMembers = 4096;
constexpr const char* kOneBlock = "a layout describes one block; remove the other declarations";

constexpr std::string_view kIgnoredQualifiers[]{"highp",    "mediump",  "lowp",      "precise",  "coherent",
                                                "volatile", "readonly", "writeonly", "restrict", "static"};
constexpr std::string_view kLayoutWords[]{
    "std430", "std140",     "scalar",   "row_major",     "offset",           "column_major",
    "set",    "binding",    "location", "push_constant", "buffer_reference", "buffer_reference_align",
    "align",  "constant_id"};

// A member can be called "address" or "f16". One called "vec2" is a type after a forgotten semicolon.
bool isReserved(std::string_view word) {
  constexpr std::string_view kScalars[]{"bool", "int", "uint", "half", "float", "double"};
  const auto type = typeWords().find(word);
  return type != typeWords().end() &&
         (type->second.rows > 1 || word.ends_with("_t") || std::ranges::count(kScalars, word));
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
    bool pushed = false;
  };

  const Token& next() const { return tokens_[at_]; }
  bool accept(std::string_view word) {
    if (next().text != word) return false;
    ++at_;
    return true;
  }
  [[noreturn]] void expected(std::string_view what) const {
    const std::string found = next().text.empty() ? "the end" : text("\"{}\"", protocol::shortened(next().text));
    const bool isAscii = next().text.empty() || static_cast<unsigned char>(next().text[0]) < 0x80;
    failAt(next().place, text("expected {}, but found {}{}", what, found, isAscii ? "" : ", which is not ASCII"));
  }
  void expect(std::string_view word) {
    if (!accept(word)) expected(text("\"{}\"", word));
  }
  Token name(std::string_view what) {
    if (!next().isName()) expected(what);
    return tokens_[at_++];
  }
  void endStatement() {
    if (!next().text.empty() && next().text != "}") expect(";");
  }

  int64_t operand(uint32_t depth) {
    if (depth > kDeepest) failAt(next().place, text("this is nested deeper than the limit of {}", kDeepest));
    if (accept("-")) return -operand(depth + 1);
    if (accept("(")) {
      const int64_t value = expression(0, depth + 1);
      expect(")");
      return value;
    }
    std::string_view digits = next().text;
    if (const auto constant = constants_.find(digits); constant != constants_.end()) {
      ++at_;
      return constant->second;
    }
    if (digits.ends_with('u') || digits.ends_with('U')) digits.remove_suffix(1);
    const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
    uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data() + (hex ? 2 : 0), end, value,
                                               hex                       ? 16
                                               : digits.starts_with('0') ? 8
                                                                         : 10);
    if (error == std::errc::invalid_argument || stop != end)
      expected("a whole number, or a constant that is defined above");
    if (error != std::errc() || value >= spirv::kLargestType) failAt(next().place, "this number is too large");
    ++at_;
    return static_cast<int64_t>(value);
  }

  int64_t expression(size_t level, uint32_t depth) {
    // By rising precedence. A shift is two tokens.
    constexpr std::string_view kSigns[]{"<>", "+-", "*/%"};
    constexpr auto kLargest = int64_t{spirv::kLargestType};
    if (level == std::size(kSigns)) return operand(depth);
    int64_t value = expression(level + 1, depth);
    while (next().text.size() == 1 && kSigns[level].find(next().text) != std::string_view::npos) {
      const Token sign = tokens_[at_++];
      if (level == 0) expect(sign.text);
      int64_t other = expression(level + 1, depth);
      if (level == 0) other = int64_t{1} << std::clamp<int64_t>(other, 0, 62);
      if (sign.text == "*" || sign.text == "<") {
        if (__builtin_mul_overflow(value, other, &value)) value = kLargest;
      } else if (level == 1) {
        value += sign.text == "+" ? other : -other;
      } else {
        if (other == 0) failAt(sign.place, "this divides by zero");
        value = sign.text == "%" ? value % other : value / other;
      }
      if (value >= kLargest || value <= -kLargest) failAt(sign.place, "this number is too large");
    }
    return value;
  }

  uint64_t number() {
    const TextPlace place = next().place;
    const int64_t value = expression(0, 0);
    if (value < 0) failAt(place, text("this is {}, and cannot be negative", value));
    return value;
  }

  void skipTo(std::string_view one, std::string_view other) {
    while (!next().text.empty() && next().text != one && next().text != other) ++at_;
  }

  void parseConstant() {
    parseQualifiers();
    const auto type = typeWords().find(name("a type").text);
    if (type == typeWords().end() || type->second.rows > 1 || spirv::isFloat(type->second.scalar) ||
        type->second.scalar == spirv::Scalar::Bool)
      return skipTo(";", ";");
    do {
      const Token constant = name("a constant's name");
      expect("=");
      const int64_t value = expression(0, 0);
      constants_[constant.text] = value;
    } while (accept(","));
    endStatement();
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
    if (word.text == "push_constant") qualifiers.pushed = true;
    if (word.text == "offset") {
      expect("=");
      qualifiers.member.offset = number();
    } else if (word.text == "align") {
      expect("=");
      qualifiers.member.align = number();
      if (!std::has_single_bit(qualifiers.member.align.value_or(0)))
        failAt(word.place, "an alignment is a power of two");
    } else if (accept("=")) {
      skipTo(",", ")");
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
    if (accept("const")) {
      parseConstant();
    } else if (accept("struct")) {
      const Token word = name("the structure's name");
      known_.erase(word.text);
      Structure structure = parseBody(word);
      known_[word.text] = {.structure = found_.structures.size()};
      found_.structures.push_back(std::move(structure));
      if (next().isName() && !isType(next().text) && next().text != "struct" && next().text != "layout")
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
    for (Declaration& each : block.members)
      if (!each.align) each.align = qualifiers.member.align;
    if (next().isName()) ++at_;
    // An array of descriptors has no bearing on one buffer.
    if (accept("[")) {
      if (next().text != "]") number();
      expect("]");
    }
    endStatement();
    if (!buffer_.members.empty() && !bufferIsReference_) {
      if (qualifiers.reference) return;
      failAt(word.place, kOneBlock);
    }
    buffer_ = std::move(block);
    bufferIsReference_ = qualifiers.reference;
    found_.packing = qualifiers.packing;
    found_.isBlock = true;
    found_.uniform = uniform && !qualifiers.pushed;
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
    if (&into == &buffer_ && std::exchange(bufferIsReference_, false)) {
      buffer_ = {};
      found_ = {std::move(found_.structures)};
    }
    if (&into == &buffer_ && found_.isBlock) failAt(next().place, kOneBlock);
    if (next().text == ",") expected("a name");
    do {
      Declaration member = type;
      member.place = next().place;
      if (isReserved(next().text)) expected("a name or \";\"");
      if (next().isName()) member.name = name("a name").text;
      if (member.name.empty()) member.name = into.members.empty() ? "value" : text("value{}", into.members.size());
      if (std::ranges::count(into.members, member.name, &Declaration::name))
        failAt(member.place, text("there is already a member called \"{}\"", member.name));
      const std::vector<uint64_t> outer = parseLengths();
      member.lengths.insert(member.lengths.begin(), outer.begin(), outer.end());
      if (accept(":")) name("a semantic");
      const size_t depth = member.lengths.size() + (member.structure ? found_.structures[*member.structure].depth : 0);
      if (depth >= kDeepest) failAt(member.place, text("types are nested deeper than the limit of {}", kDeepest));
      if (into.members.size() >= kMostMembers)
        failAt(member.place, text("there are more members than the limit of {}", kMostMembers));
      into.depth = std::max(into.depth, uint32_t(depth + 1));
      into.members.push_back(std::move(member));
      type.offset.reset();
    } while (accept(","));
    endStatement();
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  std::map<std::string_view, int64_t> constants_;
  std::map<std::string_view, Declaration> known_;  // Structures and references.
  Structure buffer_;
  bool bufferIsReference_ = false;  // Which stands only until something else is declared.
  Declarations found_;
};

}  // namespace

Declarations parseLayout(std::string_view source) { return Parser(source).parse(); }

}  // namespace vkscope::plugins::buffers
