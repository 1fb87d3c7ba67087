#include "replay/engine/batch.h"

#include "replay/engine/bound_shaders.h"
#include "replay/engine/probe.h"
#include "replay/engine/query_copy.h"
#include "replay/engine/ray_commands.h"
#include "replay/model/setters.h"
#include "replay/state/bindings.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using api::edit;
using api::editItems;
using api::idOf;

struct Query {
  api::Id pool;
  uint32_t number;
  uint32_t index;

  bool operator==(const Query&) const = default;
};

// The one that the command names, if it is either version of a begin, or of an end.
template <class Plain, class Indexed>
std::optional<Query> queryOf(const api::Record& command) {
  if (const auto* call = command.get<Plain>()) return Query{idOf(call->queryPool), call->query, 0};
  if (const auto* call = command.get<Indexed>()) return Query{idOf(call->queryPool), call->query, call->index};
  return std::nullopt;
}

bool isQuery(CallId call) {
  return call == CallId::CmdBeginQuery || call == CallId::CmdEndQuery || call == CallId::CmdBeginQueryIndexedEXT ||
         call == CallId::CmdEndQueryIndexedEXT || call == CallId::CmdResetQueryPool ||
         call == CallId::CmdWriteTimestamp || call == CallId::CmdWriteTimestamp2 ||
         call == CallId::CmdWriteAccelerationStructuresPropertiesKHR;
}

class Recorder final : public Recording {
 public:
  Recorder(const BatchContext& context, const model::Step& batch, const Changes& changes, VkCommandBuffer commands)
      : context_(context),
        probe_(changes.probe),
        edited_(changes.edited.get()),
        vk_(context.device.vk),
        batch_(batch),
        family_(batch.queueFamily),
        commands_(commands),
        effects_(context.objects.described(), nullptr, [this](const state::Access& access) { followLayout(access); }) {
    context.objects.dropTemporaries();
  }

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override { context_.objects.endCutShort(); }

  const BatchContext& context() const override { return context_; }
  VkCommandBuffer commands() const override { return commands_; }
  bool canChangeShaders() const override { return !feedback_; }
  uint32_t views() const override { return effects_.views(); }

  void setStateAgain() override {
    const model::Tree& tree = context_.model.tree();
    for (const model::NodeIndex setter : settersSoFar())
      if (model::setsState(tree[setter].call.call)) record(tree[setter].call);
  }

  // A query cannot span two command buffers.
  bool runSoFar() override {
    if (!openQueries_.empty()) return false;
    finish();
    context_.device.transfer->flush();
    context_.objects.dropTemporaries();
    if (probe_) probe_->beginCommands(*this);
    const model::Tree& tree = context_.model.tree();
    for (const model::NodeIndex setter : settersSoFar()) record(tree[setter].call);
    return true;
  }

  // Every node before this one has been recorded.
  void reach(model::NodeIndex node) { next_ = node; }

  // The render pass that this command begins is the one that the replay stops in.
  void cutShort(model::NodeIndex begin, uint32_t subpass) {
    forceStores_ = true;
    const bool isEdited = edited_ && edited_->commands().contains(begin) && !leavesOut(begin);
    const VkRenderPassBeginInfo* info =
        state::beginInfoOf(isEdited ? edited_->commands().at(begin).own : context_.model.tree()[begin].call);
    if (!info) return;
    const LiveObjects::Variant variant = context_.objects.beginCutShort(idOf(info->renderPass), subpass);
    storingPass_ = variant.renderPass;
    rebind_ = variant.incompatible;
  }

