#include "plugins/profiling/cost_sheet.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "plugins/profiling/profile.h"
#include "plugins/sdk/turn.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

using model::kRoot;
using model::NodeIndex;

// The commands of one pipeline in one pass that are under the node.
struct Group {
  NodeIndex pass = kRoot;
  const Pipeline* pipeline = nullptr;
  std::vector<NodeIndex> actions;
  const engine::TallyCounts* counts = nullptr;
  std::optional<double> timeNs;
};

std::vector<Group> groupsAt(Session& session, const Place& place) {
  const auto& pipelines = session.state<Pipelines>();
  std::vector<Group> groups;
  std::map<std::pair<NodeIndex, const Pipeline*>, size_t> places;
  for (const NodeIndex action : actionsAt(session, place)) {
    const Group group{passAround(session.model().tree(), action), pipelines.usedBy(action)};
    const auto [found, isNew] = places.try_emplace({group.pass, group.pipeline}, groups.size());
    if (isNew) groups.push_back(group);
    groups[found->second].actions.push_back(action);
  }
  return groups;
}

void time(Context& context, Session& session, std::vector<Group>& groups) {
  const auto& pipelines = session.state<Pipelines>();
  std::vector<NodeIndex> passes;
  for (const Group& group : groups)
    if (group.pass != kRoot && (passes.empty() || passes.back() != group.pass)) passes.push_back(group.pass);
  // Commands that have one pipeline are told apart only once they are timed one by one. A node is a run of commands,
  // so only its first and last passes can have some that are outside it.
  for (const Group& group : groups) {
    if (group.pass == kRoot || (group.pass != passes.front() && group.pass != passes.back())) continue;
    const auto isAlike = [&](NodeIndex command) { return pipelines.usedBy(command) == group.pipeline; };
    if (std::ranges::count_if(commandsOf(session.model().tree(), group.pass), isAlike) > std::ssize(group.actions))
      commandTimes(context, session, group.pass);
  }
  const std::vector<NodeTime> times = sharedTimes(context, session, passes);
  for (Group& group : groups) {
    for (const NodeIndex action : group.actions) {
      const auto found = std::ranges::lower_bound(times, action, {}, &NodeTime::node);
      if (found != times.end() && found->node == action)
        group.timeNs = group.timeNs.value_or(0) + double(found->timeNs);
    }
  }
}

// A session's state. Nothing is ever removed, so what it gives stays where it is.
class KeptCounts {
 public:
  // Gives each group its counts, and the warnings of the replays that made them.
  std::set<std::string> count(Session& session, const Monitor& monitor, std::vector<Group>& groups) {
    // A client may choose another device between the two questions.
    std::shared_ptr<engine::Worker> worker;
    std::string device;
    while (worker != session.worker()) {
      worker = session.worker();
      device = session.device();
    }
    const auto turn = awaitTurn(running_, monitor);

    OnDevice& kept = byDevice_[device];
    const auto keyOf = [](const auto& each) { return std::pair(each.actions.front(), each.actions.back()); };
    engine::Plan plan;
    for (const Group& group : groups)
      if (!kept.counts.contains(keyOf(group))) plan.tallies.push_back({group.pipeline->objects, group.actions});
    if (!plan.tallies.empty()) {
      engine::PlanResult result = worker->run(plan, monitor);
      for (size_t i = 0; i < plan.tallies.size(); ++i)
        kept.counts[keyOf(plan.tallies[i])] = std::move(result.counts.at(i));
      kept.warnings.insert(result.warnings.begin(), result.warnings.end());
    }
    for (Group& group : groups) group.counts = &kept.counts.at(keyOf(group));
    return kept.warnings;
  }

 private:
  struct OnDevice {
    std::map<std::pair<NodeIndex, NodeIndex>, engine::TallyCounts> counts;  // By a group's first and last action.
    std::set<std::string> warnings;
  };

  std::timed_mutex running_;
  std::map<std::string, OnDevice> byDevice_;
};

// Their costs are weights.
std::vector<CostSheet::Entry> weigh(ShaderCodes& codes, const Group& group, bool disassembly) {
  std::vector<CostSheet::Entry> entries;
  for (size_t stage = 0; stage < group.pipeline->stages.size(); ++stage) {
    CostSheet::Entry& entry =
        entries.emplace_back(CostSheet::Entry{group.pass, group.pipeline, stage, &group.counts->at(stage)});
    const ShaderCode* code = codes.of(group.pipeline->stages[stage], disassembly);
    const std::optional<size_t> function = code ? code->entryOf(group.pipeline->stages[stage]) : std::nullopt;
    if (!function || entry.counts->executions.size() != code->flow.blocks.size()) continue;
    entry.code = code;
    entry.function = *function;
    const std::vector<uint64_t>& lanes = entry.lanes();
    for (size_t block = 0; block < lanes.size(); ++block) entry.cost += double(lanes[block]) * code->weights[block];
  }
  return entries;
}

double costOf(const std::vector<CostSheet::Entry>& entries) {
  return std::accumulate(entries.begin(), entries.end(), 0.0, [](double sum, auto& each) { return sum + each.cost; });
}

