// Shares the time of passes among their commands, and so among pipelines.
#pragma once

#include "plugins/profiling/measured.h"
#include "plugins/sdk/pipelines.h"

namespace vkscope::plugins {

struct CommandShare {
  model::NodeIndex node = model::kRoot;
  uint64_t timeNs = 0;
  bool own = false;  // In proportion to a time of its own, not an equal part of its neighbours'.
};
// They add up to the pass's time exactly. Empty for a pass that has none.
std::vector<CommandShare> shareOut(const model::Tree& tree, const Profile& profile, model::NodeIndex pass);

// The one pipeline that a command, or every command of a pass, uses; null when there is none, or several.
const Pipeline* onlyPipelineOf(Session& session, model::NodeIndex node);
// Those whose pipelines cannot be told apart until their commands are measured.
std::vector<model::NodeIndex> mixedPasses(Session& session, std::vector<model::NodeIndex> passes);
std::vector<model::NodeIndex> allPasses(const model::Tree& tree);

// The costliest first.
std::vector<protocol::PipelineTime> pipelineTimes(Session& session, const Profile& profile);

protocol::PassKind kindOfPass(const model::Tree& tree, model::NodeIndex pass);

// The pass that a user's path is or is inside. Fails with InvalidParams.
model::NodeIndex findPassAround(const model::Tree& tree, const std::string& path);

}  // namespace vkscope::plugins