  void record(const api::Record& command) override {
    if (command.call == CallId::CmdExecuteCommands || state::labelOf(command)) return;
    const auto* bind = command.get<api::CmdBindPipeline>();
    if (bind && bind->pipelineBindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS) {
      graphicsPipeline_ = command;
      rebind_ = false;
    } else if (command.call == CallId::CmdBeginTransformFeedbackEXT) {
      // No pipeline may be bound once it has begun.
      useShaders(VK_PIPELINE_BIND_POINT_GRAPHICS, nullptr);
    }
    if (probe_) shaders_.follow(command);
    if (command.call == CallId::CmdSetRayTracingPipelineStackSizeKHR) stackSize_ = command;
    if (bind && bind->pipelineBindPoint == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR) rayPipeline_ = idOf(bind->pipeline);
    copy_.assign(command, context_.objects);
    *static_cast<VkCommandBuffer*>(const_cast<void*>(copy_.record().arguments)) = commands_;
    if (api::callOf(command.call).role == api::Role::Command) effects_.apply(command);
    if (!adapt(command)) return;
    if (!vk_.has(command.call)) fail(ErrorCode::Device, "the device lacks {}", api::callOf(command.call).name);
    vk_.invoke(copy_.record());
  }

  // Past the stop, a render pass only ends what it has begun, and leaves the feedback counters as they were.
  void recordPastStop(const api::Record& command) {
    const auto ended = queryOf<api::CmdEndQuery, api::CmdEndQueryIndexedEXT>(command);
    if (state::beginsRenderPass(command.call) || state::beginsNextSubpass(command.call) ||
        state::endsRenderPass(command.call) || (ended && std::ranges::count(openQueries_, *ended)) ||
        (command.call == CallId::CmdEndConditionalRenderingEXT && conditional_))
      record(command);
    if (command.call == CallId::CmdEndTransformFeedbackEXT && std::exchange(feedback_, false))
      vk_.call<api::CmdEndTransformFeedbackEXT>(commands_, 0U, 0U, nullptr, nullptr);
  }

  // A ray command is outside any render pass, so the work before it can be run first, for the host to read what that
  // wrote. Under a query it sees the buffers as the last such run left them.
  void recordLeaf(model::NodeIndex index) {
    const model::Node& node = context_.model.tree()[index];
    const bool isRayCommand = RayCommands::handles(node.call.call);
    const bool hooked = probe_ && node.kind != model::NodeKind::Call;
    if (isRayCommand) runSoFar();
    if (probe_ && !hooked && probe_->takeCall(*this, index)) {
      effects_.apply(node.call);
      return;
    }
    if (node.kind == model::NodeKind::Draw) rebindIfReplaced();
    ShaderVariant* variant = hooked ? probe_->beforeAction(*this, index) : nullptr;
    if (runsShaders(node.call.call)) useShaders(state::bindPointOf(node.call.call), variant);
    if (isRayCommand) {
      recordRayCommand(node.call, variant);
    } else {
      recordAsEdited(index);
    }
    context_.objects.memory().shareWritesOf(index, commands_);
    if (hooked) probe_->afterAction(*this, index);
  }

  void interject(model::NodeIndex node) {
    if (!edited_) return;
    for (auto [each, end] = edited_->interjections().equal_range({batch_.node, node}); each != end; ++each) {
      std::vector<std::pair<const model::Resource*, state::Layouts>> found;
      for (const api::Id id : each->second.images) {
        const model::Resource& image = *context_.model.findResource(id);
        state::Layouts layouts = context_.state.layouts[id];
        layouts.resize(state::Subresources(*image.image).count());
        changeLayouts(context_, image, state::Layouts(layouts.size(), VK_IMAGE_LAYOUT_GENERAL), commands_);
        found.emplace_back(&image, std::move(layouts));
      }
      device::fullBarrier(vk_, commands_);
      for (const api::Record& command : each->second.commands) record(command);
      device::fullBarrier(vk_, commands_);
      for (auto& [image, layouts] : found) changeLayouts(context_, *image, std::move(layouts), commands_);
    }
  }

  bool leavesOut(model::NodeIndex node) const { return edited_ && edited_->leavesOut(node); }

