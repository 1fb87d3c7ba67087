// Records one batch of the trace into one command buffer: secondaries are flattened, labels dropped, and event waits
// turned into barriers.
#pragma once

#include "replay/engine/live_objects.h"
#include "replay/model/setters.h"
#include "replay/state/queries.h"

namespace vkscope::engine {

// What one replay carries from batch to batch.
struct RunState {
  std::unordered_map<api::Id, state::Layouts> layouts;  // Of the images reached so far.
  state::WrittenQueries queries;
  model::SetterCursor setters;  // For passes that run alone.
};

struct BatchContext {
  const model::Model& model;
  ReplayDevice& device;
  LiveObjects& objects;
  RunState& state;
  Activity& activity;
};

class Probe;
class Recording;

// How one run differs from the trace.
struct Changes {
  std::vector<bool> skipped;  // By node, or empty.
  Probe* probe = nullptr;
  std::shared_ptr<const EditedTrace> edited;
  // Called before each node of a batch and at its end, ahead of what is interjected there.
  std::function<void(Recording&, EditedTrace::Gap)> atGap;

  bool skips(model::NodeIndex node) const { return node < skipped.size() && skipped[node]; }
};

// With a stop inside a render pass, the pass runs on to its end without its later actions, and stores every attachment.
void recordBatch(const BatchContext& context, const model::Step& batch, std::optional<model::NodeIndex> stop,
                 const Changes& changes, VkCommandBuffer commands);

// One pass alone, in the state that the commands before it set. It stores every attachment, and has no queries.
void recordPass(const BatchContext& context, const model::Step& batch, model::NodeIndex pass,
                std::optional<model::NodeIndex> stop, VkCommandBuffer commands, const Changes& changes = {});

// From whichever layouts the image is in to those that the program had.
void changeLayouts(const BatchContext& context, const model::Resource& image, state::Layouts layouts,
                   VkCommandBuffer commands);

}  // namespace vkscope::engine