// That of late tests comes first, since it changes counts.
std::vector<std::string> notesOfSheet(const CostSheet& sheet, const std::set<std::string>& warnings) {
  std::vector<std::string> notes;
  std::set<std::string> seen;
  for (const bool late : {true, false})
    for (const CostSheet::Entry& entry : sheet.entries)
      if (entry.counts->lateTests == late)
        for (const std::string& note : notesOf(entry))
          if (seen.insert(note).second) notes.push_back(note);
  if (!sheet.timed) notes.emplace_back("The device gave no times, so shares rest on the weights of operations alone.");
  notes.insert(notes.end(), warnings.begin(), warnings.end());
  return notes;
}

}  // namespace

std::vector<double> CostSheet::Entry::rates() const {
  std::vector<double> all;
  for (const uint64_t count : lanes()) all.push_back(double(count) * rate);
  return all;
}

bool holdsWholly(const model::Tree& tree, const Place& place, NodeIndex pass) {
  return !place.pipeline && place.node <= pass && tree.lastOf(pass) <= tree.lastOf(place.node);
}

CostSheet makeCostSheet(Context& context, Session& session, const std::optional<std::string>& node, bool disassembly) {
  CostSheet sheet{.place = findPlace(session, node.value_or(""))};
  const Monitor& monitor = context.beginLongWork();
  std::vector<Group> groups = groupsAt(session, sheet.place);
  if (groups.empty()) return sheet;
  time(context, session, groups);
  const std::set<std::string> warnings = session.state<KeptCounts>().count(session, monitor, groups);

  // A group that could not be timed gets the mean rate of those that could.
  std::vector<std::vector<CostSheet::Entry>> weighed;
  double timedWeight = 0;
  double timedNs = 0;
  for (const Group& group : groups) {
    const double weight = costOf(weighed.emplace_back(weigh(session.state<ShaderCodes>(), group, disassembly)));
    sheet.timed |= group.timeNs.has_value();
    timedWeight += group.timeNs ? weight : 0;
    timedNs += weight > 0 ? group.timeNs.value_or(0) : 0;
  }
  const model::Tree& tree = session.model().tree();
  sheet.measured = std::ranges::all_of(
      groups, [&](const Group& group) { return group.timeNs && holdsWholly(tree, sheet.place, group.pass); });
  const double meanRate = timedWeight > 0 ? timedNs / timedWeight : double(!sheet.timed);
  for (size_t i = 0; i < groups.size(); ++i) {
    const double weight = costOf(weighed[i]);
    const std::optional<double> timeNs = groups[i].timeNs;
    for (CostSheet::Entry& entry : weighed[i]) {
      if (sheet.place.shader && sheet.place.shader != &entry.pipeline->shaders[entry.stage]) continue;
      entry.rate = timeNs && weight > 0 ? *timeNs / weight : meanRate;
      entry.cost *= entry.rate;
      sheet.total += entry.cost;
      sheet.entries.push_back(entry);
    }
  }
  sheet.notes = notesOfSheet(sheet, warnings);
  return sheet;
}

std::vector<std::string> notesOf(const CostSheet::Entry& entry) {
  const std::string_view stage = entry.pipeline->stages[entry.stage].title;
  const std::string& name = entry.pipeline->node.label;
  const std::string& reason = entry.counts->unavailable;
  std::vector<std::string> notes;
  if (entry.counts->lateTests)
    notes.push_back(
        text("Counting turned off the early depth and stencil tests of {}, so its hidden fragments count too.", name));
  if (!entry.code) {
    notes.push_back(
        text("{} shader of {}: not counted, because {}. Any other stage takes its time.", stage, name, reason));
  } else if (!reason.empty()) {
    notes.push_back(text("{} shaders have no divergence figure, because {}.", stage, reason));
  }
  return notes;
}

CallCosts::CallCosts(const ShaderCode& code, size_t entry, std::vector<double> rates)
    : code_(code), rates_(std::move(rates)), reached_(code.flow.functions.size()), functions_(reached_.size()) {
  for (const size_t function : code.flow.reachedFrom(entry)) {
    reached_[function] = true;
    double cost = 0;
    for (const ShaderCode::Step& step : stepsOf(function)) cost += ownCost(step) + calleeCost(step);
    functions_[function] = cost;
  }
}

double CallCosts::calleeCost(const ShaderCode::Step& step) const {
  if (!step.callee) return 0;
  const double allCalls = rates_[code_.flow.functions[*step.callee].firstBlock];
  return allCalls > 0 ? functions_[*step.callee] * rates_[step.block] / allCalls : 0;
}

std::span<const ShaderCode::Step> CallCosts::stepsOf(size_t function) const {
  const auto from = [&](size_t block) {
    return std::ranges::lower_bound(code_.steps, block, {}, &ShaderCode::Step::block);
  };
  return {from(code_.flow.functions[function].firstBlock), from(code_.flow.functions[function].endBlock)};
}

}  // namespace vkscope::plugins
