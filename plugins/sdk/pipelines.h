// The tree grouped by pipeline: each pipeline that the work uses, its shaders, and its draws and dispatches.
#pragma once

#include "plugins/sdk/session.h"
#include "protocol/parts/navigator.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins {

// A pipeline ("pipeline31"), or shader objects that are bound together ("shaders12-13").
struct Pipeline {
  protocol::Node node;
  std::vector<protocol::Node> shaders;    // In the order of their stages.
  std::vector<model::NodeIndex> actions;  // In execution order, and never empty.
  std::vector<api::Id> objects;
  std::vector<model::ShaderStage> stages;  // One for each of `shaders`.
};

// Immutable once made.
class Pipelines {
 public:
  explicit Pipelines(const model::Model& model);

  // In the order of first use.
  const std::vector<Pipeline>& all() const { return all_; }
  // Null for a node that runs no shader.
  const Pipeline* usedBy(model::NodeIndex node) const;

 private:
  std::vector<Pipeline> all_;
  std::unordered_map<model::NodeIndex, size_t> byAction_;
};

// What a path names, in either grouping.
struct Place {
  model::NodeIndex node = model::kRoot;  // In the outline, unless there is a pipeline.
  const Pipeline* pipeline = nullptr;
  const protocol::Node* shader = nullptr;  // One of that pipeline's.
};
// Fails with InvalidParams.
Place findPlace(Session& session, std::string_view path);
// The same, and it also refuses a pipeline.
model::NodeIndex momentAt(Session& session, const std::string& path);
// The draws and dispatches that run shaders, in all the parts of that scope or with that pipeline.
std::vector<model::NodeIndex> actionsAt(Session& session, const Place& place);

}  // namespace vkscope::plugins
