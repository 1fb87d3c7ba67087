// A variable as a tree, into which the writes and reads of its parts are merged.
#pragma once

#include <map>

#include "replay/spirv/value_type.h"

namespace vkscope::plugins::shaders {

struct ValueTree {
  static constexpr spirv::TypeIndex kNoType = UINT32_MAX;
  // Its place among its siblings, then its name: "colour", "x", "[2]", or a texel's "[0.25, 0.5]".
  using Key = std::pair<uint64_t, std::string>;

  spirv::TypeIndex type = kNoType;
  std::optional<spirv::Number> number;
  std::map<Key, ValueTree> parts;  // Only those of which something is known. A pointer's are its target's.
};

// ".lights[2].colour" is "lights", "[2]" and "colour".
std::vector<std::string> partsOfName(std::string_view name);
// "colour" and "x" are "colour.x".
std::string nameOfPart(const std::string& whole, const std::string& part);

// Reads and changes the trees whose types are in one table.
class ValueShapes {
 public:
  ValueShapes() = default;
  explicit ValueShapes(spirv::ValueTypes types);

  // An opaque type with no name for kNoType.
  const spirv::ValueType& operator[](spirv::TypeIndex type) const;
  spirv::TypeIndex typeOf(spirv::Scalar scalar, uint32_t rows = 1) const;

  struct Part {
    ValueTree::Key key;
    spirv::TypeIndex type = ValueTree::kNoType;  // None when the whole's type has no such part.
  };
  Part partOf(spirv::TypeIndex whole, const std::string& name) const;
  // All that its type has; of a long array, an image or a pointer, those that are known.
  std::vector<Part> partsOf(const ValueTree& value) const;

  void store(ValueTree& whole, std::span<const std::string> path, spirv::TypeIndex type,
             std::span<const spirv::Number> numbers) const;
  // One line, with "?" for what is not known. A long one ends in "…".
  std::string spell(const ValueTree& value) const;

 private:
  uint64_t countOf(const spirv::ValueType& type) const;
  bool isSparse(const spirv::ValueType& type) const;
  Part partAt(const spirv::ValueType& type, uint64_t index) const;
  void fill(ValueTree& value, std::span<const spirv::Number>& numbers) const;
  void spell(const ValueTree& value, std::string& line) const;

  spirv::ValueTypes types_;
  spirv::TypeIndex firstVector_ = 0;
};

}  // namespace vkscope::plugins::shaders
