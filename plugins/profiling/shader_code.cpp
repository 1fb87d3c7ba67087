#include "plugins/profiling/shader_code.h"

#include "replay/base/text.h"
#include "replay/spirv/disassembly.h"
#include "replay/trace/hash.h"

namespace vkscope::plugins {

std::optional<std::string> CodeFile::lineText(uint32_t line) const {
  constexpr size_t kLongest = 400;
  constexpr const char* kSpace = " \t\r";
  if (!text || line == 0 || line > lineStarts.size()) return std::nullopt;
  std::string_view whole = std::string_view(*text).substr(lineStarts[line - 1]);
  whole = whole.substr(0, whole.find('\n'));
  whole.remove_prefix(std::min(whole.find_first_not_of(kSpace), whole.size()));
  return std::string(whole.substr(0, std::min(whole.find_last_not_of(kSpace) + 1, kLongest)));
}

std::map<CodeLine, size_t> blocksByLine(const ShaderCode& code, std::span<const uint64_t> executions) {
  std::map<CodeLine, size_t> blocks;
  for (const bool jumps : {false, true}) {
    for (const ShaderCode::Step& step : code.steps) {
      if (step.isJump != jumps || !step.line.line) continue;
      size_t& block = blocks.try_emplace(step.line, step.block).first->second;
      if (!jumps && executions[step.block] > executions[block]) block = step.block;
    }
  }
  return blocks;
}

std::map<CodeLine, uint64_t> executionsByLine(const ShaderCode& code, std::span<const uint64_t> executions) {
  std::map<CodeLine, uint64_t> lines;
  for (const auto& [line, block] : blocksByLine(code, executions)) lines[line] = executions[block];
  return lines;
}

const ShaderCode* ShaderCodes::of(const model::ShaderStage& stage, bool disassembly) {
  const std::scoped_lock lock(mutex_);
  const auto [place, isNew] = codes_.try_emplace({stage.code.data(), disassembly});
  std::optional<ShaderCode>& kept = place->second;
  const auto module = isNew ? spirv::Module::parse(stage.code) : std::nullopt;
  if (!module) return kept ? &*kept : nullptr;

  std::optional<spirv::SourceMap> map = disassembly ? std::nullopt : spirv::mapSource(*module);
  if (!map) {
    map = spirv::disassemble(*module);
    // Code that a pipeline is given has no name, and is often given to several.
    const uint64_t hash = trace::checksumOf(bytesOf(stage.code.data(), stage.code.size()));
    map->files[0].name =
        (stage.module ? model_.nameOf(stage.module) : text("{}-{:08x}", stage.word, uint32_t(hash))) + ".spvasm";
  }
  std::vector<const CodeFile*> files;
  for (spirv::SourceFile& file : map->files) files.push_back(intern(std::move(file)));

  ShaderCode& code = kept.emplace(ShaderCode{spirv::ControlFlow(*module)});
  const spirv::InstructionCosts costs(*module);
  for (size_t block = 0; block < code.flow.blocks.size(); ++block) {
    for (size_t index = code.flow.blocks[block].first; index < code.flow.blocks[block].end; ++index) {
      const spirv::Instruction& each = module->functions[index];
      const spirv::SourceLine line = map->lines[index];
      if (const std::optional<spirv::InstructionCost> cost = costs.of(each))
        code.steps.push_back({block,
                              {files[line.file], line.line},
                              *cost,
                              each.op == SpvOpFunctionCall ? code.flow.functionWithId(each[2]) : std::nullopt,
                              each.op == SpvOpBranch || each.op == SpvOpReturn || each.op == SpvOpPhi});
    }
  }
  code.weights.resize(code.flow.blocks.size());
  for (const ShaderCode::Step& step : code.steps) code.weights[step.block] += step.cost.weight;
  return &code;
}

const CodeFile* ShaderCodes::intern(spirv::SourceFile file) {
  const std::string identity = file.name + '\0' + file.text.value_or("");
  const std::string id = text("file-{:016x}", trace::checksumOf(bytesOf(identity.data(), identity.size())));
  const auto [place, isNew] = files_.try_emplace(id, CodeFile{std::move(file), id});
  CodeFile& kept = place->second;
  if (isNew && kept.text)
    for (size_t at = 0; at < kept.text->size(); ++at)
      if (at == 0 || (*kept.text)[at - 1] == '\n') kept.lineStarts.push_back(at);
  return &kept;
}

std::vector<const CodeFile*> ShaderCodes::filesCalled(std::string_view idOrName) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = files_.find(idOrName); found != files_.end()) return {&found->second};
  std::vector<const CodeFile*> named;
  for (const auto& [id, file] : files_)
    if (file.name == idOrName) named.push_back(&file);
  return named;
}

}  // namespace vkscope::plugins
