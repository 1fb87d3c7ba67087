#include "plugins/shaders/expression.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <utility>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::shaders {
namespace {

using spirv::Scalar;

constexpr size_t kLongest = 1000;  // It bounds the nesting too.

struct Operator {
  std::string_view sign;
  int binding = 0;
};
// One that begins another comes after it.
constexpr Operator kOperators[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
                                   {"!=", 6}, {"<<", 8}, {">>", 8}, {"<=", 7}, {">=", 7}, {"<", 7},
                                   {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

struct Operand {
  Scalar scalar = Scalar::Int32;
  spirv::Number number;

  double real() const { return spirv::toDouble(number); }
  uint64_t bits() const {
    return std::visit([](auto value) { return static_cast<uint64_t>(value); }, number);
  }
};

Operand truth(bool value) { return {Scalar::Bool, uint64_t{value}}; }
Operand ofReal(Scalar scalar, double value) {
  return {scalar, scalar == Scalar::Float64 ? value : double{static_cast<float>(value)}};
}
Operand ofBits(Scalar scalar, uint64_t bits) {
  if (scalar == Scalar::Int32) return {scalar, int64_t{static_cast<int32_t>(bits)}};
  if (scalar == Scalar::Uint32) return {scalar, uint64_t{static_cast<uint32_t>(bits)}};
  return scalar == Scalar::Int64 ? Operand{scalar, static_cast<int64_t>(bits)} : Operand{scalar, bits};
}

// GLSL's implicit conversions, with narrow types widened to 32 bits.
Scalar commonType(Scalar a, Scalar b) {
  const auto has = [&](Scalar scalar) { return a == scalar || b == scalar; };
  if (has(Scalar::Float64)) return Scalar::Float64;
  if (spirv::isFloat(a) || spirv::isFloat(b)) return Scalar::Float32;
  for (const Scalar each : {Scalar::Address, Scalar::Uint64, Scalar::Int64, Scalar::Uint32})
    if (has(each)) return each;
  return Scalar::Int32;
}

template <class T>
std::optional<Operand> compare(std::string_view sign, T a, T b) {
  if (sign == "==" || sign == "!=") return truth((a == b) == (sign == "=="));
  if (sign == "<" || sign == ">") return truth(sign == "<" ? a < b : a > b);
  if (sign == "<=" || sign == ">=") return truth(sign == "<=" ? a <= b : a >= b);
  return std::nullopt;
}

Operand operateOnReals(std::string_view sign, Scalar scalar, double a, double b) {
  if (const std::optional<Operand> compared = compare(sign, a, b)) return *compared;
  switch (sign[0]) {
    case '+': return ofReal(scalar, a + b);
    case '-': return ofReal(scalar, a - b);
    case '*': return ofReal(scalar, a * b);
    case '/': return ofReal(scalar, a / b);
    default: fail(ErrorCode::InvalidParams, "\"{}\" takes integers", sign);
  }
}

Operand operate(std::string_view sign, const Operand& left, const Operand& right) {
  const bool shifts = sign == "<<" || sign == ">>";
  const Scalar scalar = commonType(left.scalar, shifts && !spirv::isFloat(right.scalar) ? left.scalar : right.scalar);
  if (spirv::isFloat(scalar))
    return operateOnReals(sign, scalar, ofReal(scalar, left.real()).real(), ofReal(scalar, right.real()).real());
  const uint64_t a = ofBits(scalar, left.bits()).bits();
  const uint64_t b = ofBits(scalar, right.bits()).bits();
  const bool isSigned = scalar == Scalar::Int32 || scalar == Scalar::Int64;
  const auto x = static_cast<int64_t>(a);
  const auto y = static_cast<int64_t>(b);
  if (const std::optional<Operand> compared = isSigned ? compare(sign, x, y) : compare(sign, a, b)) return *compared;
  if (shifts && b >= uint64_t{spirv::sizeOf(scalar)} * 8) fail(ErrorCode::InvalidParams, "a shift by {} is too far", y);
  switch (sign[0]) {
    case '+': return ofBits(scalar, a + b);
    case '-': return ofBits(scalar, a - b);
    case '*': return ofBits(scalar, a * b);
    case '&': return ofBits(scalar, a & b);
    case '|': return ofBits(scalar, a | b);
    case '^': return ofBits(scalar, a ^ b);
    case '<': return ofBits(scalar, a << b);
    case '>': return ofBits(scalar, isSigned ? static_cast<uint64_t>(x >> b) : a >> b);
    default: break;
  }
  if (b == 0) fail(ErrorCode::InvalidParams, "an integer is divided by zero");
  if (!isSigned) return ofBits(scalar, sign == "/" ? a / b : a % b);
  // The host traps on the least integer over -1.
  if (y == -1) return ofBits(scalar, sign == "/" ? 0 - a : 0);
  return ofBits(scalar, static_cast<uint64_t>(sign == "/" ? x / y : x % y));
}

bool isInName(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter == '@' || letter == '$';
}

// Works an expression out as it reads it. With no state it only reads, and every value is null.
class Evaluator {
 public:
  Evaluator(const RunState* state, size_t frame, std::string_view expression)
      : state_(state), frame_(frame), rest_(expression) {}

  struct Term {
    const ValueTree* value = nullptr;
    std::string name;  // For errors.
  };

  Term whole() {
    if (rest_.size() > kLongest) fail(ErrorCode::InvalidParams, "an expression has at most {} characters", kLongest);
    Term term = binary(1);
    if (skipSpaces(); !rest_.empty()) refuse("an operator");
    return term;
  }

  Operand operandOf(const Term& term) const {
    const ValueTree& value = *term.value;
    const spirv::ValueType& type = state_->shapes()[value.type];
    if (value.number) return {type.scalar, *value.number};
    if (!value.parts.empty())
      fail(ErrorCode::InvalidParams, "{} is no single number; name a part of it, such as {}", term.name,
           nameOfPart(term.name, value.parts.begin()->first.second));
    fail(ErrorCode::InvalidParams, "the invocation has not read or written {} at this step", term.name);
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(ErrorCode::InvalidParams, "expected {} {}", expected,
         rest_.empty() ? "at the end" : text("at \"{}\"", protocol::shortened(rest_)));
  }

  void skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool take(std::string_view sign) {
    if (skipSpaces(); !rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }
  void expect(std::string_view sign) {
    if (!take(sign)) refuse(text("\"{}\"", sign));
  }
  std::string word() {
    skipSpaces();
    size_t end = rest_.starts_with('%') ? 1 : 0;
    while (end < rest_.size() && isInName(rest_[end])) ++end;
    if (end == 0) refuse("a name or a number");
    return std::string(std::exchange(rest_, rest_.substr(end)).substr(0, end));
  }

  Term made(const Operand& operand) {
    if (!state_) return {};
    return {&made_.emplace_back(ValueTree{state_->shapes().typeOf(operand.scalar), operand.number}),
            spirv::spell(operand.scalar, operand.number)};
  }

  Term binary(int binding) {
    for (Term left = unary();;) {
      skipSpaces();
      const auto* found =
          std::ranges::find_if(kOperators, [&](const Operator& each) { return rest_.starts_with(each.sign); });
      if (found == std::end(kOperators) || found->binding < binding) return left;
      take(found->sign);
      if (found->sign != "&&" && found->sign != "||") {
        const Term right = binary(found->binding + 1);
        if (state_) left = made(operate(found->sign, operandOf(left), operandOf(right)));
        continue;
      }
      const RunState* const state = state_;
      const bool isDecided = state && (operandOf(left).real() != 0) == (found->sign == "||");
      if (isDecided) state_ = nullptr;
      const Term right = binary(found->binding + 1);
      state_ = state;
      if (state) left = made(truth(operandOf(isDecided ? left : right).real() != 0));
    }
  }

  Term unary() {
    for (const std::string_view sign : {"-", "!", "~"}) {
      if (!take(sign)) continue;
      const Term term = unary();
      if (!state_) return {};
      const Operand operand = operandOf(term);
      if (sign == "!") return made(truth(operand.real() == 0));
      return made(operate(sign == "-" ? "*" : "^", operand, {Scalar::Int32, int64_t{-1}}));
    }
    for (Term term = primary();;) {
      if (take(".")) {
        term = member(term, word());
      } else if (take("[")) {
        term = element(term);
      } else {
        return term;
      }
    }
  }

  Term primary() {
    if (take("(")) {
      Term term = binary(1);
      expect(")");
      return term;
    }
    if (!rest_.empty() && (std::isdigit(static_cast<unsigned char>(rest_[0])) || rest_[0] == '.'))
      return made(literal());
    std::string name = word();
    if (name == "true" || name == "false") return made(truth(name == "true"));
    if (take("(")) return call(name);
    if (!state_) return {};
    // Compilers of HLSL put dots in the names of variables.
    const std::string first = name;
    while (!state_->find(frame_, name) && take(".")) name += "." + word();
    if (const ValueTree* value = state_->find(frame_, name)) return {value, name};
    fail(ErrorCode::InvalidParams, "the invocation has not read or written \"{}\" at this step", first);
  }

  Operand literal() {
    const std::string digits(rest_);
    char* realEnd = nullptr;
    char* integerEnd = nullptr;
    const double real = std::strtod(digits.c_str(), &realEnd);
    const uint64_t integer = std::strtoull(digits.c_str(), &integerEnd, 0);
    if (realEnd == digits.c_str()) refuse("a number");
    rest_.remove_prefix(realEnd - digits.c_str());
    const std::string suffix = !rest_.empty() && isInName(rest_[0]) ? word() : "";
    if (suffix == "lf" || suffix == "LF") return ofReal(Scalar::Float64, real);
    if (suffix == "f" || suffix == "F" || (suffix.empty() && realEnd != integerEnd))
      return ofReal(Scalar::Float32, real);
    if (realEnd != integerEnd || !(suffix.empty() || suffix == "u" || suffix == "U"))
      fail(ErrorCode::InvalidParams, "a number cannot end in \"{}\"", suffix);
    if (integer > UINT32_MAX)
      return ofBits(suffix.empty() && integer <= INT64_MAX ? Scalar::Int64 : Scalar::Uint64, integer);
    return ofBits(suffix.empty() && integer <= INT32_MAX ? Scalar::Int32 : Scalar::Uint32, integer);
  }

  // Of a vector or any other whole, isnan and isinf say whether some known number of it is so.
  static bool anyIs(const ValueTree& value, bool isNaN) {
    if (value.number)
      return isNaN ? std::isnan(spirv::toDouble(*value.number)) : std::isinf(spirv::toDouble(*value.number));
    return std::ranges::any_of(value.parts, [&](const auto& part) { return anyIs(part.second, isNaN); });
  }

  Term call(const std::string& name) {
    if (name != "abs" && name != "isnan" && name != "isinf")
      fail(ErrorCode::InvalidParams, "there is no function \"{}\": there are abs, isnan and isinf", name);
    const Term argument = binary(1);
    expect(")");
    if (!state_) return {};
    if (name != "abs" && !argument.value->parts.empty()) return made(truth(anyIs(*argument.value, name == "isnan")));
    const Operand operand = operandOf(argument);
    if (name != "abs") return made(truth(anyIs(*argument.value, name == "isnan")));
    return made(std::signbit(operand.real()) ? operate("*", operand, {Scalar::Int32, int64_t{-1}}) : operand);
  }

  // Null for one that its type does not have, and that was never seen.
  const ValueTree* partOf(const ValueTree& whole, const std::string& name) {
    const ValueShapes::Part part = state_->shapes().partOf(whole.type, name);
    if (const auto known = whole.parts.find(part.key); known != whole.parts.end()) return &known->second;
    return part.type == ValueTree::kNoType ? nullptr : &made_.emplace_back(ValueTree{part.type});
  }

  Term member(const Term& whole, const std::string& name) {
    if (!state_) return {};
    if (const ValueTree* part = partOf(*whole.value, name)) return {part, nameOfPart(whole.name, name)};
    const ValueShapes& shapes = state_->shapes();
    const spirv::ValueType& type = shapes[whole.value->type];
    ValueTree swizzled{shapes.typeOf(type.scalar, static_cast<uint32_t>(name.size()))};
    bool fits =
        type.kind == spirv::ValueType::Kind::Numbers && swizzled.type != ValueTree::kNoType && !name.starts_with('[');
    for (size_t i = 0; fits && i < name.size(); ++i) {
      const ValueTree* part = partOf(*whole.value, name.substr(i, 1));
      fits = part != nullptr;
      if (fits) swizzled.parts[shapes.partOf(swizzled.type, text("[{}]", i)).key] = *part;
    }
    if (!fits) fail(ErrorCode::InvalidParams, "{} has no part \"{}\" that is known at this step", whole.name, name);
    return {&made_.emplace_back(std::move(swizzled)), nameOfPart(whole.name, name)};
  }

  // A texel has several coordinates.
  Term element(const Term& whole) {
    std::string indices;
    do {
      const Term index = binary(1);
      if (!state_) continue;
      const Operand operand = operandOf(index);
      indices += (indices.empty() ? "" : ", ") + spirv::spell(operand.scalar, operand.number);
    } while (take(","));
    expect("]");
    return member(whole, "[" + indices + "]");
  }

  const RunState* state_;
  size_t frame_;
  std::string_view rest_;
  std::deque<ValueTree> made_;
};

}  // namespace

ValueTree evaluate(const RunState& state, size_t frame, std::string_view expression) {
  Evaluator evaluator(&state, frame, expression);
  return *evaluator.whole().value;
}

bool holds(const RunState& state, std::string_view condition) {
  Evaluator evaluator(&state, 0, condition);
  return evaluator.operandOf(evaluator.whole()).real() != 0;
}

void checkSyntax(std::string_view expression) { Evaluator(nullptr, 0, expression).whole(); }

}  // namespace vkscope::plugins::shaders
