// Where each output of the last stage before rasterisation goes among the words that a probe logs.
#pragma once

#include "replay/spirv/interface.h"

namespace vkscope::spirv {

// Numbers narrower than a word are widened to one, and those of 64 bits take two.
struct OutputLayout {
  // A scalar or a vector, of the type that is logged.
  struct Column {
    std::string name;
    std::optional<uint32_t> location;
    std::optional<SpvBuiltIn> builtIn;
    Scalar scalar = Scalar::Uint32;
    uint32_t components = 1;
    uint32_t offset = 0;  // In words, among those of a vertex or those of a primitive.
    bool perPrimitive = false;
  };
  struct Output {
    Interface::Varying varying;
    uint32_t offset = 0;
    bool perPrimitive = false;
  };

  OutputLayout(const Module& module, const Interface& interface);

  uint32_t wordsOf(TypeIndex type) const;

  ValueTypes types;
  std::vector<Output> outputs;
  std::vector<Column> columns;  // The position comes first.
  uint32_t vertexWords = 0;
  uint32_t primitiveWords = 0;
  std::optional<uint32_t> indices;     // The offset of a mesh shader's primitive indices, which are no column.
  std::vector<std::string> unwritten;  // The shader's own outputs that its code never names. They are not logged.
  uint32_t freeLocation = 0;
};

}  // namespace vkscope::spirv
