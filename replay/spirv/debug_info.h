// Reads NonSemantic.Shader.DebugInfo: the source's names for variables and functions, and the calls that were inlined.
#pragma once

#include <string>

#include "replay/spirv/source_map.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// Its later versions only add to these.
enum class Debug : uint8_t {
  CompilationUnit = 1,
  TypeQualifier = 4,
  TypeArray = 5,
  TypeVector = 6,
  Typedef = 7,
  TypeComposite = 10,
  TypeMember = 11,
  TypeTemplate = 14,
  GlobalVariable = 18,
  Function = 20,
  LexicalBlock = 21,
  LexicalBlockDiscriminator = 22,
  Scope = 23,
  InlinedAt = 25,
  LocalVariable = 26,
  Declare = 28,
  Value = 29,
  Source = 35,
  SourceContinued = 102,
  Line = 103,
  EntryPoint = 107,
};

// The types must outlive it. An instruction's own operands begin at its fifth.
class DebugInfo {
 public:
  DebugInfo(const Module& module, const Types& types);

  bool is(const Instruction& instruction, Debug which) const {
    return instruction.op == SpvOpExtInst && instruction[2] == set_ && instruction[3] == static_cast<uint32_t>(which);
  }
  // These take ids, and give nothing or zero for one of another kind.
  std::string_view string(uint32_t id) const;
  uint32_t number(uint32_t id) const { return types_.definitionOf(id)[2]; }
  // Of a function, a variable or a member.
  std::string_view nameOf(uint32_t id) const { return string(types_.definitionOf(id)[4]); }
  // The name of a function's or a block's file.
  std::string_view fileOf(uint32_t scope) const;
  // The DebugFunction that a scope is, or is in.
  uint32_t functionOf(uint32_t scope) const;

 private:
  const Types& types_;
  uint32_t set_ = 0;
};

// The calls that a compiler has inlined, as a tree whose root, number 0, stands for any of the module's own functions.
struct InlinedCalls {
  static constexpr uint32_t kUnknown = UINT32_MAX;
  struct Call {
    uint32_t caller = 0;
    uint32_t depth = 0;
    SourceLine from;
    std::string function;
  };

  // With no source there is only the root.
  InlinedCalls(const Module& module, const std::optional<SourceMap>& source);

  // Whether `call` is `outer`, or lies inside it.
  bool isWithin(uint32_t call, uint32_t outer) const;

  std::vector<Call> calls{1};
  // For each instruction of the module's `functions`: the call that it is in. Compilers leave some with no scope.
  std::vector<uint32_t> of;
};

}  // namespace vkscope::spirv
