#include "replay/model/object_accesses.h"

#include "replay/state/ray_tracing.h"

namespace vkscope::model {

using api::idOf;
using Kind = state::Access::Kind;

void ObjectAccesses::report(Kind kind, api::Id pool, state::Range queries) const {
  sink_({.kind = kind,
         .resource = pool,
         .bytes = queries,
         .how = {.use = state::Use::Query, .blind = kind != Kind::Read, .whole = kind == Kind::Discard}});
}

void ObjectAccesses::beginPass() const {
  for (const auto& [pool, query] : open_) report(Kind::Write, pool, {query, 1});
}

void ObjectAccesses::apply(const api::Record& command) {
  const auto begin = [&](const auto* call) {
    if (!call) return;
    open_.emplace(idOf(call->queryPool), call->query);
    report(Kind::Discard, idOf(call->queryPool), {call->query, 1});
    report(Kind::Write, idOf(call->queryPool), {call->query, 1});
  };
  const auto end = [&](const auto* call) {
    if (call) open_.erase({idOf(call->queryPool), call->query});
  };
  begin(command.get<api::CmdBeginQuery>());
  begin(command.get<api::CmdBeginQueryIndexedEXT>());
  end(command.get<api::CmdEndQuery>());
  end(command.get<api::CmdEndQueryIndexedEXT>());
  if (const auto* copy = command.get<api::CmdCopyQueryPoolResults>())
    report(Kind::Read, idOf(copy->queryPool), {copy->firstQuery, copy->queryCount});
  if (command.call == api::CallId::CmdBuildAccelerationStructuresKHR) readBottomLevels(command);
}

// Instances name them by addresses that lie in device memory, so it may be any of them.
void ObjectAccesses::readBottomLevels(const api::Record& command) const {
  const auto isTop = [](const state::Build& each) {
    return each.info.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;
  };
  const std::vector<state::Build> builds = state::buildsOf(command);
  const auto top = std::ranges::find_if(builds, isTop);
  if (top == builds.end()) return;
  for (const auto& [structure, address] : addresses_.structures())
    if (structure != idOf(top->info.dstAccelerationStructure))
      sink_({.kind = Kind::Read, .resource = structure, .how = {.use = state::Use::Structure, .unproven = true}});
}

}  // namespace vkscope::model
