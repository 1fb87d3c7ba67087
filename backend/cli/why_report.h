// Follows a value to its sources, and prints them as a tree.
#pragma once

#include <functional>

#include "backend/cli/terminal.h"
#include "protocol/parts/shader_origin.h"

namespace vkscope::cli {

// How far inputs are followed when all of them are listed.
inline constexpr uint32_t kFullDepth = 3;

// The range of a buffer through which a command read an input.
struct BoundRange {
  std::string words;
  bool isZero = false;  // In every byte.
};

struct OriginReport {
  std::function<protocol::ValueOrigins(const protocol::ValuePlace&)> ask;
  // What the user types to follow an input that the report does not.
  std::function<std::string(const protocol::ValuePlace&)> commandFor;
  std::optional<uint32_t> depth;
  bool all = false;
  // How many shaders' invocations to show, when neither of those two is given. Without it, a screen or two.
  std::optional<size_t> invocations;
  // With it, the inputs that the host wrote are listed, and not only named: all of the first command's, and of a later
  // one's buffer when there are no more than this.
  std::optional<size_t> hostValues;
  // Of the inputs that a command took from one buffer. It may be null.
  std::function<std::vector<BoundRange>(const std::string& node, const std::vector<protocol::OriginInput>&)> rangesOf;
  // A sentence on the commands that could have written a value after its origin did, or none. It may be null.
  std::function<std::string(const protocol::ValueOrigin&)> passedOver;
};

// Returns the origin at which a shader wrote the value, behind any copies, if the report has one.
std::optional<protocol::ValueOrigin> printOrigins(const Terminal& out, const protocol::ValuePlace& place,
                                                  const OriginReport& wanted);

// "12,34" is a pixel, and "96" or "0x60" an offset, or the location of a vertex shader's output.
void setPosition(const std::string& typed, protocol::ValuePlace& place);
// The resource, the position and the options that name a place.
std::string argumentsFor(const protocol::ValuePlace& place);

}  // namespace vkscope::cli
