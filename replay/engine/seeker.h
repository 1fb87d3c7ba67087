// Brings a resource to what it held at any position, running only the passes that it depends on.
#pragma once

#include "replay/engine/checkpoints.h"

namespace vkscope::engine {

// Each resource on the device holds some version of its contents. Seeking follows the access table back from the
// version that is wanted until it meets versions that are on the device or in a checkpoint, and runs the units between.
// A version is saved just before it is overwritten. Where the table cannot tell what a unit depends on, everything
// runs.
class Seeker {
 public:
  Seeker(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity,
         uint64_t budget)
      : model_(model), table_(table), replayer_(replayer), activity_(activity), checkpoints_(replayer, budget) {}

  // Afterwards the replayer reads the resource as a whole replay would have left it there. Gives the passes run.
  uint64_t seek(const model::Resource& resource, const model::Position& stop);
  uint64_t replayEverything(const model::Position& stop);
  // Something else has used the replayer.
  void forget();

 private:
  struct Held {
    model::Version version = model::kUnwritten;
    model::NodeIndex cut = model::kRoot;  // Its unit ran only up to this node.

    bool operator==(const Held&) const = default;
  };

  std::optional<std::set<model::Version>> slice(const model::Resource& resource, Held wanted);
  bool gather(const model::Resource& resource, Held wanted, const std::set<api::Id>& distrusted,
              std::set<model::Version>& units, std::set<const model::Resource*>& reliedOn);
  bool needsContents(const model::Unit& unit, const model::Unit::Use& use, model::NodeIndex cut) const;
  void run(model::Version version, model::NodeIndex cut);
  void bring(const model::Resource& resource, Held wanted);
  void saveBeforeLoss(const model::Resource& resource);
  void updateDescriptors(size_t step);

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  Activity& activity_;
  Checkpoints checkpoints_;
  bool known_ = false;  // `held_` tells what is on the device.
  std::unordered_map<api::Id, Held> held_;
  size_t updatedTo_ = 0;                       // Descriptor sets are as they were before this step.
  std::optional<model::Position> replayedTo_;  // Everything on the device is as it was there.
};

}  // namespace vkscope::engine
