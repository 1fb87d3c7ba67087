#include "replay/model/command_state.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/model/dynamic_state.h"
#include "replay/model/enclosing.h"
#include "replay/state/bindings.h"
#include "replay/state/set_binds.h"
#include "replay/state/shader_binds.h"

namespace vkscope::model {
namespace {

using api::CallId;
using api::idOf;
using api::items;

// Past any device's limit, so only a damaged trace reaches it.
constexpr uint64_t kMostPushed = 1 << 16;

struct BindPoint : state::ShaderBinds {
  NodeIndex node = kRoot;
  std::map<uint32_t, BoundSet> sets;
};

// What the commands of one command buffer have bound and set.
class Recorded {
 public:
  explicit Recorded(const Model& model) : model_(&model) {}

  void apply(NodeIndex node, const api::Record& command) {
    node_ = node;
    state::followShaderBinds(command, points, [&](BindPoint& point) { point.node = node; });
    applyDescriptors(command);
    applyBuffers(command);
    applyDynamic(command, common.fixed);
    if (const auto state = stateSetBy(command.call)) common.dynamic[*state] = node;
#ifdef VK_EXT_depth_bias_control
    if (command.call == CallId::CmdSetDepthBias2EXT) common.dynamic[VK_DYNAMIC_STATE_DEPTH_BIAS] = node;
#endif
  }

  CommandState common;  // All that belongs to no bind point.
  std::map<VkPipelineBindPoint, BindPoint> points;
  bool feedbackActive = false;

 private:
  template <class Arguments>
  void bindSets(VkPipelineBindPoint point, const Arguments& arguments) {
    state::forEachBoundSet(*model_, arguments, [&](uint32_t number, Id set, std::span<const uint32_t> offsets) {
      points[point].sets[number] = {.set = set, .dynamicOffsets = {offsets.begin(), offsets.end()}, .node = node_};
    });
  }

  template <class Arguments>
  void pushSet(VkPipelineBindPoint point, const Arguments& arguments) {
    const VkDescriptorSetLayoutCreateInfo* layout = model_->setLayout(arguments.layout, arguments.set);
    if (!layout) return;
    BoundSet& bound = points[point].sets[arguments.set];
    auto pushed = std::make_shared<state::DescriptorSet>(*layout);
    if (bound.pushed && state::sameShape(*pushed, *bound.pushed)) *pushed = *bound.pushed;
    for (const auto& write : items(arguments.pDescriptorWrites, arguments.descriptorWriteCount)) pushed->write(write);
    bound = {.pushed = std::move(pushed), .node = node_};
  }

  template <class Arguments>
  void pushConstants(const Arguments& arguments) {
    const Push push{arguments.stageFlags, arguments.offset,
                    items(static_cast<const uint8_t*>(arguments.pValues), arguments.size), node_};
    if (push.offset + push.bytes.size() > kMostPushed) return;
    std::erase_if(common.pushes, [&](const Push& old) {
      return !(old.stages & ~push.stages) && old.offset >= push.offset &&
             old.offset + old.bytes.size() <= push.offset + push.bytes.size();
    });
    common.pushes.push_back(push);
  }

  void applyDescriptors(const api::Record& command) {
    if (const auto* bind = command.get<api::CmdBindDescriptorSets>()) bindSets(bind->pipelineBindPoint, *bind);
    if (const auto* push = command.get<api::CmdPushDescriptorSetKHR>()) pushSet(push->pipelineBindPoint, *push);
    if (const auto* push = command.get<api::CmdPushConstants>()) pushConstants(*push);
#ifdef VK_KHR_maintenance6
    if (const auto* bind = command.get<api::CmdBindDescriptorSets2KHR>())
      for (const VkPipelineBindPoint point : state::bindPointsOf(bind->pBindDescriptorSetsInfo->stageFlags))
        bindSets(point, *bind->pBindDescriptorSetsInfo);
    if (const auto* push = command.get<api::CmdPushDescriptorSet2KHR>())
      for (const VkPipelineBindPoint point : state::bindPointsOf(push->pPushDescriptorSetInfo->stageFlags))
        pushSet(point, *push->pPushDescriptorSetInfo);
    if (const auto* push = command.get<api::CmdPushConstants2KHR>()) pushConstants(*push->pPushConstantsInfo);
#endif
  }

  void applyBuffers(const api::Record& command) {
    const auto bindEach = [&](std::map<uint32_t, BoundBuffer>& all, const auto& call, const VkDeviceSize* sizes) {
      for (uint32_t i = 0; i < call.bindingCount; ++i)
        all[call.firstBinding + i] = {idOf(call.pBuffers[i]), call.pOffsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE,
                                      node_};
    };
    const auto bindIndices = [&](const auto& call, VkDeviceSize size) {
      common.indexBuffer = {idOf(call.buffer), call.offset, size, node_};
      common.indexType = call.indexType;
    };
    if (const auto* bind = command.get<api::CmdBindVertexBuffers>()) bindEach(common.vertexBuffers, *bind, nullptr);
    if (const auto* bind = command.get<api::CmdBindVertexBuffers2>()) {
      bindEach(common.vertexBuffers, *bind, bind->pSizes);
      if (bind->pStrides) common.dynamic[VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE] = node_;
    }
    if (const auto* bind = command.get<api::CmdBindTransformFeedbackBuffersEXT>())
      bindEach(common.feedbackBuffers, *bind, bind->pSizes);
    if (const auto* bind = command.get<api::CmdBindIndexBuffer>()) bindIndices(*bind, VK_WHOLE_SIZE);
#ifdef VK_KHR_maintenance5
    if (const auto* bind = command.get<api::CmdBindIndexBuffer2KHR>()) bindIndices(*bind, bind->size);
#endif
    if (const auto* begin = command.get<api::CmdBeginConditionalRenderingEXT>())
      common.predicate = {idOf(begin->pConditionalRenderingBegin->buffer), begin->pConditionalRenderingBegin->offset,
                          sizeof(uint32_t), node_};
    if (command.call == CallId::CmdEndConditionalRenderingEXT) common.predicate = {};
    if (command.call == CallId::CmdBeginTransformFeedbackEXT) feedbackActive = true;
    if (command.call == CallId::CmdEndTransformFeedbackEXT) feedbackActive = false;
  }

