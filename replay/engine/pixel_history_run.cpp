// Follows a pixel through the trace, pass by pass.
#include "replay/engine/contents_at.h"
#include "replay/engine/fragment_tests.h"
#include "replay/engine/task_list.h"
#include "replay/engine/texel_log.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using model::Position;
using Kind = PixelSite::Kind;

Position stopOf(const model::Model& model, std::optional<model::NodeIndex> at) {
  if (!at) return {model.steps().size(), model.tree().size()};
  return positionAfter(model, model.tree().lastOf(*at));
}

class History {
 public:
  History(const TaskContext& context, const PixelHistoryTask& task)
      : context_(context),
        model_(context.model),
        place_(task.place),
        image_(*model_.findResource(place_.image)),
        stop_(stopOf(model_, task.at)) {}

  std::vector<PixelEvent> follow() {
    const std::vector<PixelSite> sites = sitesOf(model_, context_.table, place_, stop_);
    std::vector<Observation> observations;
    auto next = observations.begin();
    const model::Unit* observed = nullptr;
    for (auto site = sites.begin(); site != sites.end(); ++site) {
      if (!isWatched(*site)) {
        followUnwatched(*site);
        continue;
      }
      if (const model::Unit* pass = passOf(*site); std::exchange(observed, pass) != pass) {
        const Position end{pass->step, model_.tree()[pass->pass].end};
        std::vector<const PixelSite*> inPass;
        for (auto each = site; each != sites.end() && each->position < end; ++each)
          if (isWatched(*each)) inPass.push_back(&*each);
        observations = observePass(context_, place_, *pass, inPass);
        next = observations.begin();
      }
      if (next != observations.end() && next->site == &*site) follow(*next++);
    }
    if (unseen_)
      context_.result.warnings.push_back(
          text("This leaves out {} that did not change the pixel, in a render pass that cannot be split.",
               counted(unseen_, "command")));
    if (image_.lacksContents)
      context_.result.warnings.push_back(
          text("The trace lacks what {} held before its first use.", model_.nameOf(image_.id)));
    return std::move(events_);
  }

 private:
  static bool isWatched(const PixelSite& site) { return site.kind >= Kind::LoadClear && site.kind != Kind::Resolve; }

  const model::Unit* passOf(const PixelSite& site) const {
    return &context_.table.units()[context_.table.versionAt(place_.image, site.position)];
  }

  Bytes seek(const Position& position) {
    context_.result.passesRun += context_.seeker.seek(image_, position);
    const BatchContext batch = context_.replayer.contextOf(image_.device);
    TexelLog texels(batch);
    Bytes texel;
    batch.device.transfer->run(
        [&](VkCommandBuffer commands) { texels.take(commands, place_, batch.state.layouts[image_.id], texel); });
    texels.deliver();
    return texel;
  }

  PixelEvent eventAt(const PixelSite& site) const {
    return {.node = site.position.node, .kind = site.event, .before = {value_}, .source = site.source};
  }

  void add(PixelEvent event, Bytes after) {
    event.after.texel = value_ = std::move(after);
    events_.push_back(std::move(event));
  }

  void followUnwatched(const PixelSite& site) {
    if (site.kind == Kind::Discard) return value_.clear();
    Position position = site.position;
    // A stop at the next subpass would show that one's work too.
    if (site.kind == Kind::Resolve && state::beginsNextSubpass(model_.tree()[position.node].call.call)) --position.node;
    Bytes after = seek(std::min(position, stop_));
    if (site.kind == Kind::Restore) {
      value_ = std::move(after);
    } else if (site.kind == Kind::Resolve || after != value_) {
      PixelEvent event = eventAt(site);
      if (site.position > stop_) event.note = "It comes later. This is what it would give if the pass ended here.";
      add(std::move(event), std::move(after));
    }
  }

  void follow(const Observation& seen) {
    const PixelSite& site = *seen.site;
    PixelEvent event = eventAt(site);
    if (!seen.obstacle.empty()) return followBySeeking(seen, std::move(event));
    if (site.kind == Kind::Store && !seen.stored) return;
    if (site.kind == Kind::Draw && seen.logged && !seen.fragmentCount) return;
    if (!value_.empty() && site.kind != Kind::LoadClear) event.before.texel = seen.before.own;
    if (site.kind != Kind::Draw) return add(std::move(event), seen.after.own);

    judgeDraw(model_, place_, seen, event);
    const auto beside = [&](auto& before, auto& after, const std::optional<PixelPlace>& place, ByteSpan was,
                            ByteSpan is, bool defined) {
      const std::optional<double> old = numberIn(model_, place, was);
      const std::optional<double> now = numberIn(model_, place, is);
      if (defined && old) before = old;
      if (now && (defined || now != old)) after = now;
    };
    beside(event.before.depth, event.after.depth, site.subpass->depth, seen.before.depth, seen.after.depth,
           site.depthDefined);
    beside(event.before.stencil, event.after.stencil, site.subpass->stencil, seen.before.stencil, seen.after.stencil,
           site.stencilDefined);
    const bool defined = !value_.empty() || replacesValue(seen, event);
    add(std::move(event), defined ? seen.after.own : Bytes{});
  }

  // What a draw leaves of an undefined value, or blends with one, is undefined too.
  bool replacesValue(const Observation& seen, const PixelEvent& event) const {
    const std::optional<uint32_t> location = seen.site->subpass->location;
    if (!location) return seen.before.own != seen.after.own || (event.passed && event.writeMask != 0U);
    if (!event.passed || *location >= seen.state.blend.size()) return false;
    for (const api::Component& each : api::formatOfAspect(image_.image->format, VK_IMAGE_ASPECT_COLOR_BIT).components)
      if (const size_t bit = std::string_view("RGBA").find(each.name); bit < 4 && !(*event.writeMask >> bit & 1U))
        return false;
    const VkPipelineColorBlendAttachmentState& blend = seen.state.blend[*location];
    const auto ignoresTarget = [&](VkBlendFactor factor) {
      const bool opaque = std::ranges::any_of(event.fragments, [](const PixelFragment& each) {
        return !each.rejectedBy && each.output.size() == 4 && each.output[3] == 1;
      });
      return factor == VK_BLEND_FACTOR_ZERO || (factor == VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA && opaque);
    };
    return !blend.blendEnable || (ignoresTarget(blend.dstColorBlendFactor) && ignoresTarget(blend.dstAlphaBlendFactor));
  }

  // A stop ends a render pass for good, which every pass allows.
  void followBySeeking(const Observation& seen, PixelEvent event) {
    const PixelSite& site = *seen.site;
    const bool isSure = site.kind == Kind::LoadClear || site.kind == Kind::Command;
    const Bytes before = isSure || !value_.empty() ? value_ : seek({site.position.step, site.position.node - 1});
    Bytes after = seek(site.position);
    if (!isSure && after == before) return void(++unseen_);
    if (!isSure) event.note = text("Its fragments cannot be listed. {}", seen.obstacle);
    add(std::move(event), std::move(after));
  }

  const TaskContext& context_;
  const model::Model& model_;
  const PixelPlace& place_;
  const model::Resource& image_;
  const Position stop_;
  Bytes value_;  // Empty while it is undefined.
  std::vector<PixelEvent> events_;
  uint64_t unseen_ = 0;
};

std::vector<PixelEvent> run(const TaskContext& context, const PixelHistoryTask& task) {
  return History(context, task).follow();
}

}  // namespace

void addPixelHistoryTask(Tasks& tasks) { tasks.add<PixelHistoryTask>(run); }

}  // namespace vkscope::engine
