// Insights and rules in the protocol's terms.
#pragma once

#include "plugins/insights/ledger.h"

namespace vkscope::plugins::insights {

// `places` are some of the insight's, and at least one. The first gives the node, the resource and the message.
protocol::Insight describe(const Model& model, const Entry& entry, std::span<const Finding* const> places,
                           uint64_t maxPlaces);

protocol::RuleInfo describe(const Rule& rule);
protocol::InsightCategory describe(Category category);
protocol::InsightSeverity describe(Severity severity);
protocol::InsightGpus describe(Gpus gpus);

}  // namespace vkscope::plugins::insights
