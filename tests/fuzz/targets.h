// The parsers that take untrusted bytes, as functions that libFuzzer and the ordinary tests both call.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "replay/base/file.h"

namespace vkscope::fuzz {

// Each may refuse its input with an Error. Any other exception is a fault.
void readTrace(ByteSpan input);
void buildModel(ByteSpan input);
void readShader(ByteSpan input);
void readMessages(ByteSpan input);
void readLayout(ByteSpan input);

struct Target {
  std::string_view name;
  void (*run)(ByteSpan input);
};
std::span<const Target> targets();

// The words of the refusal; empty when there is none.
std::string refusalOf(const std::function<void()>& run);

// A promise that holds for any input.
void expect(bool holds, const char* promise);

// To be read from its start.
File fileInMemory(ByteSpan bytes);

}  // namespace vkscope::fuzz
