#include "plugins/insights/performance/barriers.h"

#include <algorithm>
#include <ranges>

#include "plugins/insights/performance/pacing.h"
#include "replay/model/enclosing.h"
#include "replay/model/setters.h"

namespace vkscope::plugins::insights {
namespace {

using model::NodeKind;
using model::sync::Barrier;
using model::sync::Scope;
using Call = Barriers::Call;

bool holds(uint64_t all, uint64_t some) { return (all & some) == some; }

bool holds(const Scope& all, const Scope& some) {
  return holds(all.execution, some.execution) && holds(all.accessing, some.accessing) &&
         holds(all.accesses, some.accesses) && holds(all.given, some.given & VK_PIPELINE_STAGE_2_HOST_BIT);
}

bool subsumes(const Barrier& wide, const Barrier& narrow) {
  const bool sameRange = wide.resource == narrow.resource && wide.bytes == narrow.bytes &&
                         std::memcmp(&wide.range, &narrow.range, sizeof wide.range) == 0;
  return (!wide.resource || sameRange) && !wide.changesOwner() && holds(wide.source, narrow.source) &&
         holds(wide.destination, narrow.destination);
}

bool changesResources(const Barrier& part) { return part.changesLayout || part.changesOwner(); }

// Parts with unlike scopes could make a longer chain when they run twice.
bool isEcho(const std::vector<Barrier>& first, const std::vector<Barrier>& second) {
  constexpr size_t kMostParts = 64;
  const auto isPlain = [&](const Barrier& part) {
    return !changesResources(part) && part.source == first[0].source && part.destination == first[0].destination;
  };
  return first.size() <= kMostParts && std::ranges::all_of(first, isPlain) &&
         std::ranges::all_of(second, [&](const Barrier& part) {
           return !changesResources(part) &&
                  std::ranges::any_of(first, [&](const Barrier& each) { return subsumes(each, part); });
         });
}

void listCalls(const model::Tree& tree, const model::Step& batch, std::vector<Call>& calls) {
  NodeIndex lastPass = kRoot;
  size_t waiting = calls.size();  // The first with no pass after it yet.
  bool adjoins = false;           // Only state has been set since the last call.
  for (NodeIndex index = batch.node; index < batch.end; ++index) {
    const model::Node& node = tree[index];
    if (node.kind == NodeKind::Pass) {
      for (; waiting < calls.size(); ++waiting) calls[waiting].passAfter = index;
      lastPass = index;
      index = node.end - 1;
    }
    const api::CallId id = node.call.call;
    if (id != api::CallId::CmdPipelineBarrier && id != api::CallId::CmdPipelineBarrier2) {
      adjoins &= node.kind == NodeKind::Group || (node.kind == NodeKind::Call && model::setsState(id));
      continue;
    }
    std::vector<Barrier> parts = std::move(model::sync::barriersOf(node.call).front().barriers);
    if (parts.empty()) continue;
    if (adjoins && isEcho(calls.back().parts, parts)) {
      calls.back().echoes.push_back(index);
    } else {
      calls.push_back(
          {.node = index, .queue = model::queueOf(tree, index), .parts = std::move(parts), .passBefore = lastPass});
    }
    adjoins = true;
  }
}

// The stages in which the trace does what the analysis of hazards does not follow.
model::sync::Stages unjudgedStages(const Analysis& analysis) {
  if (!analysis.accesses().unreplayable().empty()) return model::sync::kEveryStage;
  model::sync::Stages stages = 0;
  for (const auto& [id, accesses] : analysis.accesses().objectAccesses()) {
    for (const model::PlacedAccess& access : accesses) {
      if (access.how.use != state::Use::Query)
        stages |= VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR |
                  VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_COPY_BIT_KHR;
    }
  }
  const model::Tree& tree = analysis.model().tree();
  for (NodeIndex node = kRoot; node < tree.size(); ++node)
    if (tree[node].call.call == api::CallId::CmdCopyQueryPoolResults) stages |= VK_PIPELINE_STAGE_2_COPY_BIT;
  return stages;
}

void markDoubts(const Analysis& analysis, std::vector<Call>& calls) {
  const model::sync::Stages unjudged = unjudgedStages(analysis);
  std::vector<int64_t> opened(calls.size() + 1);  // How many more hazards span each call than the one before it.
  const auto placeAfter = [&](NodeIndex node) {
    return std::ranges::upper_bound(calls, node, {}, &Call::node) - calls.begin();
  };
  for (const model::Hazard& hazard : analysis.synchronisation().hazards) {
    ++opened[placeAfter(hazard.first.command)];
    --opened[placeAfter(hazard.second.command)];
  }
  int64_t hazards = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    hazards += opened[i];
    calls[i].doubtful = hazards > 0 || std::ranges::any_of(calls[i].parts, [&](const Barrier& part) {
                          return ((part.source.given | part.destination.given) & VK_PIPELINE_STAGE_2_HOST_BIT) ||
                                 ((part.source.execution | part.destination.execution) & unjudged) ||
                                 part.changesOwner();
                        });
  }
}

// The barriers that a walk along one queue has met.
class Met {
 public:
  bool covers(const Call& call) const {
    return std::ranges::all_of(call.parts, [&](const Barrier& part) { return covers(part); });
  }

