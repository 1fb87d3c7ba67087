#include "replay/engine/pixel_survey.h"

#include <cmath>

#include "replay/engine/span_queries.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using SiteGroup = std::span<const PixelSite* const>;

// A query costs far more than a small draw, so more draws than this are first asked in groups.
constexpr size_t kMostAskedSingly = 128;

// One query around each group of draws.
class Survey final : public Probe {
 public:
  Survey(ReplayDevice& device, DrawVariants& variants, const PixelPlace& place, std::vector<SiteGroup> groups,
         bool runsAll)
      : variants_(variants),
        changes_(uncovering(device, place)),
        groups_(std::move(groups)),
        queries_(device),
        runsAll_(runsAll) {
    changes_.state.fragment = DrawState::Fragment::Plain;
  }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    if (!isNext(node)) return nullptr;
    if (member_ == 0) queries_.begin(recording);
    if (!runsAll_) {
      variants_.bind(recording.commands(), node, changes_);
      return nullptr;
    }
    if (recording.canChangeShaders()) {
      variants_.draw(recording.commands(), node, changes_);
    } else {
      unasked_.insert(group_);
    }
    advance(recording);
    return nullptr;
  }

  void afterAction(Recording& recording, NodeIndex node) override {
    if (!isNext(node)) return;
    variants_.restore(recording.commands());
    advance(recording);
  }

  std::vector<const PixelSite*> hits() {
    std::vector<const PixelSite*> found;
    for (size_t i = 0; i < groups_.size(); ++i)
      if (queries_.count(i) || unasked_.contains(i)) found.insert(found.end(), groups_[i].begin(), groups_[i].end());
    return found;
  }

 private:
  bool isNext(NodeIndex node) const {
    return group_ < groups_.size() && groups_[group_][member_]->position.node == node;
  }

  void advance(const Recording& recording) {
    if (++member_ < groups_[group_].size()) return;
    queries_.end(recording);
    ++group_;
    member_ = 0;
  }

  DrawVariants& variants_;
  DrawChanges changes_;
  std::vector<SiteGroup> groups_;
  SpanQueries queries_;
  bool runsAll_;
  size_t group_ = 0;
  size_t member_ = 0;
  std::set<size_t> unasked_;
};

// A query cannot span two subpasses.
std::vector<SiteGroup> groupsOf(SiteGroup draws, size_t most) {
  std::vector<SiteGroup> groups;
  while (!draws.empty()) {
    size_t size = 1;
    while (size < std::min(most, draws.size()) && draws[size]->subpass == draws[0]->subpass) ++size;
    groups.push_back(draws.first(size));
    draws = draws.subspan(size);
  }
  return groups;
}

}  // namespace

DrawChanges uncovering(const ReplayDevice& device, const PixelPlace& place) {
  DrawChanges changes{.scissor = VkRect2D{{place.texel.x, place.texel.y}, {1, 1}}};
  changes.state.withoutTests().withoutWrites();
  changes.state.cullMode = VK_CULL_MODE_NONE;
  changes.state.sampleMask = ~VkSampleMask{0};
  if (device.features.depthClamp) changes.state.depthClamp = true;
  return changes;
}

std::vector<const PixelSite*> drawsCovering(const TaskContext& context, DrawVariants& variants, const PixelPlace& place,
                                            const model::Unit& pass, std::vector<const PixelSite*> draws,
                                            Dependence dependence) {
  // Later draws may read what earlier ones store.
  const bool runsAll = dependence.stores;
  const model::Tree& tree = context.model.tree();
  ReplayDevice& device = context.replayer.contextOf(context.model.steps()[pass.step].device).device;
  const auto narrow = [&](size_t groupSize) {
    if (draws.empty()) return;
    Survey survey(device, variants, place, groupsOf(draws, groupSize), runsAll);
    Changes changes{.skipped = std::vector<bool>(tree[pass.pass].end), .probe = &survey};
    const NodeIndex firstSkipped = runsAll ? draws.back()->position.node : pass.pass + 1;
    std::fill(changes.skipped.begin() + firstSkipped, changes.skipped.end(), true);
    for (const PixelSite* draw : draws) changes.skipped[draw->position.node] = false;
    context.result.passesRun += runsAll || dependence.readsOwn ? context.seeker.rerun(pass.pass, std::nullopt, changes)
                                                               : context.seeker.rerunBlind(pass.pass, changes);
    draws = survey.hits();
  };
  if (!runsAll && draws.size() > kMostAskedSingly) narrow(static_cast<size_t>(std::sqrt(draws.size()) / 2));
  narrow(1);
  return draws;
}

}  // namespace vkscope::engine
