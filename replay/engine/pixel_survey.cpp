#include "replay/engine/pixel_survey.h"

#include <cmath>

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using Group = std::span<const PixelSite* const>;

// A query costs far more than a small draw, so more draws than this are first asked in groups.
constexpr size_t kMostAskedSingly = 128;

std::vector<uint32_t> viewsOf(const std::vector<Group>& groups) {
  std::vector<uint32_t> views;
  views.reserve(groups.size());
  for (const Group& group : groups) views.push_back(group.front()->subpass->views);
  return views;
}

// One query around each group of draws.
class Survey final : public Probe {
 public:
  Survey(const ReplayDevice& device, DrawVariants& variants, const PixelPlace& place, std::vector<Group> groups,
         bool runsAll)
      : variants_(variants),
        changes_(uncovering(device, place)),
        groups_(std::move(groups)),
        queries_(device, viewsOf(groups_)),
        runsAll_(runsAll) {
    changes_.state.fragment = DrawState::Fragment::Plain;
  }

  void beforePass(Recording& recording, NodeIndex) override { queries_.reset(recording.commands()); }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    if (!isNext(node)) return nullptr;
    if (member_ == 0) queries_.begin(recording.commands(), group_);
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

  std::vector<const PixelSite*> hits() const {
    const std::vector<bool> passed = queries_.read();
    std::vector<const PixelSite*> found;
    for (size_t i = 0; i < groups_.size(); ++i)
      if (passed[i] || unasked_.contains(i)) found.insert(found.end(), groups_[i].begin(), groups_[i].end());
    return found;
  }

 private:
  bool isNext(NodeIndex node) const {
    return group_ < groups_.size() && groups_[group_][member_]->position.node == node;
  }

  void advance(const Recording& recording) {
    if (++member_ < groups_[group_].size()) return;
    queries_.end(recording.commands(), group_++);
    member_ = 0;
  }

  DrawVariants& variants_;
  DrawChanges changes_;
  std::vector<Group> groups_;
  AnySamples queries_;
  bool runsAll_;
  size_t group_ = 0;
  size_t member_ = 0;
  std::set<size_t> unasked_;
};

// A query cannot span two subpasses.
std::vector<Group> groupsOf(Group draws, size_t most) {
  std::vector<Group> groups;
  while (!draws.empty()) {
    size_t size = 1;
    while (size < std::min(most, draws.size()) && draws[size]->subpass == draws[0]->subpass) ++size;
    groups.push_back(draws.first(size));
    draws = draws.subspan(size);
  }
  return groups;
}

}  // namespace

AnySamples::AnySamples(const ReplayDevice& device, const std::vector<uint32_t>& views)
    : objects_(device.vk, device.handle) {
  for (const uint32_t count : views) firstSlots_.push_back(firstSlots_.back() + count);
  const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION,
                                   firstSlots_.back()};
  if (info.queryCount) pool_ = objects_.make<VkQueryPool, api::CreateQueryPool, api::DestroyQueryPool>(&info);
}

void AnySamples::reset(VkCommandBuffer commands) const {
  if (pool_) objects_.vk.call<api::CmdResetQueryPool>(commands, pool_, 0U, firstSlots_.back());
}

void AnySamples::begin(VkCommandBuffer commands, size_t query) const {
  objects_.vk.call<api::CmdBeginQuery>(commands, pool_, firstSlots_[query], 0U);
}

void AnySamples::end(VkCommandBuffer commands, size_t query) const {
  objects_.vk.call<api::CmdEndQuery>(commands, pool_, firstSlots_[query]);
}

std::vector<bool> AnySamples::read() const {
  std::vector<uint64_t> counts(firstSlots_.back());
  if (pool_)
    device::require(objects_.vk.call<api::GetQueryPoolResults>(
                        objects_.device, pool_, 0U, firstSlots_.back(), counts.size() * sizeof(uint64_t), counts.data(),
                        sizeof(uint64_t), VkQueryResultFlags{VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT}),
                    "reading queries");
  std::vector<bool> passed;
  for (size_t i = 0; i + 1 < firstSlots_.size(); ++i)
    passed.push_back(std::any_of(counts.begin() + firstSlots_[i], counts.begin() + firstSlots_[i + 1],
                                 [](uint64_t count) { return count != 0; }));
  return passed;
}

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
  const ReplayDevice& device = context.replayer.contextOf(context.model.steps()[pass.step].device).device;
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
