// Which build gave an acceleration structure its contents at any moment, through updates and copies.
#pragma once

#include "replay/model/model.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::model {

struct StructureChange {
  enum class Kind : uint8_t { Build, Update, Copy, Compaction };

  Kind kind = Kind::Build;
  const Step* step = nullptr;
  NodeIndex node = kRoot;  // kRoot before the capture: the step then holds the inputs.
  Id structure = 0;
  Id source = 0;                      // What an update or a copy read.
  std::optional<state::Build> build;  // An update is given all the geometry again. A copy has none.
};

// Immutable once built. The model must outlive it.
class StructureHistory {
 public:
  explicit StructureHistory(const Model& model);

  // The last change up to and including the node. Null when there is none.
  const StructureChange* lastChange(Id structure, NodeIndex at) const;
  // The change that left what this one read. Null for a build, and when the trace lacks it.
  const StructureChange* before(const StructureChange& change) const;
  // The build or update whose geometry the structure holds. Null when the trace lacks it.
  const StructureChange* buildOf(Id structure, NodeIndex at) const;

 private:
  std::unordered_map<Id, std::vector<StructureChange>> changes_;
};

}  // namespace vkscope::model
