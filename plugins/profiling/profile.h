// A session's profile: the times of its passes and of their commands, which are measured when they are first wanted.
#pragma once

#include "plugins/sdk/context.h"

namespace vkscope::plugins {

// The median of the repeats, and an interval around it.
struct NodeTime {
  model::NodeIndex node = model::kRoot;
  uint64_t timeNs = 0;
  uint64_t lowNs = 0;
  uint64_t highNs = 0;
};

// The first part of the pass that the node is or is inside; kRoot when there is none.
model::NodeIndex passAround(const model::Tree& tree, model::NodeIndex node);
// The draws, dispatches and transfers of a pass, over all its parts, in execution order.
std::vector<model::NodeIndex> commandsOf(const model::Tree& tree, model::NodeIndex pass);

// These begin long work, measure what neither the session nor the cache holds, and join a run that is under way. They
// fail as a replay does. Results are in execution order, and empty on a device with no timestamps.

// Of every pass, as its first part.
std::vector<NodeTime> passTimes(Context& context, Session& session);
// Of the commands of one pass, each in isolation.
std::vector<NodeTime> commandTimes(Context& context, Session& session, model::NodeIndex pass);
// The time of each pass shared among its commands, so that they add up to it: in proportion to their own times where
// the pass uses several pipelines or they are measured already, else evenly. The intervals are empty.
std::vector<NodeTime> sharedTimes(Context& context, Session& session, const std::vector<model::NodeIndex>& passes);

}  // namespace vkscope::plugins
