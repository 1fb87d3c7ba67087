// Gives offsets to the declarations that a user typed, by the rules of std430, std140 or scalar.
#pragma once

#include <memory>

#include "replay/spirv/value_type.h"

namespace vkscope::plugins::buffers {

// What a range of a buffer holds.
struct ValueLayout {
  std::shared_ptr<const spirv::ValueTypes> types;
  spirv::TypeIndex type = 0;
};

// Declarations outside a block repeat, unless they end in a `[]` array. Fails with InvalidParams, naming the place.
ValueLayout layOut(std::string_view source, const std::optional<std::string>& packing);

}  // namespace vkscope::plugins::buffers
