// Follows a value to its sources, and prints them as a tree.
#pragma once

#include <functional>

#include "backend/cli/terminal.h"
#include "protocol/parts/shader_origin.h"

namespace vkscope::cli {

// How far inputs are followed when all of them are listed.
inline constexpr uint32_t kFullDepth = 3;

struct OriginReport {
  std::function<protocol::ValueOrigins(const protocol::ValuePlace&)> ask;
  // What the user types to follow an input that the report does not.
  std::function<std::string(const protocol::ValuePlace&)> commandFor;
  std::optional<uint32_t> depth;
  bool all = false;
  // How many shaders' invocations to show, when neither of those two is given. Without it, a screen or two.
  std::optional<size_t> invocations;
  bool hostValues = false;  // Lists the inputs that the host wrote, where otherwise they are only named.
};

void printOrigins(const Terminal& out, const protocol::ValuePlace& place, const OriginReport& wanted);

// "12,34" is a pixel, and "96" or "0x60" an offset, or the location of a vertex shader's output.
void setPosition(const std::string& typed, protocol::ValuePlace& place);
// The resource, the position and the options that name a place.
std::string argumentsFor(const protocol::ValuePlace& place);

}  // namespace vkscope::cli
