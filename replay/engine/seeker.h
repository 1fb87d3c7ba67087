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
  Seeker(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity)
      : model_(model), table_(table), replayer_(replayer), activity_(activity), checkpoints_(table, replayer) {}

  Checkpoints& checkpoints() { return checkpoints_; }

  // Afterwards the replayer reads the resource as a whole replay would have left it there. Gives the passes run.
  uint64_t seek(const model::Resource& resource, const model::Position& stop);
  uint64_t replayEverything(const model::Position& stop);
  // Brings all that the pass around the node uses to what it held before the pass, and runs that pass alone, up to and
  // including `stop`, with a probe or skips. What the pass writes can be read until the next seek, which does not trust
  // it. The program's queries are left out. Gives the passes run.
  uint64_t rerun(model::NodeIndex node, std::optional<model::NodeIndex> stop, const Changes& changes = {});
  // The same for a whole render pass that is asked nothing about what its attachments hold, so they are not brought.
  uint64_t rerunBlind(model::NodeIndex node, const Changes& changes);
  // Something else has used the replayer.
  void forget();

 private:
  struct Held {
    model::Version version = model::kUnwritten;
    model::NodeIndex cut = model::kRoot;  // Its unit ran only up to this node.

    bool operator==(const Held&) const = default;
  };

  // As a cut: the unit ran with changes, so what it left is no version at all.
  static constexpr model::NodeIndex kChanged = ~model::NodeIndex{0};
  static constexpr model::NodeIndex kBlind = kChanged - 1;  // And it needs none of the images that it writes.

  uint64_t rerunAs(model::NodeIndex cut, model::NodeIndex node, std::optional<model::NodeIndex> stop,
                   const Changes& changes);

  // With no resource, the unit of that version is to run whatever the device holds.
  std::optional<std::set<model::Version>> slice(const model::Resource* resource, Held wanted);
  bool gather(const model::Resource* resource, Held wanted, const std::set<api::Id>& distrusted,
              std::set<model::Version>& units, std::set<const model::Resource*>& reliedOn);
  uint64_t runAll(const std::set<model::Version>& units, const std::function<void(model::Version)>& runOne);
  void record(const model::Unit& unit, std::optional<model::NodeIndex> stop, const Changes& changes);
  bool needsContents(const model::Unit& unit, const model::Unit::Use& use, model::NodeIndex cut) const;
  void run(model::Version version, model::NodeIndex cut, std::optional<model::NodeIndex> stop = {},
           const Changes& changes = {});
  void bring(const model::Resource& resource, Held wanted);
  void saveBeforeLoss(const model::Resource& resource, Checkpoints::Wish wish = Checkpoints::Wish::InPassing);
  void updateDescriptors(size_t step);

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  Activity& activity_;
  Checkpoints checkpoints_;
  bool known_ = false;  // `held_` tells what is on the device.
  std::unordered_map<api::Id, Held> held_;
  model::Version lastCut_ = model::kUnwritten;  // The last unit that ran in part, or with changes.
  size_t updatedTo_ = 0;                        // Descriptor sets are as they were before this step.
  std::optional<model::Position> replayedTo_;   // Everything on the device is as it was there.
};

}  // namespace vkscope::engine
