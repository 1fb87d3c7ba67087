// JSON as text, faults as values, and conversion to and from the schema's types, with no JSON library in sight.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "protocol/fault_code.h"

namespace vkscope::protocol {

// The text of one well-formed JSON value.
struct Json {
  std::string text = "null";

  bool operator==(const Json&) const = default;
};

// Bytes that travel as base64.
struct Binary {
  std::vector<uint8_t> bytes;
};

// A JSON-RPC error.
struct Fault {
  FaultCode code = FaultCode::Internal;
  std::string message;
};

// A value, or why there is none.
template <class T>
class [[nodiscard]] Outcome {
 public:
  Outcome(T value) : state_(std::move(value)) {}
  Outcome(Fault fault) : state_(std::move(fault)) {}

  explicit operator bool() const { return state_.index() == 0; }
  // Throws when there is a value.
  const Fault& fault() const { return std::get<Fault>(state_); }
  // Throws the fault's message when there is none.
  const T& value() const& {
    expectValue();
    return std::get<T>(state_);
  }
  T value() && {
    expectValue();
    return std::get<T>(std::move(state_));
  }

 private:
  void expectValue() const {
    if (!*this) throw std::runtime_error(fault().message);
  }

  std::variant<T, Fault> state_;
};

// Both exist for every struct in protocol/parts/. Bytes that are not UTF-8 are encoded as U+FFFD. A value that does
// not fit the schema is an InvalidParams fault, which names the field and what was expected.
template <class T>
Json encode(const T& value);
template <class T>
Outcome<T> decode(const Json& json);

template <>
inline Json encode(const Json& value) {
  return value;
}
template <>
inline Outcome<Json> decode(const Json& json) {
  return json;
}

inline constexpr int kMaxNesting = 128;

// Checks text from outside: a ParseError fault says where it is not JSON, or that it is nested too deeply.
Outcome<Json> parseJson(std::string_view text);

// A JSON string.
Json quote(std::string_view text);

// With line breaks and indentation, for people.
std::string indented(const Json& json);

}  // namespace vkscope::protocol