  const Model* model_;
  NodeIndex node_ = kRoot;
};

}  // namespace

uint32_t BoundSet::dynamicOffset(const state::DescriptorSet& contents, uint32_t binding, uint32_t element) const {
  size_t first = 0;
  for (const state::DescriptorSet::Binding& each : contents.bindings()) {
    if (!state::isDynamic(each.type)) continue;
    if (each.number == binding) return first + element < dynamicOffsets.size() ? dynamicOffsets[first + element] : 0;
    first += each.count;
  }
  return 0;
}

PushConstants CommandState::pushConstantsOf(VkShaderStageFlags stages) const {
  PushConstants all;
  for (const Push& push : pushes) {
    if (!(push.stages & stages)) continue;
    all.bytes.resize(std::max(all.bytes.size(), push.offset + push.bytes.size()));
    all.pushed.resize(all.bytes.size());
    std::ranges::copy(push.bytes, all.bytes.begin() + push.offset);
    std::fill_n(all.pushed.begin() + push.offset, push.bytes.size(), true);
  }
  return all;
}

struct StateCursor::Tracker {
  explicit Tracker(const Model& of) : model(of), recorded(of) {}

  void forgetAllButPredicate() {
    const BoundBuffer predicate = recorded.common.predicate;
    recorded = Recorded(model);
    recorded.common.predicate = predicate;
  }

  void moveTo(NodeIndex target) {
    const Tree& tree = model.tree();
    NodeIndex start = target;
    while (start != kRoot && start + 1 != next && !beginsPrimary(tree[start])) --start;
    if (start + 1 != next) {
      recorded = Recorded(model);
      secondaryEnd = kRoot;
    }
    for (next = start + 1; next <= target; ++next) {
      const Node& node = tree[next];
      const bool enters = node.kind == NodeKind::CommandBuffer && node.secondary && !node.continued;
      if (enters || next == secondaryEnd) forgetAllButPredicate();
      if (enters) secondaryEnd = tree.lastOf(next) + 1;
      if (node.kind == NodeKind::Call && api::callOf(node.call.call).isCommand()) recorded.apply(next, node.call);
    }
  }

  void resolve(VkPipelineBindPoint bindPoint) {
    const CommandState& common = recorded.common;
    const BindPoint& point = recorded.points[bindPoint];
    const bool draws = bindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS;
    state = draws ? common : CommandState{.pushes = common.pushes, .predicate = common.predicate};
    state.bindPoint = bindPoint;
    state.pipeline = point.pipeline;
    state.shadersNode = point.node;
    state.sets = point.sets;
    if (!recorded.feedbackActive) state.feedbackBuffers.clear();
    for (const auto& [stage, shader] : point.shaders)
      if (shader) state.shaders.push_back(shader);
    if (!point.pipeline) return;
    state.shaders = {point.pipeline};
    if (!draws) return;

    const auto [place, isNew] = pipelines.try_emplace(point.pipeline);
    if (isNew) place->second = stateOfPipeline(model, point.pipeline);
    state.fixed = place->second.fixed;
    state.dynamic.clear();
    for (const VkDynamicState each : place->second.dynamic) {
      copyDynamic(each, common.fixed, state.fixed);
      const auto setter = common.dynamic.find(each);
      state.dynamic[each] = setter == common.dynamic.end() ? kRoot : setter->second;
    }
  }

  const Model& model;
  Recorded recorded;
  NodeIndex next = kRoot;          // The first node that `recorded` has not seen.
  NodeIndex secondaryEnd = kRoot;  // Of the last secondary command buffer that was entered.
  std::unordered_map<Id, PipelineState> pipelines;
  CommandState state;
};

StateCursor::StateCursor(const Model& model) : tracker_(std::make_unique<Tracker>(model)) {}
StateCursor::~StateCursor() = default;

const CommandState& StateCursor::at(NodeIndex node) {
  const Node& command = tracker_->model.tree()[node];
  tracker_->moveTo(node);
  tracker_->resolve(command.kind == NodeKind::Dispatch ? state::bindPointOf(command.call.call)
                                                       : VK_PIPELINE_BIND_POINT_GRAPHICS);
  return tracker_->state;
}

CommandState commandStateAt(const Model& model, NodeIndex node) { return StateCursor(model).at(node); }

const Step* batchAround(const Model& model, NodeIndex node) {
  const auto found = std::ranges::find_if(
      model.steps(), [&](const Step& step) { return step.isBatch() && step.node <= node && node < step.end; });
  return found == model.steps().end() ? nullptr : &*found;
}

state::DescriptorSets descriptorSetsAt(const Model& model, NodeIndex node) {
  state::DescriptorSets sets;
  for (const Step& step : model.steps()) {
    if (step.isBatch() ? node < step.end : node < step.node) break;
    if (!step.isBatch()) sets.apply(model, step.record);
  }
  return sets;
}

}  // namespace vkscope::model
