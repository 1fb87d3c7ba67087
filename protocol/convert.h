// What the generated conversions are made of. Only protocol/ includes this.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <type_traits>

#include "protocol/json.h"

namespace vkscope::protocol {

// Generated for each type: an enum's `words`, or a struct's `fields` with its `read` and `write`.
template <class T>
struct Shape;

struct Field {
  std::string_view name;
  bool required = false;
  int64_t minimum = std::numeric_limits<int64_t>::min();
  uint64_t maximum = std::numeric_limits<uint64_t>::max();
};

// One place in a parsed document. The first thing found wrong is kept in `problem`, and reading goes on with zeros.
class Source {
 public:
  Source(const nlohmann::json& value, std::string place, std::string& problem)
      : value_(&value), place_(std::move(place)), problem_(&problem) {}

  bool isNull() const;
  void read(bool& into) const;
  void read(double& into) const;
  void read(std::string& into) const;
  void read(Binary& into) const;
  void read(Json& into) const;
  uint64_t unsignedInteger(uint64_t minimum, uint64_t maximum) const;
  int64_t signedInteger(int64_t minimum, int64_t maximum) const;
  size_t word(std::span<const std::string_view> words) const;
  std::vector<Source> items() const;
  // Refuses anything but an object that has only these fields.
  void expectObject(std::span<const Field> fields) const;
  // Nothing when it is absent, or optional and null.
  std::optional<Source> member(const Field& field) const;

 private:
  void refuse(const std::string& problem) const;
  void expected(const std::string& what) const;
  std::string placeOf(std::string_view member) const;

  const nlohmann::json* value_;
  std::string place_;
  std::string* problem_;
};

// A ParseError fault, or nothing when `into` now holds the document.
std::optional<Fault> parseInto(nlohmann::json& into, std::string_view text);
// Parses the text and gives its top to `read`.
std::optional<Fault> readDocument(const Json& json, const std::function<void(const Source&)>& read);

// Begins a member of the object that `out` ends in.
void writeName(std::string& out, std::string_view name);
void write(std::string& out, double value);
void write(std::string& out, const Binary& value);
void write(std::string& out, const Json& value);

template <class T>
std::string_view wordOf(T value) {
  return Shape<T>::words[static_cast<size_t>(value)];
}

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
constexpr bool kIsVector = false;
template <class T>
constexpr bool kIsVector<std::vector<T>> = true;

// Nothing below is inlined: there are thousands of fields, and each is then one call to compile.
template <class T>
[[gnu::noinline]] void read(const Source& source, const Field& field, T& into);
template <class T>
[[gnu::noinline]] void write(std::string& out, const T& value);

template <class T>
[[gnu::noinline]] void readMember(const Source& source, const Field& field, T& into) {
  if (const std::optional<Source> found = source.member(field)) read(*found, field, into);
}

template <class T>
[[gnu::noinline]] void writeMember(std::string& out, const Field& field, const T& member) {
  if constexpr (kIsOptional<T>)
    if (!member && !field.required) return;
  writeName(out, field.name);
  write(out, member);
}

template <class T>
void read(const Source& source, const Field& field, T& into) {
  if constexpr (requires { source.read(into); }) {
    source.read(into);
  } else if constexpr (kIsOptional<T>) {
    if (!source.isNull()) read(source, field, into.emplace());
  } else if constexpr (kIsVector<T>) {
    for (const Source& item : source.items()) read(item, field, into.emplace_back());
  } else if constexpr (std::is_enum_v<T>) {
    into = static_cast<T>(source.word(Shape<T>::words));
  } else if constexpr (std::is_integral_v<T>) {
    const uint64_t maximum = std::min<uint64_t>(field.maximum, std::numeric_limits<T>::max());
    if constexpr (std::is_signed_v<T>)
      into = source.signedInteger(field.minimum, static_cast<int64_t>(maximum));
    else
      into = static_cast<T>(source.unsignedInteger(std::max<int64_t>(field.minimum, 0), maximum));
  } else {
    // Unknown fields come first, since a misspelt name also looks like a missing one.
    source.expectObject(Shape<T>::fields);
    Shape<T>::read(source, into);
  }
}

template <class T>
void write(std::string& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    out += std::to_string(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out += quote(value).text;
  } else if constexpr (std::is_enum_v<T>) {
    out += quote(wordOf(value)).text;
  } else if constexpr (kIsOptional<T>) {
    if (value)
      write(out, *value);
    else
      out += "null";
  } else if constexpr (kIsVector<T>) {
    out += '[';
    for (const auto& item : value) {
      if (out.back() != '[') out += ',';
      write(out, item);
    }
    out += ']';
  } else {
    out += '{';
    Shape<T>::write(out, value);
    out += '}';
  }
}

template <class T>
Json encode(const T& value) {
  Json json{""};
  write(json.text, value);
  return json;
}

template <class T>
Outcome<T> decode(const Json& json) {
  T value;
  if (std::optional<Fault> fault = readDocument(json, [&](const Source& top) { read(top, Field{}, value); }))
    return std::move(*fault);
  return value;
}

}  // namespace vkscope::protocol