  // Of a render pass that is skipped, there remain what outlasts it and the layouts that it leaves.
  void recordInSkippedPass(const api::Record& command) {
    if (model::setsState(command.call) || isQuery(command.call) ||
        command.call == CallId::CmdBeginConditionalRenderingEXT ||
        command.call == CallId::CmdEndConditionalRenderingEXT)
      record(command);
    if (!state::beginsRenderPass(command.call)) return;
    for (const state::Attachment& attachment : state::describeRenderPass(context_.model, command).attachments) {
      const model::Resource* image = context_.model.findResource(attachment.image);
      if (!image || !attachment.finalLayout) continue;
      const state::Subresources parts(*image->image);
      state::Layouts layouts(parts.count());
      for (const size_t index : parts.indicesOf(attachment.range)) layouts[index] = *attachment.finalLayout;
      changeLayouts(context_, *image, std::move(layouts), commands_);
      followLayout({.kind = state::Access::Kind::Transition,
                    .resource = image->id,
                    .range = attachment.range,
                    .layout = *attachment.finalLayout});
    }
  }

  // Readies what has been recorded to run. A command buffer cannot end with a query or a condition open.
  void finish() {
    context_.objects.updateAddressTable(batch_.node);
    for (const Query& query : openQueries_) {
      auto* const pool = context_.objects.get<VkQueryPool>(VK_OBJECT_TYPE_QUERY_POOL, query.pool);
      if (query.index) {
        vk_.call<api::CmdEndQueryIndexedEXT>(commands_, pool, query.number, query.index);
      } else {
        vk_.call<api::CmdEndQuery>(commands_, pool, query.number);
      }
    }
    if (std::exchange(conditional_, false)) vk_.call<api::CmdEndConditionalRenderingEXT>(commands_);
    if (probe_) probe_->endCommands(*this);
  }

 private:
  std::vector<model::NodeIndex> settersSoFar() {
    return setters_.before(context_.model.tree(), batch_, next_,
                           [this](model::NodeIndex node) { return leavesOut(node); });
  }

  void recordAsEdited(model::NodeIndex node) {
    if (!edited_ || !edited_->commands().contains(node)) return record(context_.model.tree()[node].call);
    const EditedTrace::Command& command = edited_->commands().at(node);
    for (const api::Record& each : command.before) record(each);
    if (command.own) record(command.own);
    for (const api::Record& each : command.after) record(each);
  }

  // The first draw may use a pipeline that was bound before the pass, and so before pipelines were replaced.
  void rebindIfReplaced() {
    if (rebind_ && graphicsPipeline_) record(graphicsPipeline_);
  }

  void useShaders(VkPipelineBindPoint bindPoint, ShaderVariant* variant) {
    if (bindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS) rebindIfReplaced();
    if (probe_) shaders_.use(bindPoint, variant);
  }

  void recordRayCommand(const api::Record& command, ShaderVariant* variant) {
    {
      const LiveObjects::Using scope(context_.objects, variant);
      RayCommands(context_.model, context_.device, context_.objects, batch_.node, commands_)
          .record(command, rayPipeline_);
    }
    if (!variant) return;
    // A variant has a stack size of its own, and binding it has undone the program's.
    shaders_.use(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, nullptr);
    if (stackSize_) record(stackSize_);
  }

  void followLayout(const state::Access& access) const {
    const auto layouts = context_.state.layouts.find(access.resource);
    if (access.kind != state::Access::Kind::Transition || layouts == context_.state.layouts.end()) return;
    for (const size_t index : state::Subresources(*context_.model.image(access.resource)).indicesOf(access.range))
      layouts->second[index] = offscreenLayout(access.layout);
    for (const api::Id twin : context_.objects.memory().twinsOf(access.resource))
      if (const auto same = context_.state.layouts.find(twin); same != context_.state.layouts.end())
        same->second = layouts->second;
  }

