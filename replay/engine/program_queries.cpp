#include "replay/engine/program_queries.h"

namespace vkscope::engine {

std::optional<QueryEdge> queryEdgeOf(const api::Record& command) {
  using api::idOf;
  if (const auto* call = command.get<api::CmdBeginQuery>()) return QueryEdge{idOf(call->queryPool), true};
  if (const auto* call = command.get<api::CmdBeginQueryIndexedEXT>()) return QueryEdge{idOf(call->queryPool), true};
  if (const auto* call = command.get<api::CmdEndQuery>()) return QueryEdge{idOf(call->queryPool), false};
  if (const auto* call = command.get<api::CmdEndQueryIndexedEXT>()) return QueryEdge{idOf(call->queryPool), false};
  return std::nullopt;
}

std::set<api::Id> copiedQueryPools(const model::Tree& tree) {
  std::set<api::Id> pools;
  for (model::NodeIndex index = 0; index < tree.size(); ++index)
    if (const auto* copy = tree[index].call.get<api::CmdCopyQueryPoolResults>())
      pools.insert(api::idOf(copy->queryPool));
  return pools;
}

}  // namespace vkscope::engine
