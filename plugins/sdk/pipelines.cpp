#include "plugins/sdk/pipelines.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/base/error.h"
#include "replay/model/enclosing.h"
#include "replay/state/bindings.h"
#include "replay/state/shader_binds.h"

namespace vkscope::plugins {
namespace {

using api::Id;

Pipeline describePipeline(const model::Model& model, const std::vector<Id>& objects, bool isPipeline) {
  Pipeline pipeline{.node = {.kind = protocol::NodeKind::Pipeline, .hasChildren = true}};
  protocol::Node& node = pipeline.node;
  for (const Id id : objects) {
    node.label += (node.path.empty() ? "" : " + ") + model.nameOf(id);
    node.path += text("{}{}", !node.path.empty() ? "-" : isPipeline ? "pipeline" : "shaders", id);
  }
  pipeline.objects = objects;
  pipeline.stages = model::stagesOf(model, objects);
  for (const model::ShaderStage& stage : pipeline.stages) {
    protocol::Shader shader{.stage = std::string(stage.word), .entryPoint = std::string(stage.entryPoint)};
    if (stage.module) shader.module = model.nameOf(stage.module);
    pipeline.shaders.push_back(
        {.path = text("{}/shader{}", node.path, pipeline.shaders.size() + 1),
         .kind = protocol::NodeKind::Shader,
         .label = text("{} shader: {} ({})", stage.title, shader.module.value_or("inline code"), shader.entryPoint),
         .shader = shader});
  }
  return pipeline;
}

}  // namespace

Pipelines::Pipelines(const model::Model& model) {
  const model::Tree& tree = model.tree();
  std::map<std::vector<Id>, size_t> places;
  std::map<VkPipelineBindPoint, state::ShaderBinds> points;
  for (model::NodeIndex index = 0; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (model::beginsPrimary(node)) points.clear();
    if (node.kind == model::NodeKind::Call) state::followShaderBinds(node.call, points);
    if (node.kind != model::NodeKind::Draw && node.kind != model::NodeKind::Dispatch) continue;

    const state::ShaderBinds& bound = points[state::bindPointOf(node.call.call)];
    const std::vector<Id> objects = bound.objects();
    if (objects.empty()) continue;
    const auto [place, isNew] = places.try_emplace(objects, all_.size());
    if (isNew) all_.push_back(describePipeline(model, objects, bound.pipeline != 0));
    all_[place->second].actions.push_back(index);
    byAction_[index] = place->second;
  }
}

const Pipeline* Pipelines::usedBy(model::NodeIndex node) const {
  const auto found = byAction_.find(node);
  return found == byAction_.end() ? nullptr : &all_[found->second];
}

Place findPlace(Session& session, std::string_view path) {
  // As in the outline, a slash at either end means nothing.
  std::string_view bare = path;
  while (bare.starts_with('/')) bare.remove_prefix(1);
  while (bare.ends_with('/')) bare.remove_suffix(1);
  if (!bare.starts_with("pipeline") && !bare.starts_with("shaders")) return {session.model().tree().find(path)};

  for (const Pipeline& pipeline : session.state<Pipelines>().all()) {
    if (pipeline.node.path != bare.substr(0, bare.find('/'))) continue;
    if (pipeline.node.path == bare) return {.pipeline = &pipeline};
    for (const protocol::Node& shader : pipeline.shaders)
      if (shader.path == bare) return {.pipeline = &pipeline, .shader = &shader};
    fail(ErrorCode::InvalidParams,
         "there is no node \"{}\": {} has {}, and its draws and dispatches keep their paths in the outline", path,
         pipeline.node.path, counted(pipeline.shaders.size(), "shader"));
  }
  fail(ErrorCode::InvalidParams,
       "there is no node \"{}\": the captured work uses no such pipeline; group by \"pipeline\" to list them", path);
}

std::vector<model::NodeIndex> actionsAt(Session& session, const Place& place) {
  if (place.pipeline) return place.pipeline->actions;
  const model::Tree& tree = session.model().tree();
  const Pipelines& pipelines = session.state<Pipelines>();
  std::vector<model::NodeIndex> actions;
  model::NodeIndex part = place.node;
  do {
    for (model::NodeIndex index = part; index < tree[part].end; ++index)
      if (pipelines.usedBy(index)) actions.push_back(index);
    part = tree[part].continuation;
  } while (part != model::kRoot);
  return actions;
}

model::NodeIndex momentAt(Session& session, const std::string& path) {
  const Place place = findPlace(session, path);
  if (place.pipeline)
    fail(ErrorCode::InvalidParams, "{} is no moment of the trace; choose a draw that uses the pipeline", path);
  return place.node;
}

}  // namespace vkscope::plugins
