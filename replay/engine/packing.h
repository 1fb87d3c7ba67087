// Carries a task and its result between the backend and its worker, which are one build on one machine.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>

#include "replay/base/bytes.h"
#include "replay/base/error.h"

// Lists every member of a struct that holds a string or a vector. A struct of plain data needs no list.
#define VKSCOPE_FIELDS(...)                       \
  auto fields() { return std::tie(__VA_ARGS__); } \
  auto fields() const { return std::tie(__VA_ARGS__); }

namespace vkscope::engine {

// Plain data goes as its bytes, so NaNs and Vulkan's structs stay exact. It must hold no pointer.
template <class T>
void pack(const T& value, Bytes& to) {
  const auto append = [&](ByteSpan bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); };
  if constexpr (std::is_trivially_copyable_v<T>) {
    append(bytesOf(&value));
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](const auto&... each) { (pack(each, to), ...); }, value.fields());
  } else if constexpr (requires { value.has_value(); }) {
    pack(value.has_value(), to);
    if (value) pack(*value, to);
  } else {
    pack(value.size(), to);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      append(bytesOf(value.data(), value.size()));
    } else {
      for (const auto& each : value) pack(each, to);
    }
  }
}

// Moves `from` past what it takes.
template <class T>
void unpack(ByteSpan& from, T& value) {
  const auto take = [&](void* to, size_t size) {
    if (size > from.size()) fail(ErrorCode::Io, "a message between the backend and its worker is cut short");
    if (size) std::memcpy(to, from.data(), size);
    from = from.subspan(size);
  };
  if constexpr (std::is_trivially_copyable_v<T>) {
    take(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... each) { (unpack(from, each), ...); }, value.fields());
  } else if constexpr (requires { value.has_value(); }) {
    bool present = false;
    unpack(from, present);
    present ? unpack(from, value.emplace()) : value.reset();
  } else {
    size_t size = 0;
    unpack(from, size);
    value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      take(value.data(), size * sizeof(typename T::value_type));
    } else {
      for (auto& each : value) unpack(from, each);
    }
  }
}

}  // namespace vkscope::engine