  void add(const Call& call) {
    constexpr size_t kMostKept = 16;
    for (const Barrier& part : call.parts)
      if (!covers(part) && parts_[part.resource].size() < kMostKept) parts_[part.resource].push_back(&part);
  }

 private:
  bool covers(const Barrier& part) const {
    return std::ranges::any_of(std::initializer_list<Id>{0, part.resource}, [&](Id resource) {
      const auto found = parts_.find(resource);
      return found != parts_.end() &&
             std::ranges::any_of(found->second, [&](const Barrier* each) { return subsumes(*each, part); });
    });
  }

  std::map<Id, std::vector<const Barrier*>> parts_;
};

// On one queue, work from before the trace is done by `from`, and later work starts only after all up to `to`.
struct Closed {
  NodeIndex from = UINT32_MAX;
  NodeIndex to = kRoot;
};

std::map<Id, Closed> closedStretches(const Analysis& analysis) {
  const Model& model = analysis.model();
  const auto& pacing = analysis.derived<Pacing>();
  std::map<Id, Closed> closed;
  for (const Pacing::Drain& drain : pacing.drains)
    closed[drain.queue] = {std::min(closed[drain.queue].from, drain.call), drain.call};

  std::map<Id, std::pair<NodeIndex, NodeIndex>> fed;
  for (const Pacing::Submit& submit : pacing.submits)
    if (submit.works) fed.try_emplace(submit.queue, submit.node, submit.node).first->second.second = submit.node;
  const bool wholeRun = model.scope() == "the whole run";
  for (const auto& [queue, submits] : fed) {
    Closed& stretch = closed[queue];
    // As frames repeat, a wait at one end of the trace is at the other too.
    const bool waitsBetween =
        model.counts().frames > 0 && (stretch.from < submits.first || stretch.to > submits.second);
    if (waitsBetween || model.tree()[pacing.submits.front().node].number == 1) stretch.from = kRoot;
    if (waitsBetween || (wholeRun && !model.cutShort())) stretch.to = UINT32_MAX;
  }
  return closed;
}

// The first and the last of equal barriers are not sealed by one another, so those that are can all go together.
void markSeals(const Analysis& analysis, std::vector<Call>& calls) {
  std::map<Id, Closed> closed = closedStretches(analysis);
  std::map<Id, Met> earlier;
  for (Call& call : calls) {
    call.sealed = closed[call.queue].from < call.node || earlier[call.queue].covers(call);
    earlier[call.queue].add(call);
  }
  std::map<Id, Met> later;
  for (Call& call : std::views::reverse(calls)) {
    call.sealed &= closed[call.queue].to > call.node || later[call.queue].covers(call);
    later[call.queue].add(call);
  }
}

// A frame's barriers are counted from its end, since what only some frames do, such as uploads, tends to come first.
std::vector<Barriers::Site> groupBySite(const model::Tree& tree, const std::vector<Call>& calls) {
  std::map<NodeIndex, size_t> left;
  for (const Call& call : calls) ++left[frameAround(tree, call.node)];
  std::map<std::tuple<const void*, size_t, Scope, Scope>, size_t> places;
  std::vector<Barriers::Site> sites;
  for (const Call& call : calls) {
    const NodeIndex frame = frameAround(tree, call.node);
    const auto [place, isNew] =
        places.try_emplace({frame == kRoot ? tree[call.node].call.arguments : nullptr,
                            frame == kRoot ? 0 : left[frame]--, call.parts[0].source, call.parts[0].destination},
                           sites.size());
    if (isNew) sites.emplace_back();
    sites[place->second].push_back(&call);
  }
  return sites;
}

}  // namespace

Barriers::Barriers(const Analysis& analysis) {
  const Model& model = analysis.model();
  for (const model::Step& step : model.steps())
    if (step.isBatch()) listCalls(model.tree(), step, calls);
  if (calls.empty()) return;
  markDoubts(analysis, calls);
  markSeals(analysis, calls);
  sites = groupBySite(model.tree(), calls);
}

std::vector<std::pair<NodeIndex, const model::Conflict*>> protectedBy(const Barriers::Site& site,
                                                                      const std::map<NodeIndex, model::Guard>& guards) {
  std::vector<std::pair<NodeIndex, const model::Conflict*>> all;
  const auto take = [&](NodeIndex node) {
    if (const auto guard = guards.find(node); guard != guards.end())
      for (const model::Conflict& conflict : guard->second.protects) all.emplace_back(node, &conflict);
  };
  for (const Call* call : site) {
    take(call->node);
    std::ranges::for_each(call->echoes, take);
  }
  return all;
}

std::string placeOf(const model::Tree& tree, const Call& call) {
  const auto labelOf = [&](NodeIndex pass) { return pass == kRoot ? std::string() : tree.label(pass); };
  std::string place = text("{}/{}", labelOf(call.passBefore), labelOf(call.passAfter));
  std::erase_if(place, [](char each) { return each >= '0' && each <= '9'; });
  return place;
}

}  // namespace vkscope::plugins::insights
