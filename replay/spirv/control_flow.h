// Cuts a module into entry points, functions, and blocks of instructions that always run together.
#pragma once

#include <string>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// All places are indices: into the module's `functions` for instructions, and into the lists here for the rest.
struct ControlFlow {
  // One of SPIR-V's blocks, or a part of one: it is cut after whatever may end the invocation, such as a call to a
  // function that discards.
  struct Block {
    size_t function = 0;
    size_t first = 0;
    size_t body = 0;  // Past the label, phis and variables: where a probe may put its code.
    size_t end = 0;
    std::vector<size_t> successors;
    std::vector<size_t> callees;  // Functions, once for each call.
    std::optional<size_t> merge;  // Of the header of a selection or a loop.
    bool isLoopHeader = false;
    bool mayLeave = false;  // An invocation may return or end in it.
  };
  struct Function {
    uint32_t id = 0;
    std::string name;  // "main", or "%12" when the module has no names.
    size_t firstBlock = 0;
    size_t endBlock = 0;
  };
  struct EntryPoint {
    SpvExecutionModel model{};
    std::string name;
    size_t function = 0;
  };

  explicit ControlFlow(const Module& module);

  std::optional<size_t> functionWithId(uint32_t id) const;
  // The function of that entry point.
  std::optional<size_t> entryOf(SpvExecutionModel model, std::string_view name) const;
  // It and all that it can call, each after its callees.
  std::vector<size_t> reachedFrom(size_t function) const;
  // Those of all these functions, in that order.
  std::vector<size_t> instructionsFrom(size_t function) const;

  std::vector<Block> blocks;
  std::vector<Function> functions;
  std::vector<EntryPoint> entryPoints;
};

// The invocation may end at this instruction, or go on only as a helper. A probe writes its log before one.
bool mayEndInvocation(SpvOp op);

}  // namespace vkscope::spirv
