// Names what a pointer leads to, or an image, as the shader's source would.
#pragma once

#include <set>

#include "replay/spirv/debug_info.h"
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
  // Not a result that only repeats the name of a variable, whose DebugValue gives it.
  bool isNamed(uint32_t id) const;
  Name ofPlace(uint32_t id) const { return follow(id, 0); }
  // The id of the type that a variable's name stands for. It is the array, for a structured buffer.
  uint32_t typeNamedBy(uint32_t variable) const;
  // Of the variable that a DebugValue gives a value to, which is its operand 5. Nothing for another instruction, or for
  // one that a store to that variable repeats.
  std::optional<Name> ofDebugValue(const Instruction& instruction) const;
  bool isNonSemantic(const Instruction& instruction) const;
  bool setsLine(const Instruction& instruction) const;

 private:
  void noteDeclaration(const Instruction& instruction);
  Name ofDebugVariable(const Instruction& instruction) const;
  bool isStructuredBuffer(const Instruction& type) const;
  std::string declared(uint32_t id) const;
  Name follow(uint32_t id, uint32_t depth) const;
  Name ofVariable(const Instruction& variable) const;
  void addIndex(Name& name, uint32_t index) const;

  const Types& types_;
  const TypeReader& reader_;
  DebugInfo debug_;
  std::set<uint32_t> nonSemanticSets_;
  std::unordered_map<uint32_t, std::string> debugNames_;  // What the debug information calls each variable.
  std::set<std::string, std::less<>> localNames_;         // All that it has for locals.
  std::set<std::string> mirrored_;                        // Those that Slang keeps a copy of.
  std::set<uint32_t> repeated_;                           // DebugValues.
  std::set<uint32_t> arguments_;
};

}  // namespace vkscope::spirv
