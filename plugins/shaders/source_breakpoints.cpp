// shader/breakpoint.
#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/shader_names.h"
#include "plugins/shaders/expression.h"
#include "plugins/shaders/stepping.h"
#include "protocol/parts/shader_variables.h"
#include "protocol/source_files.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/disassembly.h"

namespace vkscope::plugins::shaders {
namespace {

// Every shader that some command runs.
struct UsedShaders {
  struct Shader {
    std::string pipeline;
    std::string id;
    model::ShaderStage stage;
    std::vector<spirv::SourceFile> files;  // With no source, one with no name for the disassembly.
  };

  explicit UsedShaders(const model::Model& model) {
    const Pipelines pipelines(model);
    for (const Pipeline& pipeline : pipelines.all()) {
      for (const api::Id object : pipeline.objects) {
        for (const NamedShader& each : shadersOf(model, object)) {
          const std::optional<spirv::Module> module = spirv::Module::parse(each.stage.code);
          std::optional<spirv::SourceMap> source = module ? spirv::mapSource(*module) : std::nullopt;
          all.push_back({pipeline.node.path, each.name.id, each.stage,
                         source ? std::move(source->files) : std::vector<spirv::SourceFile>(1)});
        }
      }
    }
  }

  std::vector<Shader> all;
};

struct Match {
  const UsedShaders::Shader* shader = nullptr;
  uint32_t file = 0;
};

// Of the files with its name, those with its text; else those whose paths end most like its own.
std::vector<Match> matchesOf(const UsedShaders& used, const protocol::CheckShaderBreakpointParams& params,
                             bool& differs) {
  std::vector<Match> matches;
  std::pair<bool, size_t> best;
  for (const UsedShaders::Shader& shader : used.all) {
    for (uint32_t i = 0; i < shader.files.size(); ++i) {
      const spirv::SourceFile& file = shader.files[i];
      const size_t shared = protocol::sharedEnding(file.name, params.file);
      if (params.shader ? shader.id != *params.shader || file.name != params.file : shared == 0) continue;
      const bool canCompare = file.text && params.text;
      const bool isSame = canCompare && protocol::sameText(*file.text, *params.text);
      const std::pair<bool, size_t> fitness(isSame, isSame ? 0 : shared);
      if (fitness < best) continue;
      if (std::exchange(best, fitness) != fitness) {
        matches.clear();
        differs = false;
      }
      matches.push_back({&shader, i});
      differs |= canCompare && !isSame;
    }
  }
  return matches;
}

std::set<uint32_t> linesWithSteps(const Match& match) {
  const model::ShaderStage& stage = match.shader->stage;
  const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
  const std::optional<size_t> entry = module ? model::entryOf(stage, spirv::ControlFlow(*module)) : std::nullopt;
  if (!module || !entry) return {};
  const spirv::StepSites sites(*module, *entry, model::specialisationOf(stage));
  const spirv::SourceMap map = sites.source ? *sites.source : spirv::disassemble(*module);
  std::set<uint32_t> lines;
  for (const spirv::StepSite& site : sites.sites)
    if (site.kind == spirv::StepSite::Kind::Line && map.lines[site.instruction].file == match.file)
      lines.insert(map.lines[site.instruction].line);
  return lines;
}

protocol::ShaderBreakpointCheck checkBreakpoint(Session& session, const protocol::CheckShaderBreakpointParams& params) {
  protocol::ShaderBreakpointCheck check;
  const std::vector<Match> matches = matchesOf(session.state<UsedShaders>(), params, check.differs);
  check.isShader = !matches.empty();
  std::set<uint32_t> all;
  // Pipelines share modules, and one module may have several files that match.
  std::map<std::tuple<const uint32_t*, std::string_view, uint32_t>, std::set<uint32_t>> known;
  for (const Match& match : matches) {
    const UsedShaders::Shader& shader = *match.shader;
    const auto [lines, isNew] = known.try_emplace({shader.stage.code.data(), shader.stage.entryPoint, match.file});
    if (isNew) lines->second = linesWithSteps(match);
    all.insert(lines->second.begin(), lines->second.end());
    if (lines->second.contains(params.line))
      check.places.push_back({shader.pipeline, shader.id, shader.files[match.file].name});
  }
  if (all.empty()) {
    check.problem = "no shader of the trace has code from this file";
  } else if (check.places.empty()) {
    const auto next = all.lower_bound(params.line);
    check.problem =
        text("no shader of the trace has code on this line; line {} has", next == all.end() ? *all.rbegin() : *next);
  }
  try {
    if (params.condition) checkSyntax(*params.condition);
  } catch (const Error& error) {
    check.places.clear();
    check.problem = text("the condition cannot be read: {}", error.what());
  }
  return check;
}

}  // namespace

void addBreakpointMethod(Methods& methods) { methods.add<protocol::CheckShaderBreakpoint>(checkBreakpoint); }

}  // namespace vkscope::plugins::shaders
