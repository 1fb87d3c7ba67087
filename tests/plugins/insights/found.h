// The questions that a rule's test asks of a trace.
#pragma once

#include "protocol/parts/insights.h"
#include "tests/scenes/scene.h"
#include "tests/scenes/trace.h"

namespace vkscope::scenes {

using Insights = std::vector<protocol::Insight>;

// The rule must have run.
inline Insights insightsOf(Trace& trace, const protocol::ListInsightsParams& params) {
  protocol::InsightList list = trace.call<protocol::ListInsights>(params);
  for (const protocol::RuleNotRun& each : list.notRun) FAIL(text("{} did not run: {}", each.rule, each.reason));
  return std::move(list.insights);
}

// What a rule finds with no device.
inline Insights found(Trace& trace, const std::string& rule) { return insightsOf(trace, {.rule = rule}); }

// What it finds with one, after each fix has been tried but not timed. Withdrawn findings are listed too, so that a
// false alarm cannot hide behind its proof.
inline Insights foundOnDevice(Trace& trace, const std::string& rule) {
  return insightsOf(trace, {.prove = true, .measure = false, .rule = rule, .withdrawn = true});
}

// There must be exactly one.
inline protocol::Insight only(const Insights& insights) {
  std::string all;
  for (const protocol::Insight& each : insights) all += text("\n{}: {}", each.node.value_or("no node"), each.message);
  REQUIRE_MESSAGE(insights.size() == 1, all);
  return insights.front();
}

// The rule's only finding, whose fix must be proved.
inline protocol::Insight proved(Trace& trace, const std::string& rule) {
  protocol::Insight insight = only(foundOnDevice(trace, rule));
  const std::string outcome = insight.proof ? insight.proof->message : insight.whyUnproved.value_or("it has no fix");
  CHECK_MESSAGE(insight.status == protocol::InsightStatus::Proved, outcome);
  return insight;
}

inline void checkSays(const protocol::Insight& insight, const std::string& words) { checkSays(insight.message, words); }

inline uint64_t savedBy(const protocol::Insight& insight) { return insight.saved ? insight.saved->bytes : 0; }

// The paths of the calls whose labels begin with the name.
inline Strings callsNamed(Trace& trace, const std::string& name, const std::optional<std::string>& under = {}) {
  Strings paths;
  for (const protocol::Node& node : trace.find(protocol::NodeKind::Call, under))
    if (node.label.starts_with(name)) paths.push_back(node.path);
  return paths;
}

}  // namespace vkscope::scenes
