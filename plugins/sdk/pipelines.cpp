#include "plugins/sdk/pipelines.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/base/error.h"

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

// At one bind point. A pipeline and shader objects take each other's place.
struct Bound {
  Id pipeline = 0;
  std::map<VkShaderStageFlagBits, Id> shaders;

  std::vector<Id> objects() const {
    if (pipeline) return {pipeline};
    std::vector<Id> ids;
    for (const auto& [stage, id] : shaders)
      if (id) ids.push_back(id);
    return ids;
  }
};
using BindPoints = std::map<VkPipelineBindPoint, Bound>;

void follow(const api::Record& call, BindPoints& points) {
  if (const auto* bind = call.get<api::CmdBindPipeline>())
    points[bind->pipelineBindPoint] = {.pipeline = api::idOf(bind->pipeline)};
#ifdef VK_EXT_shader_object
  if (const auto* bind = call.get<api::CmdBindShadersEXT>()) {
    for (uint32_t i = 0; i < bind->stageCount; ++i) {
      const bool computes = bind->pStages[i] == VK_SHADER_STAGE_COMPUTE_BIT;
      Bound& bound = points[computes ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS];
      bound.pipeline = 0;
      bound.shaders[bind->pStages[i]] = bind->pShaders ? api::idOf(bind->pShaders[i]) : 0;
    }
  }
#endif
}

VkPipelineBindPoint bindPointOf(const model::Node& action) {
  if (action.kind == model::NodeKind::Draw) return VK_PIPELINE_BIND_POINT_GRAPHICS;
  const bool tracesRays = std::string_view(api::nameOf(action.call)).starts_with("vkCmdTraceRays");
  return tracesRays ? VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR : VK_PIPELINE_BIND_POINT_COMPUTE;
}

}  // namespace

Pipelines::Pipelines(const model::Model& model) {
  const model::Tree& tree = model.tree();
  std::map<std::vector<Id>, size_t> places;
  BindPoints points;
  for (model::NodeIndex index = 0; index < tree.size(); ++index) {
    const model::Node& node = tree[index];
    if (node.kind == model::NodeKind::CommandBuffer && !node.secondary && !node.continued) points.clear();
    if (node.kind == model::NodeKind::Call) follow(node.call, points);
    if (node.kind != model::NodeKind::Draw && node.kind != model::NodeKind::Dispatch) continue;

    const Bound& bound = points[bindPointOf(node)];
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

}  // namespace vkscope::plugins
