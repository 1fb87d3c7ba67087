// What the trace's shaders are made of, worked out once for each module: blocks, weights, and lines in files.
#pragma once

#include <array>
#include <mutex>

#include "replay/model/model.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/instruction_cost.h"
#include "replay/spirv/source_map.h"

namespace vkscope::plugins {

// One for each name and text in the trace.
struct CodeFile : spirv::SourceFile {
  std::string id;

  // Trimmed. Nothing when the trace does not have it.
  std::optional<std::string> lineText(uint32_t line) const;

  std::vector<size_t> lineStarts;
};

struct CodeLine {
  const CodeFile* file = nullptr;
  uint32_t line = 0;

  auto operator<=>(const CodeLine&) const = default;
};

struct ShaderCode {
  // An instruction that runs.
  struct Step {
    size_t block = 0;
    CodeLine line;
    spirv::InstructionCost cost;
    std::optional<size_t> callee;
    // It only passes control on. Compilers leave such an instruction on whichever line came last.
    bool isJump = false;
  };

  spirv::ControlFlow flow;
  std::vector<Step> steps;      // In the module's order.
  std::vector<double> weights;  // Of each block: the sum of its steps'.

  // The function of that stage's entry point.
  std::optional<size_t> entryOf(const model::ShaderStage& stage) const { return model::entryOf(stage, flow); }
};

// For each line, the block that gives its executions: the one that ran most.
// Jumps count only on a line that has nothing else, and then the first does.
std::map<CodeLine, size_t> blocksByLine(const ShaderCode& code, std::span<const uint64_t> executions);
std::map<CodeLine, uint64_t> executionsByLine(const ShaderCode& code, std::span<const uint64_t> executions);

// A session's state. Safe to use from several threads; what it gives lasts as long as it does.
class ShaderCodes {
 public:
  explicit ShaderCodes(const model::Model& model) : model_(model) {}

  // The lines are the disassembly's when that is asked for, or there is no source. Null when it has no valid SPIR-V.
  const ShaderCode* of(const model::ShaderStage& stage, bool disassembly = false);
  // Of those that `of` has met: the one with this id, else all with this name.
  std::vector<const CodeFile*> filesCalled(std::string_view idOrName);

 private:
  const CodeFile* intern(spirv::SourceFile file);

  const model::Model& model_;
  std::mutex mutex_;
  std::map<std::pair<const uint32_t*, bool>, std::optional<ShaderCode>> codes_;
  std::map<std::string, CodeFile, std::less<>> files_;
};

}  // namespace vkscope::plugins