  // Edits the copy. False when it is not to be recorded.
  bool adapt(const api::Record& original) {
    switch (original.call) {
      case CallId::CmdPipelineBarrier: adaptBarriers(copy_.as<api::CmdPipelineBarrier>()); break;
      case CallId::CmdPipelineBarrier2: adaptBarriers(*copy_.as<api::CmdPipelineBarrier2>().pDependencyInfo); break;
      // An event is set outside render passes, so a barrier there stands in for a wait inside one.
      case CallId::CmdSetEvent:
      case CallId::CmdSetEvent2: device::fullBarrier(vk_, commands_); return false;
      case CallId::CmdSetRayTracingPipelineStackSizeKHR: return context_.device.hasCapturesDriver();
      case CallId::CmdResetEvent:
      case CallId::CmdResetEvent2: return false;
      case CallId::CmdWaitEvents: waitAsBarrier(copy_.as<api::CmdWaitEvents>()); return false;
      case CallId::CmdWaitEvents2: waitAsBarrier(copy_.as<api::CmdWaitEvents2>()); return false;

      case CallId::CmdBeginRenderPass:
        copy_.as<api::CmdBeginRenderPass>().contents = VK_SUBPASS_CONTENTS_INLINE;
        if (storingPass_) edit(state::beginInfoOf(copy_.record())->renderPass) = storingPass_;
        break;
      case CallId::CmdBeginRenderPass2:
        edit(copy_.as<api::CmdBeginRenderPass2>().pSubpassBeginInfo->contents) = VK_SUBPASS_CONTENTS_INLINE;
        if (storingPass_) edit(state::beginInfoOf(copy_.record())->renderPass) = storingPass_;
        break;
      case CallId::CmdNextSubpass: copy_.as<api::CmdNextSubpass>().contents = VK_SUBPASS_CONTENTS_INLINE; break;
      case CallId::CmdNextSubpass2:
        edit(copy_.as<api::CmdNextSubpass2>().pSubpassBeginInfo->contents) = VK_SUBPASS_CONTENTS_INLINE;
        break;
      case CallId::CmdBeginRendering: adaptRendering(edit(*copy_.as<api::CmdBeginRendering>().pRenderingInfo)); break;

      case CallId::CmdBeginConditionalRenderingEXT: conditional_ = true; break;
      case CallId::CmdEndConditionalRenderingEXT: conditional_ = false; break;
      case CallId::CmdBeginTransformFeedbackEXT: feedback_ = true; break;
      case CallId::CmdEndTransformFeedbackEXT: feedback_ = false; break;
      // The program's barriers may name only its own buffer, and the structure is in one of ours.
      case CallId::CmdCopyAccelerationStructureKHR:
        vk_.invoke(copy_.record());
        device::fullBarrier(vk_, commands_);
        return false;
      case CallId::CmdWriteTimestamp:
      case CallId::CmdWriteTimestamp2:
        if (!context_.device.offer.timestampBits) return false;
        followQueries(original);
        break;
      case CallId::CmdCopyQueryPoolResults:
        recordQueryCopy(vk_, copy_.as<api::CmdCopyQueryPoolResults>(),
                        idOf(original.as<api::CmdCopyQueryPoolResults>().queryPool), context_.state.queries);
        return false;
      default: followQueries(original);
    }
    return true;
  }

