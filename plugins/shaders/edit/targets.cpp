#include "plugins/shaders/edit/targets.h"

#include <algorithm>
#include <set>

#include "plugins/sdk/pipelines.h"
#include "plugins/shaders/edit/compile.h"
#include "protocol/parts/pipeline_objects.h"
#include "protocol/source_files.h"
#include "protocol/spelling.h"

namespace vkscope::plugins::shaders {

Shaders::Shaders(const model::Model& model) {
  const Pipelines pipelines(model);
  std::set<api::Id> seen;
  for (const Pipeline& pipeline : pipelines.all()) {
    for (const api::Id object : pipeline.objects) {
      if (!seen.insert(object).second) continue;
      for (const NamedShader& each : shadersOf(model, object)) {
        const size_t place = placeOf(each.stage.code);
        if (place == all.size() && !spirv::Module::parse(each.stage.code)) continue;
        if (place == all.size()) all.push_back({each.name, each.stage, {}, Source(each.stage.code)});
        all[place].users.push_back(each.name.id);
      }
    }
  }
}

size_t Shaders::placeOf(std::span<const uint32_t> code) const {
  const auto has = [&](const Shader& each) { return std::ranges::equal(each.stage.code, code); };
  return std::ranges::find_if(all, has) - all.begin();
}

const Source& Finder::sourceOf(size_t shader) const {
  const auto edit = edits_.find(shader);
  return edit != edits_.end() && isCompiled(edit->second.language) ? edit->second.source : shaders_.all[shader].source;
}

size_t Finder::named(const std::string& name, const std::string& file) const {
  const model::Model& model = original_.model();
  const std::string id = Context(context_, original_.shared_from_this())
                             .call<protocol::GetShaderCode>({.shader = name, .limit = 0})
                             .shader.id;
  for (const auto& [object, unused] : model.objects()) {
    if (model.idText(object) != id.substr(0, id.find('/'))) continue;
    const std::vector<NamedShader> all = shadersOf(model, object);
    // A debug name may hold slashes of its own.
    const bool lacksStage = all.size() > 1 && (name.find('/') == std::string::npos || name == model.nameOf(object));
    std::vector<model::ShaderStage> stages;
    std::string ids;
    for (const NamedShader& each : all) {
      if (!lacksStage && each.name.id == id) return withCode(each.stage, id);
      stages.push_back(each.stage);
      ids += text("{}{} ({})", ids.empty() ? "" : ", ", each.name.id, each.stage.word);
    }
    if (const model::ShaderStage* stage = stageFor(file, stages)) return withCode(*stage, name);
    fail(ErrorCode::InvalidParams, "\"{}\" is {} shaders; choose one: {}", name, all.size(), ids);
  }
  fail(ErrorCode::InvalidParams, "there is no shader \"{}\"", name);
}

size_t Finder::at(const std::string& node, const std::optional<std::string>& stage, const std::string& file) const {
  const Place place = findPlace(original_, node);
  const Pipeline* pipeline = place.pipeline ? place.pipeline : original_.state<Pipelines>().usedBy(place.node);
  if (!pipeline || pipeline->stages.empty())
    fail(ErrorCode::InvalidParams, "\"{}\" runs no shader; choose a draw or a dispatch", node);
  const std::vector<model::ShaderStage>& stages = pipeline->stages;
  if (!stage && place.shader) return withCode(stages.at(place.shader - pipeline->shaders.data()), node);
  if (!stage) {
    const model::ShaderStage* fitting = stageFor(file, stages);
    return withCode(fitting ? *fitting : stages.back(), node);
  }
  std::string words;
  for (const model::ShaderStage& each : stages) {
    if (each.word == *stage) return withCode(each, node);
    words += text("{}{}", words.empty() ? "" : ", ", each.word);
  }
  fail(ErrorCode::InvalidParams, "{} has no stage \"{}\". It has {}", node, *stage, words);
}

Finder::Targets Finder::withFile(const std::string& path, std::optional<size_t> only) const {
  Targets found;
  size_t best = 1;
  for (size_t shader = only.value_or(0); shader < (only ? *only + 1 : shaders_.all.size()); ++shader) {
    for (const std::string& name : sourceOf(shader).names()) {
      const bool isExact = normalPath(name) == normalPath(path);
      const size_t shared = isExact ? SIZE_MAX : protocol::sharedEnding(normalPath(name).string(), path);
      if (shared < best) continue;
      if (std::exchange(best, shared) != shared) found.clear();
      found[shader] = name;
    }
  }
  if (found.empty() || only) return found;
  const std::string* original = textOf(*found.begin());
  for (const auto& each : found)
    if (const std::string* other = textOf(each); original && other && !protocol::sameText(*original, *other))
      fail(ErrorCode::InvalidParams, "\"{}\" could be {} of {}, or {} of {}, which differ; name the shader", path,
           found.begin()->second, shaders_.all[found.begin()->first].name.id, each.second,
           shaders_.all[each.first].name.id);
  // Other shaders may have been given the same file by a shorter path.
  for (size_t shader = 0; original && shader < shaders_.all.size(); ++shader)
    for (const std::string& name : sourceOf(shader).names())
      if (const std::string* other = textOf({shader, name});
          other && *other == *original && endsWith(path, normalPath(name)))
        found.try_emplace(shader, name);
  return found;
}

std::vector<std::string> Finder::files() const {
  std::set<std::string> all;
  for (size_t shader = 0; shader < shaders_.all.size(); ++shader)
    for (const std::string& name : sourceOf(shader).names()) all.insert(name);
  return {all.begin(), all.end()};
}

Finder::Targets Finder::targetsOf(const protocol::EditShaderParams& params) const {
  if (params.shader && params.node) fail(ErrorCode::InvalidParams, R"(give "shader" or "node", not both)");
  if (params.stage && !params.node) fail(ErrorCode::InvalidParams, R"("stage" is for a "node", and none is given)");
  if (params.shader || params.node) {
    const std::string file = params.file.value_or("");
    const size_t shader =
        params.shader ? named(*params.shader, file) : at(params.node.value_or(""), params.stage, file);
    const Targets found = withFile(file, shader);
    const std::string& main = sourceOf(shader).main;
    return found.empty() ? Targets{{shader, params.file.value_or(main)}} : found;
  }
  if (!params.file) fail(ErrorCode::InvalidParams, R"(say what to edit, with "shader", "node" or "file")");
  if (Targets found = withFile(*params.file); !found.empty()) return found;
  const std::vector<std::string> names = files();
  if (names.empty())
    fail(ErrorCode::InvalidParams, "the trace's shaders do not name their files, so name the shader that {} is for",
         *params.file);
  fail(ErrorCode::InvalidParams, "no shader of the trace was built from \"{}\"; name the shader that it is for{}",
       *params.file, protocol::suggestion(*params.file, std::vector<std::string_view>(names.begin(), names.end())));
}

const model::ShaderStage* Finder::stageFor(const std::string& file, const std::vector<model::ShaderStage>& stages) {
  const auto fits = [&](const model::ShaderStage& each) { return isNamedFor(file, each); };
  return std::ranges::count_if(stages, fits) == 1 ? &*std::ranges::find_if(stages, fits) : nullptr;
}

bool Finder::endsWith(const std::string& path, const std::string& name) {
  const size_t shared = protocol::sharedEnding(name, path);
  return shared && shared == protocol::partsOfPath(name).size();
}

const std::string* Finder::textOf(const Targets::value_type& file) const {
  return sourceOf(file.first).originalText(file.second);
}

size_t Finder::withCode(const model::ShaderStage& stage, const std::string& title) const {
  const size_t place = shaders_.placeOf(stage.code);
  if (place < shaders_.all.size()) return place;
  fail(ErrorCode::InvalidParams, "{} cannot be edited: {}", title,
       spirv::Module::parse(stage.code) ? "no command of the trace runs it" : "the trace has no SPIR-V for it");
}

}  // namespace vkscope::plugins::shaders
