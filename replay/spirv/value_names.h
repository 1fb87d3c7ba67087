// Names what a pointer leads to, or an image, as the shader's source would.
#pragma once

#include <set>

#include "replay/spirv/type_reader.h"

namespace vkscope::spirv {

// All that it is given must outlive it.
class ValueNames {
 public:
  // "lights[", an index that is known only as the shader runs, and "].colour" are the parts "lights" and ".colour".
  struct Part {
    std::string text;
    uint32_t index = 0;  // Its id. Zero for none.
  };
  struct Name {
    std::vector<Part> parts;
    bool isTemporary = false;  // A local variable that the compiler made.
  };

  ValueNames(const Module& module, const Types& types, const TypeReader& reader);

  // "%12" for one that has none.
  std::string ofId(uint32_t id) const;
  bool isNamed(uint32_t id) const { return !declared(id).empty(); }
  Name ofPlace(uint32_t id) const { return follow(id, 0); }
  // Of the variable that a DebugValue gives a value to, which is its operand 5. Nothing for another instruction.
  std::optional<Name> ofDebugValue(const Instruction& instruction) const;
  bool isNonSemantic(const Instruction& instruction) const;
  bool setsLine(const Instruction& instruction) const;

 private:
  bool isDebug(const Instruction& instruction, uint32_t which) const;
  std::string declared(uint32_t id) const;
  Name follow(uint32_t id, uint32_t depth) const;
  Name ofVariable(const Instruction& variable) const;
  void addIndex(Name& name, uint32_t index) const;

  const Types& types_;
  const TypeReader& reader_;
  uint32_t debugSet_ = 0;
  std::set<uint32_t> nonSemanticSets_;
  std::unordered_map<uint32_t, uint32_t> debugVariables_;  // What declares each variable in the debug information.
  std::set<uint32_t> arguments_;
};

}  // namespace vkscope::spirv
