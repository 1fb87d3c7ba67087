#include "protocol/convert.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "protocol/base64.h"
#include "protocol/spelling.h"

namespace vkscope::protocol {
namespace {

using nlohmann::json;

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

// Printing a document recurses, so its depth is checked before it is built.
bool nestedTooDeeply(std::string_view text) {
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    if (text[i] == '"')
      inString = !inString;
    else if (inString)
      i += text[i] == '\\' ? 1 : 0;
    else if (text[i] == '[' || text[i] == '{')
      ++depth;
    else if (text[i] == ']' || text[i] == '}')
      --depth;
  }
  return depth > kMaxNesting;
}

std::string describe(const json& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "an object";
  return shortened(dump(value));
}

// Some languages have one kind of number and write 3 as 3.0, which JSON Schema counts as an integer.
bool isWholeFloat(const json& value) {
  return value.is_number_float() && std::abs(value.get<double>()) < 0x1p63 &&
         std::trunc(value.get<double>()) == value.get<double>();
}

}  // namespace

std::optional<Fault> parseInto(json& into, std::string_view text) {
  if (nestedTooDeeply(text))
    return Fault{FaultCode::ParseError, "the JSON is nested more than " + std::to_string(kMaxNesting) + " deep"};
  try {
    into = json::parse(text);
    return std::nullopt;
  } catch (const json::exception& problem) {
    // The library's message opens with its own code in brackets, and may end with a token of any length.
    const std::string_view message = problem.what();
    return Fault{FaultCode::ParseError, "not valid JSON: " + shortened(message.substr(message.find("] ") + 2), 240)};
  }
}

Outcome<Json> parseJson(std::string_view text) {
  json value;
  if (std::optional<Fault> fault = parseInto(value, text)) return std::move(*fault);
  return Json{dump(value)};
}

std::optional<Fault> readDocument(const Json& json, const std::function<void(const Source&)>& read) {
  nlohmann::json value;
  if (std::optional<Fault> fault = parseInto(value, json.text)) return fault;
  std::string problem;
  read(Source(value, "", problem));
  if (problem.empty()) return std::nullopt;
  return Fault{FaultCode::InvalidParams, problem};
}

Json quote(std::string_view text) { return {dump(text)}; }

std::string indented(const Json& json) { return nlohmann::ordered_json::parse(json.text).dump(2); }

void writeName(std::string& out, std::string_view name) {
  out.append(out.back() == '{' ? "\"" : ",\"").append(name).append("\":");
}

void write(std::string& out, double value) { out += dump(value); }

void write(std::string& out, const Binary& value) { out.append("\"").append(toBase64(value.bytes)).append("\""); }

// Going through a JSON string and back replaces what is not UTF-8, and changes nothing else.
void write(std::string& out, const Json& value) { out += json::parse(dump(value.text)).get<std::string>(); }

bool Source::isNull() const { return value_->is_null(); }

void Source::read(bool& into) const {
  if (!value_->is_boolean()) return expected("true or false");
  into = value_->get<bool>();
}

void Source::read(double& into) const {
  if (!value_->is_number()) return expected("a number");
  into = value_->get<double>();
}

void Source::read(std::string& into) const {
  if (!value_->is_string()) return expected("a string");
  into = value_->get<std::string>();
  // The system would take the part before it for a whole path.
  if (into.find('\0') != std::string::npos) expected("a string with no NUL character");
}

void Source::read(Binary& into) const {
  auto bytes = value_->is_string() ? fromBase64(value_->get_ref<const std::string&>()) : std::nullopt;
  if (!bytes) return expected("a base64 string");
  into.bytes = std::move(*bytes);
}

void Source::read(Json& into) const { into.text = dump(*value_); }

uint64_t Source::unsignedInteger(uint64_t minimum, uint64_t maximum) const {
  if (value_->is_number_unsigned() || (isWholeFloat(*value_) && value_->get<double>() >= 0)) {
    const auto number = value_->get<uint64_t>();
    if (number >= minimum && number <= maximum) return number;
  }
  const bool bounded = maximum != std::numeric_limits<uint64_t>::max();
  expected("a whole number from " + std::to_string(minimum) + (bounded ? " to " + std::to_string(maximum) : " up"));
  return 0;
}

int64_t Source::signedInteger(int64_t minimum, int64_t maximum) const {
  const bool tooLarge = value_->is_number_unsigned() && value_->get<uint64_t>() > static_cast<uint64_t>(maximum);
  if ((value_->is_number_integer() && !tooLarge) || isWholeFloat(*value_)) {
    const auto number = value_->get<int64_t>();
    if (number >= minimum && number <= maximum) return number;
  }
  expected("a whole number from " + std::to_string(minimum) + " to " + std::to_string(maximum));
  return 0;
}

size_t Source::word(std::span<const std::string_view> words) const {
  if (value_->is_string()) {
    const auto found = std::ranges::find(words, value_->get_ref<const std::string&>());
    if (found != words.end()) return found - words.begin();
  }
  expected("one of " + listed(words));
  return 0;
}

std::vector<Source> Source::items() const {
  std::vector<Source> items;
  if (!value_->is_array())
    expected("a list");
  else
    for (const json& item : *value_)
      items.emplace_back(item, place_ + "[" + std::to_string(items.size()) + "]", *problem_);
  return items;
}

void Source::expectObject(std::span<const Field> fields) const {
  if (!value_->is_object()) return expected("an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::find(fields, item.key(), &Field::name) != fields.end()) continue;
    std::vector<std::string_view> names;
    for (const Field& field : fields) names.push_back(field.name);
    return refuse("unknown field \"" + shortened(placeOf(item.key())) + "\"" + suggestion(item.key(), names));
  }
}

std::optional<Source> Source::member(const Field& field) const {
  const auto found = value_->find(std::string(field.name));
  if (found != value_->end() && (field.required || !found->is_null()))
    return Source(*found, placeOf(field.name), *problem_);
  if (field.required) refuse("the field \"" + placeOf(field.name) + "\" is missing");
  return std::nullopt;
}

void Source::refuse(const std::string& problem) const {
  if (problem_->empty()) *problem_ = problem;
}

void Source::expected(const std::string& what) const {
  refuse((place_.empty() ? "the parameters" : "\"" + place_ + "\"") + " must be " + what + ", not " +
         describe(*value_));
}

std::string Source::placeOf(std::string_view member) const {
  return place_.empty() ? std::string(member) : place_ + "." + std::string(member);
}

}  // namespace vkscope::protocol
