// The state in force at a command: shaders, descriptor sets, push constants, buffers and fixed-function state.
#pragma once

#include <map>

#include "replay/model/fixed_state.h"
#include "replay/model/model.h"
#include "replay/state/descriptor_set.h"

namespace vkscope::model {

// In each of these `node` is the command that bound or set it.
struct BoundBuffer {
  Id buffer = 0;  // Zero for none.
  uint64_t offset = 0;
  uint64_t size = VK_WHOLE_SIZE;
  NodeIndex node = kRoot;
};

struct BoundSet {
  Id set = 0;  // Zero for pushed descriptors.
  std::shared_ptr<const state::DescriptorSet> pushed;
  std::vector<uint32_t> dynamicOffsets;  // Its own, by binding and element.
  NodeIndex node = kRoot;

  // Null for a set that nothing was written to. `sets` is from `descriptorSetsAt`.
  const state::DescriptorSet* contents(const state::DescriptorSets& sets) const {
    return set ? sets.find(set) : pushed.get();
  }
  // Zero unless the binding is dynamic.
  uint32_t dynamicOffset(const state::DescriptorSet& contents, uint32_t binding, uint32_t element) const;
};

struct Push {
  VkShaderStageFlags stages = 0;
  uint32_t offset = 0;
  ByteSpan bytes;
  NodeIndex node = kRoot;
};

// From offset 0. A byte that was never pushed is undefined, and zero here.
struct PushConstants {
  Bytes bytes;
  std::vector<bool> pushed;
};

// It points into the model.
struct CommandState {
  VkPipelineBindPoint bindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS;
  Id pipeline = 0;          // Zero with shader objects.
  std::vector<Id> shaders;  // The pipeline alone, or the shader objects: what `stagesOf` takes.
  NodeIndex shadersNode = kRoot;
  std::map<uint32_t, BoundSet> sets;
  std::vector<Push> pushes;  // In order, less those that were wholly replaced.
  BoundBuffer predicate;     // Of conditional rendering.

  // The rest is empty but at the graphics bind point.
  std::map<uint32_t, BoundBuffer> vertexBuffers;  // By binding.
  BoundBuffer indexBuffer;
  VkIndexType indexType = VK_INDEX_TYPE_UINT16;
  std::map<uint32_t, BoundBuffer> feedbackBuffers;  // While transform feedback is active.
  FixedState fixed;
  // The state that comes from commands, with the last that set it; kRoot where the pipeline asks for one and none has.
  std::map<VkDynamicState, NodeIndex> dynamic;

  PushConstants pushConstantsOf(VkShaderStageFlags stages) const;
};

// Going forward in one command buffer costs only the commands on the way. The model must outlive it.
class StateCursor {
 public:
  explicit StateCursor(const Model& model);
  ~StateCursor();

  // Just after the node, at the bind point of a draw or a dispatch, else at that of graphics. A secondary command
  // buffer starts with no state but the predicate, and leaves none. Valid until the next call.
  const CommandState& at(NodeIndex node);

 private:
  struct Tracker;
  std::unique_ptr<Tracker> tracker_;
};

CommandState commandStateAt(const Model& model, NodeIndex node);

// The batch that runs the node; null for a node outside every batch.
const Step* batchAround(const Model& model, NodeIndex node);
// Every set's contents as the node runs. It costs all the updates up to there.
state::DescriptorSets descriptorSetsAt(const Model& model, NodeIndex node);

}  // namespace vkscope::model
