// Runs a trace's steps on a physical device, from the start up to a position.
#pragma once

#include <unordered_set>

#include "replay/engine/batch.h"
#include "replay/model/access_table.h"

namespace vkscope::engine {

class Replayer {
 public:
  struct Run {
    std::optional<model::Position> stop;  // With none, all of it.
    uint32_t undefinedPattern = 0;
    // Given the place of each check among the steps, when the replay is there.
    std::function<void(size_t step)> onCheck;
    Changes changes;
    // Its share of a request that takes several runs.
    double progressFrom = 0;
    double progressTo = 1;
    // It goes on from what the last run left, which had the same changes and freed no memory.
    bool repeats = false;
    // The last run had the same stop and edits, and these still hold the contents that it gave them.
    std::unordered_set<api::Id> unchanged;
    // Given each step's place. The first is true for a step that it has done in its own way, or wants left out.
    std::function<bool(size_t step)> takeStep;
    std::function<void(size_t step)> afterStep;
  };

  Replayer(const model::Model& model, const Instance& instance, VkPhysicalDevice physical, Activity& activity);

  void run(const Run& run);
  // The pieces of a run, for a caller that chooses its own order. This one comes first.
  void restart(uint32_t undefinedPattern, const std::shared_ptr<const EditedTrace>& edited = {});
  BatchContext contextOf(api::Id device);
  // Makes a resource as it was before anything wrote it.
  void erase(const model::Resource& resource);
  // Does one step that is a record, out of its turn.
  void apply(const model::Step& step);

  // As the last run left them. Nothing for a subresource that is in no layout.
  Bytes read(const model::Resource& buffer, state::Range range);
  std::optional<Bytes> read(const model::Resource& image, const VkImageSubresource& subresource);

  std::vector<std::string> warnings() const;

 private:
  struct OnDevice {
    OnDevice(const model::Model& model, const Instance& instance, VkPhysicalDevice physical,
             const model::CapturedDevice& captured, Activity& activity)
        : device(instance, physical, captured), objects(model, device, activity) {}

    ReplayDevice device;
    LiveObjects objects;
  };

  void restartBut(const std::unordered_set<api::Id>& kept, uint32_t undefinedPattern);
  bool restoresNothingNew(const model::Step& step, const std::unordered_set<api::Id>& kept) const;
  void resetAllQueries();
  void runStep(const Run& run, size_t index);
  void resetQueries(OnDevice& on, api::Id pool, uint32_t first, uint32_t count);
  device::Image imageOf(const model::Resource& image);

  const model::Model& model_;
  Activity& activity_;
  std::map<api::Id, OnDevice> devices_;
  RunState state_;
};

}  // namespace vkscope::engine