  // With one queue there is no owner to change. A transfer's release does its change of layout, and its acquire none.
  template <class Barriers>
  void adaptBarriers(const Barriers& barriers) const {
    const auto disown = [&](auto& barrier) {
      // The other family's half of a transfer is ignored, so its accesses need not suit the stages. These suit any.
      if (barrier.srcQueueFamilyIndex != barrier.dstQueueFamilyIndex) {
        if (barrier.srcQueueFamilyIndex != family_ && barrier.srcAccessMask)
          barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
        if (barrier.dstQueueFamilyIndex != family_ && barrier.dstAccessMask)
          barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
      }
      api::unlinkIf(&barrier, isLeftOut);
      barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    };
    for (auto& barrier : editItems(barriers.pBufferMemoryBarriers, barriers.bufferMemoryBarrierCount)) disown(barrier);
    for (auto& barrier : editItems(barriers.pImageMemoryBarriers, barriers.imageMemoryBarrierCount)) {
      const bool acquires = barrier.dstQueueFamilyIndex == family_ && barrier.srcQueueFamilyIndex != family_ &&
                            barrier.srcQueueFamilyIndex < VK_QUEUE_FAMILY_FOREIGN_EXT &&
                            barrier.oldLayout != VK_IMAGE_LAYOUT_UNDEFINED;
      barrier.newLayout = offscreenLayout(barrier.newLayout);
      barrier.oldLayout = acquires ? barrier.newLayout : offscreenLayout(barrier.oldLayout);
      disown(barrier);
    }
  }

  void waitAsBarrier(const api::CmdWaitEvents& wait) const {
    if (effects_.renderPass()) return;
    adaptBarriers(wait);
    vk_.call<api::CmdPipelineBarrier>(commands_, wait.srcStageMask, wait.dstStageMask, 0U, wait.memoryBarrierCount,
                                      wait.pMemoryBarriers, wait.bufferMemoryBarrierCount, wait.pBufferMemoryBarriers,
                                      wait.imageMemoryBarrierCount, wait.pImageMemoryBarriers);
  }

  void waitAsBarrier(const api::CmdWaitEvents2& wait) const {
    if (effects_.renderPass()) return;
    for (VkDependencyInfo& dependency : editItems(wait.pDependencyInfos, wait.eventCount)) {
      adaptBarriers(dependency);
      dependency.dependencyFlags = 0;
      vk_.call<api::CmdPipelineBarrier2>(commands_, &dependency);
    }
  }

  void adaptRendering(VkRenderingInfo& info) const {
    info.flags &= ~VkFlags{VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT};
    if (!forceStores_) return;
    for (const auto attachments : {editItems(info.pColorAttachments, info.colorAttachmentCount),
                                   editItems(info.pDepthAttachment, 1), editItems(info.pStencilAttachment, 1)})
      for (VkRenderingAttachmentInfo& attachment : attachments) attachment.storeOp = VK_ATTACHMENT_STORE_OP_STORE;
  }

  void followQueries(const api::Record& original) {
    context_.state.queries.apply(original, effects_.views());
    if (const auto begun = queryOf<api::CmdBeginQuery, api::CmdBeginQueryIndexedEXT>(original))
      openQueries_.push_back(*begun);
    if (const auto ended = queryOf<api::CmdEndQuery, api::CmdEndQueryIndexedEXT>(original))
      std::erase(openQueries_, *ended);
  }

  const BatchContext& context_;
  Probe* probe_;
  const EditedTrace* edited_;
  const device::Functions& vk_;
  const model::Step& batch_;
  uint32_t family_;
  VkCommandBuffer commands_;
  state::Effects effects_;
  api::RecordCopy copy_;
  BoundShaders shaders_{vk_, context_.objects, commands_};
  model::NodeIndex next_ = model::kRoot;
  model::SetterCursor setters_;
  std::vector<Query> openQueries_;
  bool conditional_ = false;
  bool feedback_ = false;
  bool forceStores_ = false;
  VkRenderPass storingPass_ = VK_NULL_HANDLE;
  api::Id rayPipeline_ = 0;
  api::Record stackSize_;
  api::Record graphicsPipeline_;
  bool rebind_ = false;
};

