#include "replay/engine/run_plan.h"

#include "replay/engine/comparison.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::Position;

// One read-back: where the replay must stop for it, and what the user should know about what it gives.
class Reading {
 public:
  Reading(const model::Model& model, const model::Usage& usage, const ReadBack& wanted, std::optional<NodeIndex> at)
      : model_(model), resource_(readable(model, wanted)), subresource_(wanted.subresource), isLast_(!at) {
    if (const auto found = usage.resources.find(resource_.id); found != usage.resources.end()) use_ = &found->second;
    if (at) {
      stopAt(model.tree().lastOf(*at));
      requireAlive(*at);
    } else if (use_) {
      stop_ = use_->lastChange;
      // A transform feedback buffer counts as written where it is bound, which is before the draws that fill it.
      const model::Step& step = model.steps()[stop_.step];
      if (resource_.buffer && step.isBatch()) stop_.node = step.end - 1;
    }
    if (model.steps()[stop_.step].isBatch()) considerRenderPass();
  }

  const Position& stop() const { return stop_; }

  // The replay has stopped there.
  Bytes read(Replayer& replayer, std::vector<std::string>& warnings) const {
    const std::string name = model_.nameOf(resource_.id);
    Position asOf = stop_;
    if (!replayer.hasReached(resource_.id)) asOf = bringFirstContents(replayer, warnings);
    if (!inOpenPass_ && resource_.image && !isDefined(asOf))
      warnings.push_back(
          text("The contents of {} are undefined here: nothing has written them, or they were discarded.", name));

    if (resource_.lacksContents) warnings.push_back(text("The trace lacks what {} held before its first use.", name));

    Bytes bytes = resource_.buffer ? replayer.read(resource_, state::Range{0, resource_.buffer->size})
                                   : replayer.read(resource_, subresource_)
                                         .value_or(Bytes(state::Subresources(*resource_.image).sizeOf(subresource_)));
    if (const std::optional<std::string> difference = isLast_ ? differenceFromProgram(bytes) : std::nullopt)
      warnings.push_back(
          text("{} is not what the program produced: {}. `vkscope replay` says more.", name, *difference));
    return bytes;
  }

 private:
  static const model::Resource& readable(const model::Model& model, const ReadBack& wanted) {
    const model::Resource* resource = model.findResource(wanted.resource);
    const std::string name = model.nameOf(wanted.resource);
    if (!resource || (resource->image && !state::Subresources(*resource->image).contains(wanted.subresource)))
      fail(ErrorCode::InvalidParams, "{} has no such contents", name);
    if (!resource->used)
      fail(ErrorCode::InvalidParams, "the captured work never uses {}, so the trace does not hold its contents", name);
    if (resource->image && resource->image->samples != VK_SAMPLE_COUNT_1_BIT)
      fail(ErrorCode::Unsupported, "{} is multisampled; read the image that it is resolved to, such as resolve0", name);
    return *resource;
  }

  // Outside its life its memory is another resource's.
  void requireAlive(NodeIndex at) const {
    const model::Tree& tree = model_.tree();
    const std::string name = model_.nameOf(resource_.id);
    if (stop_.node < resource_.created)
      fail(ErrorCode::InvalidParams, "{} does not exist yet at {}: it is created at {}", name, tree.path(at),
           tree.path(resource_.created));
    if (resource_.destroyed != kRoot && stop_.node >= resource_.destroyed)
      fail(ErrorCode::InvalidParams, "{} no longer exists after {}: it is destroyed at {}", name, tree.path(at),
           tree.path(resource_.destroyed));
  }

  // Before the first step there is nothing to run, and that step is never a batch that writes this resource.
  void stopAt(NodeIndex node) {
    const auto after = std::ranges::upper_bound(model_.steps(), node, {}, &model::Step::node);
    stop_ = {static_cast<size_t>(std::max<ptrdiff_t>(after - model_.steps().begin() - 1, 0)), node};
  }

  // A pass that is cut short still goes through its later subpasses, which would clear or resolve into their own
  // attachments. Those are read from before the pass.
  void considerRenderPass() {
    const model::Tree& tree = model_.tree();
    const NodeIndex pass = tree.renderPassAround(stop_.node);
    if (pass == kRoot || !resource_.image) return;
    const uint32_t subpass = tree.subpassAt(stop_.node);
    for (const state::Attachment& attachment : state::describeRenderPass(model_, tree[pass + 1].call).attachments) {
      if (attachment.image != resource_.id || !covers(attachment.range) || !attachment.firstSubpass) continue;
      inOpenPass_ = *attachment.firstSubpass <= subpass;
      if (!inOpenPass_) stop_.node = pass - 1;
    }
  }

  bool covers(const VkImageSubresourceRange& range) const {
    const state::Subresources parts(*resource_.image);
    return std::ranges::count(parts.indicesOf(range), parts.indexOf(subresource_)) != 0;
  }

  bool isDefined(const Position& asOf) const {
    bool defined = false;
    if (use_)
      for (const model::ResourceUsage::Turn& turn : use_->turns)
        if (turn.position <= asOf && covers(turn.range)) defined = turn.defined;
    return defined;
  }

  // The trace takes a resource's contents when work first reaches it. No earlier work can have changed them.
  Position bringFirstContents(Replayer& replayer, std::vector<std::string>& warnings) const {
    const std::vector<model::Step>& steps = model_.steps();
    bool byHost = false;
    size_t index = stop_.step;
    for (; index < steps.size() && !(steps[index].isBatch() && replayer.hasReached(resource_.id)); ++index) {
      const api::Record& record = steps[index].record;
      if (steps[index].isBatch() || model::subjectOf(record) != resource_.id) continue;
      replayer.apply(steps[index]);
      const auto* bytes = record.get<api::TraceBufferContents>();
      const auto* texels = record.get<api::TraceImageContents>();
      byHost |=
          (bytes && bytes->cause != api::TRACE_CAUSE_INITIAL) || (texels && texels->cause != api::TRACE_CAUSE_INITIAL);
    }
    if (byHost)
      warnings.push_back(
          text("These are the contents of {} at its first use, which comes later. The host may have "
               "written them in between.",
               model_.nameOf(resource_.id)));
    return {index, kRoot};
  }

  std::optional<std::string> differenceFromProgram(ByteSpan bytes) const {
    for (const model::Step& step : std::span(model_.steps()).subspan(stop_.step)) {
      const auto* check = step.isBatch() ? nullptr : step.record.get<api::TraceCheck>();
      if (!check || check->resource != resource_.id || (resource_.image && !covers(state::rangeOf(check->subresource))))
        continue;
      const Comparison comparison(model_, *check,
                                  resource_.image ? bytes : bytes.subspan(check->range.offset, check->range.size));
      if (!comparison.isEqual()) return comparison.describe();
    }
    return std::nullopt;
  }

  const model::Model& model_;
  const model::Resource& resource_;
  VkImageSubresource subresource_;
  bool isLast_;
  const model::ResourceUsage* use_ = nullptr;
  Position stop_;
  bool inOpenPass_ = false;
};

}  // namespace

PlanResult runPlan(const model::Model& model, const model::Usage& usage, Replayer& replayer, const Plan& plan) {
  PlanResult result;
  std::optional<Position> reached;
  for (const ReadBack& wanted : plan.readBacks) {
    const Reading reading(model, usage, wanted, plan.stop);
    if (reached != reading.stop()) replayer.run({reached = reading.stop()});
    result.contents.push_back(reading.read(replayer, result.warnings));
  }
  std::ranges::copy(replayer.warnings(), std::back_inserter(result.warnings));
  return result;
}

}  // namespace vkscope::engine
