#include <algorithm>
#include <bit>

#include "plugins/insights/performance/barriers.h"
#include "replay/model/enclosing.h"
#include "replay/model/repeated_guards.h"

namespace vkscope::plugins::insights {
namespace {

using model::sync::Stages;
using Guards = std::map<NodeIndex, model::Guard>;
using Role = model::Operation::Role;

constexpr Stages kEnds = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
constexpr Stages kTests = VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT;

// It waits for the whole pipeline, and holds all of it back.
bool drainsPipeline(const model::sync::Barrier& part) {
  constexpr Stages kAll = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT;
  return (part.source.given & (kAll | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT)) &&
         (part.destination.given & (kAll | VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT));
}

struct Needed {
  Stages source = 0;
  Stages destination = 0;
  Id firstResource = 0;

  // A group of stages, such as all commands, is not few.
  bool isFew() const {
    constexpr int kMostStages = 3;
    const auto few = [](Stages stages) {
      const Stages groups = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT | kEnds;
      return stages && !(stages & groups) && std::popcount(stages & ~kTests) + ((stages & kTests) != 0) <= kMostStages;
    };
    return few(source) && few(destination);
  }
};

// Nothing where the stages of what it protects do not tell which would do.
std::optional<Needed> neededBy(const Analysis& analysis, const Barriers::Site& site, const Guards& guards) {
  const Model& model = analysis.model();
  Needed needed;
  std::set<Id> usedInNewLayout;
  const auto linkTo = [&](NodeIndex call, Stages model::Guard::* side) -> Stages {
    const Guards& given = analysis.synchronisation().guards;
    const auto found = given.find(call);
    const Stages stages = found == given.end() ? 0 : found->second.*side;
    // Any stage leads to all commands, and only all commands to none.
    if (stages & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT) return 0;
    return stages & ~kEnds ? stages & ~kEnds : VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  };
  for (const auto& [call, conflict] : protectedBy(site, guards)) {
    const auto& [kind, first, second] = *conflict;
    // The barrier then has to meet the stages of a semaphore's wait.
    if (first.role == Role::Presentation || second.role == Role::Presentation ||
        model::queueOf(model.tree(), first.command) != model::queueOf(model.tree(), second.command))
      return std::nullopt;
    needed.source |= first.stages;
    needed.destination |= second.stages;
    // Another call's transition has no stage of its own, and is reached through those that its call names.
    if (first.role == Role::Transition && first.command != call)
      needed.source |= linkTo(first.command, &model::Guard::destinationStages);
    if (second.role == Role::Transition && second.command != call)
      needed.destination |= linkTo(second.command, &model::Guard::sourceStages);
    if (first.command == call) usedInNewLayout.insert(first.resource);
    if (!needed.firstResource) needed.firstResource = second.resource;
  }
  for (const Barriers::Call* call : site) {
    for (const model::sync::Barrier& part : call->parts) {
      const model::Resource* image = part.changesLayout ? model.findResource(part.resource) : nullptr;
      if (image && (image->swapchain || !usedInNewLayout.contains(image->id))) return std::nullopt;
    }
  }
  return needed;
}

// Not those of its whole site, which may have new ones in every frame. A trace's first call may protect none.
std::vector<Id> resourcesBehind(const Barriers::Call& call, const Guards& guards, const Needed& needed) {
  std::set<Id> seen;
  std::vector<Id> resources;
  for (const auto& [node, conflict] : protectedBy({&call}, guards))
    if (seen.insert(conflict->second.resource).second) resources.push_back(conflict->second.resource);
  return resources.empty() ? std::vector{needed.firstResource} : resources;
}

void report(const Model& model, const Barriers::Call& call, const Needed& needed, const std::vector<Id>& resources,
            Findings& findings) {
  const model::sync::Barrier& widest = *std::ranges::find_if(call.parts, drainsPipeline);
  const size_t others = resources.size() - 1;
  findings.add(
      {.node = call.node,
       .resource = resources.front(),
       .message = text("This barrier from {} to {} empties the whole pipeline, to protect {}{}. Source stage "
                       "{} and destination stage {} would do.",
                       model::stageNames(widest.source.given), model::stageNames(widest.destination.given),
                       mention(model, resources.front()), others ? " and " + counted(others, "other resource") : "",
                       model::stageNames(needed.source), model::stageNames(needed.destination)),
       .relatedResources = {resources.begin() + 1, resources.end()},
       .assumesRepeat = model.counts().frames > 0,
       .key = text("{} {:x} {:x}", placeOf(model.tree(), call), needed.source, needed.destination),
       .fold = Fold::SameKey});
}

void checkWideBarrier(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  std::optional<Guards> repeated;
  for (const Barriers::Site& site : analysis.derived<Barriers>().sites) {
    const auto isWide = [](const Barriers::Call* call) {
      return !call->doubtful && std::ranges::any_of(call->parts, drainsPipeline);
    };
    if (!std::ranges::all_of(site, isWide)) continue;

    // What it does for the frames around its own shows in a second frame of the trace, or else in a repeat.
    const bool seen =
        std::ranges::all_of(site, &Barriers::Call::sealed) || (model.counts().frames > 1 && site.size() > 1);
    if (!seen && model.counts().frames != 1) continue;
    if (!seen && !repeated) repeated = model::findRepeatedGuards(model, analysis.accesses());
    const Guards& guards = seen ? analysis.synchronisation().guards : *repeated;
    const auto needed = neededBy(analysis, site, guards);
    if (!needed || !needed->isFew()) continue;
    for (const Barriers::Call* call : site)
      report(model, *call, *needed, resourcesBehind(*call, guards, *needed), findings);
  }
}

}  // namespace

extern const Rule kWideBarrier{
    .id = "wide-barrier",
    .category = Category::Performance,
    .severity = Severity::Note,
    .problem =
        "A pipeline barrier makes all later work wait for all earlier work, though what it protects needs at "
        "most three stages on each side.",
    .advice =
        "Give the barrier the stages that the finding names, and drop any access flag that those stages do not "
        "support. Then run synchronisation validation.",
    .check = checkWideBarrier,
};

}  // namespace vkscope::plugins::insights
