// Which rules and which places a request asks about, and the counts by which views mark their rows.
#pragma once

#include "plugins/insights/ledger.h"

namespace vkscope::plugins::insights {

class Selection {
 public:
  // Fails with InvalidParams for a rule, a node or a resource that there is not.
  Selection(const Model& model, Rules all, const protocol::ListInsightsParams& params);

  Rules rules() const { return rules_; }
  // Empty for an insight that is not asked about.
  std::vector<const Finding*> placesOf(const Insight& insight) const;

 private:
  const Model& model_;
  std::vector<const Rule*> rules_;
  std::vector<NodeIndex> scopes_;  // More than one for a pass that spans command buffers.
  Id resource_ = 0;
  std::optional<std::string> id_;
};

// Its counts are those that a Selection of each node or resource would give.
protocol::InsightMarks marksOf(const Model& model, const Standing& standing,
                               const std::optional<std::vector<std::string>>& paths);

}  // namespace vkscope::plugins::insights
