// Reads a launch configuration's attributes as users write them. Editors add their own, so an unknown one is no error.
#pragma once

#include "backend/dap/link.h"

namespace vkscope::dap {

template <class T>
std::optional<T> attribute(const Json& attributes, const char* name, const char* expected) {
  if (!attributes.contains(name) || attributes[name].is_null()) return std::nullopt;
  try {
    return attributes[name].get<T>();
  } catch (const Json::type_error&) {
    fail(ErrorCode::InvalidParams, "\"{}\" in the launch configuration must be {}", name, expected);
  }
}

inline bool flag(const Json& attributes, const char* name) {
  return attribute<bool>(attributes, name, "true or false").value_or(false);
}

// `"frames": 3` means the same as `"frames": "3"`, and an empty string the same as none.
inline std::optional<std::string> word(const Json& attributes, const char* name) {
  if (attributes.contains(name) && attributes[name].is_number()) return attributes[name].dump();
  std::optional<std::string> value = attribute<std::string>(attributes, name, "a string");
  return value == "" ? std::nullopt : value;
}

// It may start with ~/.
inline std::optional<std::string> path(const Json& attributes, const char* name) {
  std::optional<std::string> value = word(attributes, name);
  if (const char* home = getenv("HOME"); home && value && value->starts_with("~/")) value->replace(0, 1, home);
  return value;
}

// An error's message, and then what to change.
inline std::string advised(const std::exception& error, std::string_view advice) {
  const std::string_view message = error.what();
  return text("{}{} {}", message, message.ends_with('.') || message.ends_with('?') ? "" : ".", advice);
}

}  // namespace vkscope::dap