// Records from `first` to `last`, and on to the end of the render pass that `cutShort` says `last` is in.
void recordNodes(const BatchContext& context, Recorder& recorder, model::NodeIndex first, model::NodeIndex last,
                 bool cutShort, bool withQueries, const Changes& changes) {
  const model::Tree& tree = context.model.tree();
  const model::NodeIndex pass = cutShort ? tree.renderPassAround(last) : model::kRoot;
  const model::NodeIndex end = pass == model::kRoot ? last + 1 : tree[pass].end;
  model::NodeIndex probedPass = model::kRoot;
  model::NodeIndex skippedUpTo = model::kRoot;
  for (model::NodeIndex index = first;; ++index) {
    recorder.reach(index);
    if (probedPass != model::kRoot && (index == end || index == tree[probedPass].end))
      changes.probe->afterPass(recorder, std::exchange(probedPass, model::kRoot));
    if (changes.atGap) changes.atGap(recorder, {first, index});
    recorder.interject(index);
    if (index >= end) break;
    const model::Node& node = tree[index];
    if (node.kind == model::NodeKind::Pass && changes.skips(index)) {
      if (node.pass == model::PassKind::Render) skippedUpTo = node.end;
    } else if (node.kind == model::NodeKind::Pass && changes.probe && probedPass == model::kRoot) {
      probedPass = index;
      changes.probe->beforePass(recorder, index);
    }
    if (!node.isLeaf() || (!withQueries && isQuery(node.call.call))) continue;
    context.activity.node.store(index, std::memory_order_relaxed);
    if (index < skippedUpTo) {
      if (!recorder.leavesOut(index)) recorder.recordInSkippedPass(node.call);
      continue;
    }
    if (pass != model::kRoot && index == pass + 1) recorder.cutShort(index, tree.subpassAt(last));
    if (index > last) {
      recorder.recordPastStop(node.call);
      context.objects.memory().shareWritesOf(index, recorder.commands());
    } else if (node.kind == model::NodeKind::Call || !changes.skips(index)) {
      recorder.recordLeaf(index);
    }
  }
  recorder.finish();
}

}  // namespace

void recordBatch(const BatchContext& context, const model::Step& batch, std::optional<model::NodeIndex> stop,
                 const Changes& changes, VkCommandBuffer commands) {
  Recorder recorder(context, batch, changes, commands);
  if (changes.probe) changes.probe->beginCommands(recorder);
  const model::NodeIndex last = stop.value_or(batch.end);
  recordNodes(context, recorder, batch.node, std::min(last, batch.end - 1), last < batch.end, true, changes);

  // From here on it is the whole batch that runs, and any of its commands could be at fault.
  const model::Tree& tree = context.model.tree();
  model::NodeIndex submit = batch.node;
  while (submit != model::kRoot && tree[submit].kind != model::NodeKind::Submit) submit = tree[submit].parent;
  context.activity.node = submit;
}

void recordPass(const BatchContext& context, const model::Step& batch, model::NodeIndex pass,
                std::optional<model::NodeIndex> stop, VkCommandBuffer commands, const Changes& changes) {
  const model::Tree& tree = context.model.tree();
  Recorder recorder(context, batch, changes, commands);
  if (changes.probe) changes.probe->beginCommands(recorder);
  for (const model::NodeIndex setter : context.state.setters.before(tree, batch, pass))
    recorder.record(tree[setter].call);
  recordNodes(context, recorder, pass, stop.value_or(tree[pass].end - 1), true, false, changes);
  context.activity.node = pass;
}

void changeLayouts(const BatchContext& context, const model::Resource& image, state::Layouts layouts,
                   VkCommandBuffer commands) {
  state::Layouts& present = context.state.layouts[image.id];
  present.resize(layouts.size());
  std::ranges::transform(layouts, layouts.begin(), offscreenLayout);
  context.device.transfer->changeLayouts(
      commands, {context.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, image.id), *image.image, present}, layouts);
  for (size_t i = 0; i < layouts.size(); ++i)
    if (layouts[i] != VK_IMAGE_LAYOUT_UNDEFINED) present[i] = layouts[i];
}

}  // namespace vkscope::engine
