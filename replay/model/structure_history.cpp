#include "replay/model/structure_history.h"

#include <algorithm>

#include "replay/api/structures.h"

namespace vkscope::model {

using api::idOf;
using ChangeKind = StructureChange::Kind;

StructureHistory::StructureHistory(const Model& model) {
  const auto add = [&](const StructureChange& change) { changes_[change.structure].push_back(change); };
  // The trace restores a structure where work first reaches it, but it has been so from the start.
  for (const Step& step : model.steps())
    if (const auto* restored = step.isBatch() ? nullptr : step.record.get<api::TraceStructureContents>())
      add({ChangeKind::Build, &step, kRoot, idOf(restored->structure), 0, state::buildsOf(step.record).at(0)});

  for (const Step& step : model.steps()) {
    for (NodeIndex node = step.node; node < step.end; ++node) {
      if (!model.tree()[node].isLeaf()) continue;
      const api::Record& call = model.tree()[node].call;
      for (const state::Build& build : state::buildsOf(call)) {
        const bool updates = build.info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
        add({updates ? ChangeKind::Update : ChangeKind::Build, &step, node, idOf(build.info.dstAccelerationStructure),
             updates ? idOf(build.info.srcAccelerationStructure) : 0, build});
      }
      if (const auto* copy = call.get<api::CmdCopyAccelerationStructureKHR>())
        add({copy->pInfo->mode == VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR ? ChangeKind::Compaction
                                                                                  : ChangeKind::Copy,
             &step, node, idOf(copy->pInfo->dst), idOf(copy->pInfo->src)});
      // These leave contents that the trace cannot tell, so an earlier build no longer does.
      if (const auto* loaded = call.get<api::CmdCopyMemoryToAccelerationStructureKHR>())
        add({ChangeKind::Copy, &step, node, idOf(loaded->pInfo->dst)});
      if (const auto* indirect = call.get<api::CmdBuildAccelerationStructuresIndirectKHR>())
        for (const auto& info : api::items(indirect->pInfos, indirect->infoCount))
          add({ChangeKind::Build, &step, node, idOf(info.dstAccelerationStructure)});
    }
  }
}

const StructureChange* StructureHistory::lastChange(Id structure, NodeIndex at) const {
  const auto found = changes_.find(structure);
  if (found == changes_.end()) return nullptr;
  const auto after = std::ranges::upper_bound(found->second, at, {}, &StructureChange::node);
  return after == found->second.begin() ? nullptr : &*std::prev(after);
}

const StructureChange* StructureHistory::before(const StructureChange& change) const {
  return change.source ? lastChange(change.source, change.node - 1) : nullptr;
}

const StructureChange* StructureHistory::buildOf(Id structure, NodeIndex at) const {
  const StructureChange* change = lastChange(structure, at);
  while (change && !change->build) change = before(*change);
  return change;
}

}  // namespace vkscope::model
