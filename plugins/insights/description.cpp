#include "plugins/insights/description.h"

#include <algorithm>

#include "plugins/insights/program_lines.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::insights {
namespace {

// A chain of passes can be thousands long.
constexpr size_t kMostRelated = 32;

std::optional<protocol::ProgramLine> sourceOf(const Model& model, const Finding& finding) {
  std::vector<protocol::ProgramLine> lines = programLines(model, finding.node, finding.resource);
  if (lines.empty()) return std::nullopt;
  return std::move(lines.front());
}

protocol::InsightPlace describePlace(const Model& model, const Finding& finding) {
  protocol::InsightPlace place{.source = sourceOf(model, finding), .count = finding.count};
  if (finding.node != kRoot) {
    place.node = model.tree().path(finding.node);
    place.nodeLabel = model.tree().label(finding.node);
  }
  if (finding.resource) {
    place.resource = model.nameOf(finding.resource);
    place.resourceId = model.idText(finding.resource);
  }
  return place;
}

void addDetails(const Model& model, const Finding& finding, protocol::Insight& described) {
  const model::Tree& tree = model.tree();
  const NodeIndex pass = model::enclosing(tree, finding.node, model::NodeKind::Pass);
  if (pass != kRoot) {
    described.pass = tree.path(pass);
    described.passLabel = tree.label(pass);
  }
  if (!finding.file.empty()) described.file = finding.file;
  if (finding.line) described.line = finding.line;
  for (const NodeIndex node : finding.relatedNodes)
    if (node != kRoot && described.relatedNodes.size() < kMostRelated)
      described.relatedNodes.push_back({tree.path(node), tree.label(node)});
  for (const Id id : finding.relatedResources)
    if (id && described.relatedResources.size() < kMostRelated)
      described.relatedResources.push_back({model.idText(id), model.nameOf(id)});
}

}  // namespace

protocol::InsightCategory describe(Category category) {
  switch (category) {
    case Category::Memory: return protocol::InsightCategory::Memory;
    case Category::Bandwidth: return protocol::InsightCategory::Bandwidth;
    case Category::Performance: return protocol::InsightCategory::Performance;
    case Category::ApiUsage: break;
  }
  return protocol::InsightCategory::ApiUsage;
}

protocol::InsightSeverity describe(Severity severity) {
  switch (severity) {
    case Severity::Note: return protocol::InsightSeverity::Note;
    case Severity::Warning: return protocol::InsightSeverity::Warning;
    case Severity::Error: break;
  }
  return protocol::InsightSeverity::Error;
}

protocol::InsightGpus describe(Gpus gpus) {
  switch (gpus) {
    case Gpus::Tiled: return protocol::InsightGpus::Tiled;
    case Gpus::Discrete: return protocol::InsightGpus::Discrete;
    case Gpus::All: break;
  }
  return protocol::InsightGpus::All;
}

protocol::RuleInfo describe(const Rule& rule) {
  protocol::RuleInfo info{.id = std::string(rule.id),
                          .category = describe(rule.category),
                          .severity = describe(rule.severity),
                          .gpus = describe(rule.gpus),
                          .problem = std::string(rule.problem),
                          .advice = std::string(rule.advice),
                          .needsDevice = !rule.check && rule.checkOnDevice};
  if (!rule.proof.empty()) info.proof = rule.proof;
  return info;
}

protocol::Insight describe(const Model& model, const Entry& entry, std::span<const Finding* const> places,
                           uint64_t maxPlaces) {
  const Insight& insight = *entry.insight;
  const protocol::InsightPlace first = describePlace(model, *places.front());
  const std::string_view advice = places.front()->advice;
  protocol::Insight described{.rule = std::string(insight.rule->id),
                              .category = describe(insight.rule->category),
                              .node = first.node,
                              .nodeLabel = first.nodeLabel,
                              .resource = first.resource,
                              .message = places.front()->message,
                              .resourceId = first.resourceId,
                              .id = insight.id,
                              .severity = describe(insight.severity),
                              .gpus = describe(insight.rule->gpus),
                              .advice = std::string(advice.empty() ? insight.rule->advice : advice),
                              .status = entry.status(),
                              .provable = insight.fixedPlaces > 0,
                              .assumesRepeat = insight.assumesRepeat,
                              .source = first.source,
                              .count = insight.count,
                              .totalPlaces = places.size()};
  addDetails(model, *places.front(), described);
  if (entry.trial) described.proof = entry.trial->proof;
  if (entry.trial && !entry.trial->proof) described.whyUnproved = entry.trial->whyUnproved;
  if (insight.savedBytes)
    described.saved = {
        .bytes = insight.savedBytes,
        .kind = insight.rule->category == Category::Memory ? protocol::SavedKind::Memory : protocol::SavedKind::Traffic,
        .basis = insight.estimated ? protocol::SavedBasis::Estimated : protocol::SavedBasis::Counted};
  for (const Finding* place : places.first(std::min<uint64_t>(places.size(), maxPlaces)))
    described.places.push_back(place == places.front() ? first : describePlace(model, *place));
  return described;
}

}  // namespace vkscope::plugins::insights
