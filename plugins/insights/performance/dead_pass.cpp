#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/performance/pacing.h"

namespace vkscope::plugins::insights {
namespace {

using model::Fate;
using model::PlacedAccess;
using model::UnitIndex;

// Finding a fate may take a look at each of a resource's accesses.
constexpr size_t kMostAccesses = 1024;

Finding findingFor(const Model& model, NodeIndex node, std::string_view what, const std::vector<Id>& written) {
  std::string names = mention(model, written.front());
  if (written.size() == 2) names += " and " + mention(model, written[1]);
  if (written.size() > 2) names += " and " + counted(written.size() - 1, "other resource");
  const auto outlives = [&](Id id) { return model.findResource(id)->destroyed == kRoot; };
  return {.node = node,
          .resource = written.front(),
          .message = text("What {} writes to {} is never presented, read by the program, or used for anything "
                          "that is.",
                          what, names),
          .relatedResources = {written.begin() + 1, written.end()},
          .assumesRepeat = model.counts().frames > 0 && std::ranges::any_of(written, outlives),
          .fix = {engine::Skip{node}}};
}

bool runsShaders(const model::Tree& tree, NodeIndex pass) {
  for (NodeIndex node = pass; node < tree[pass].end; ++node)
    if (tree[node].kind == model::NodeKind::Draw || tree[node].kind == model::NodeKind::Dispatch) return true;
  return false;
}

void checkPasses(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  const std::vector<model::Unit>& units = analysis.accesses().units();
  for (UnitIndex index = 0; index < units.size(); ++index) {
    const model::Node& pass = tree[units[index].pass];
    if (units[index].pass == kRoot || analysis.flow().reachesOutput(index)) continue;
    if (pass.continued || pass.continuation != kRoot) continue;
    // As they start, programs load what a short run never comes to need, and clear what they will soon replace.
    const bool steady = analysis.derived<Pacing>().isSteady(frameAround(tree, units[index].pass));
    if (pass.pass == model::PassKind::Transfer && !steady) continue;
    std::vector<Id> written;
    for (const model::Unit::Use& use : units[index].uses)
      if (use.writes) written.push_back(use.resource->id);
    if (written.empty()) continue;
    Finding finding =
        findingFor(model, units[index].pass, text("the pass \"{}\"", tree.label(units[index].pass)), written);
    if (!steady && !runsShaders(tree, units[index].pass)) finding.severity = Severity::Note;
    findings.add(std::move(finding));
  }
}

// The passes whose every command counts: the last of each frame, and those that write a query or a structure.
std::set<UnitIndex> passesKeptWhole(const Analysis& analysis) {
  const model::AccessTable& table = analysis.accesses();
  std::set<UnitIndex> kept;
  std::set<NodeIndex> frames;
  for (auto index = static_cast<UnitIndex>(table.units().size()); index-- > 0;) {
    const NodeIndex pass = table.units()[index].pass;
    if (pass != kRoot && frames.insert(frameAround(analysis.model().tree(), pass)).second) kept.insert(index);
  }
  for (const auto& [id, accesses] : table.objectAccesses())
    for (const PlacedAccess& access : accesses)
      if (const auto pass = access.writes() ? passAt(analysis.model(), table, access.position) : std::nullopt)
        kept.insert(*pass);
  return kept;
}

// Dispatches with no barrier between them are one pass, which may be needed for only some of them.
void checkDispatches(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const model::AccessTable& table = analysis.accesses();
  std::map<NodeIndex, std::vector<const PlacedAccess*>> writes;
  for (const auto& [id, usage] : table.resources())
    for (const PlacedAccess& access : usage.accesses)
      if (access.writes() && model.steps()[access.position.step].isBatch() &&
          model.tree()[access.position.node].kind == model::NodeKind::Dispatch)
        writes[access.position.node].push_back(&access);

  const std::set<UnitIndex> kept = passesKeptWhole(analysis);
  const auto isLost = [&](const PlacedAccess* write) {
    const std::vector<PlacedAccess>& all = table.resources().at(write->resource).accesses;
    if (all.size() > kMostAccesses) return false;
    const Fate::Kind fate = analysis.flow().fateOf(*write).kind;
    return fate == Fate::Kind::Overwritten || fate == Fate::Kind::Discarded || fate == Fate::Kind::Unread;
  };
  for (const auto& [node, accesses] : writes) {
    const std::optional<UnitIndex> pass = passAt(model, table, accesses.front()->position);
    if (!pass || kept.contains(*pass) || !analysis.flow().reachesOutput(*pass)) continue;
    if (!std::ranges::all_of(accesses, isLost)) continue;
    std::vector<Id> written;
    for (const PlacedAccess* access : accesses)
      if (written.empty() || written.back() != access->resource) written.push_back(access->resource);
    findings.add(findingFor(model, node, "this dispatch", written));
  }
}

void checkDeadPass(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  checkPasses(analysis, findings);
  checkDispatches(analysis, findings);
}

}  // namespace

extern const Rule kDeadPass{
    .id = "dead-pass",
    .category = Category::Performance,
    .problem =
        "Nothing that a pass or a dispatch writes reaches a presented image, memory that the program maps, a "
        "query, a frame's last pass or a later frame. Copies are judged only in frames after the first.",
    .advice = "Leave the work out, or run it only in the frames that use its result.",
    .proof = "The pass or the dispatch is left out.",
    .check = checkDeadPass,
};

}  // namespace vkscope::plugins::insights
