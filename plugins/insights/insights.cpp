#include "plugins/insights/insights.h"

#include <algorithm>

#include "plugins/insights/description.h"
#include "plugins/insights/proving.h"
#include "plugins/sdk/methods.h"
#include "protocol/spelling.h"

namespace vkscope::plugins {
namespace insights {
namespace {

// Up to this many calls and objects the rules take milliseconds, and a request keeps its place among a client's others.
constexpr size_t kQuickTrace = 3000;

Standing checked(Context& context, Session& session, Rules rules) {
  Ledger& ledger = Ledger::of(session);
  const bool quick = session.model().tree().size() + session.model().objects().size() <= kQuickTrace;
  if (!ledger.hasChecked(rules)) ledger.check(rules, quick ? Monitor() : context.beginLongWork());
  return ledger.standing(rules, session.device());
}

protocol::InsightList listInsights(Rules all, Context& context, const protocol::ListInsightsParams& params) {
  Session& session = context.session(params.trace);
  const Selection selection(session.model(), all, params);
  if (params.prove) Proving(context, session, params.measure).proveAll(selection, !params.rule && !params.id);

  Standing standing = checked(context, session, selection.rules());
  protocol::InsightList list{.notRun = std::move(standing.notRun), .revision = standing.revision};
  for (const Entry& entry : standing.entries) {
    const std::vector<const Finding*> places = selection.placesOf(*entry.insight);
    if (places.empty()) continue;
    if (entry.withdrawn()) ++list.withdrawn;
    if (entry.insight->fixedPlaces && !entry.trial) ++list.untried;
    if (!entry.shown() && !(params.withdrawn && entry.withdrawn())) continue;
    if (onPage(params, list.total++))
      list.insights.push_back(describe(session.model(), entry, places, params.maxPlaces));
  }
  return list;
}

Entry entryOf(const Standing& standing, const std::string& id) {
  const auto found = std::ranges::find_if(standing.entries, [&](const Entry& each) { return each.insight->id == id; });
  if (found == standing.entries.end())
    fail(ErrorCode::InvalidParams, "there is no insight \"{}\"; insights/list gives their ids",
         protocol::shortened(id));
  return *found;
}

protocol::Insight proveInsight(Rules all, Context& context, const protocol::ProveInsightParams& params) {
  Session& session = context.session(params.trace);
  const Insight& insight = *entryOf(checked(context, session, all), params.id).insight;
  if (!insight.fixedPlaces)
    fail(ErrorCode::Unsupported, "this finding of {} has no fix that a replay can try, so it stays advice",
         insight.rule->id);
  Proving proving(context, session, params.measure);
  proving.proveOne(insight);
  const Entry entry = entryOf(Ledger::of(session).standing(all, proving.deviceName()), params.id);
  return describe(session.model(), entry, Selection(session.model(), all, {}).placesOf(*entry.insight),
                  protocol::ListInsightsParams().maxPlaces);
}

}  // namespace
}  // namespace insights

void addInsightMethodsFor(Methods& methods, const std::vector<const insights::Rule*>& rules) {
  methods.add<protocol::ListInsights>([rules](Context& context, const protocol::ListInsightsParams& params) {
    return insights::listInsights(rules, context, params);
  });
  methods.add<protocol::ProveInsight>([rules](Context& context, const protocol::ProveInsightParams& params) {
    return insights::proveInsight(rules, context, params);
  });
  methods.add<protocol::GetInsightMarks>([rules](Context& context, const protocol::GetInsightMarksParams& params) {
    Session& session = context.session(params.trace);
    return insights::marksOf(session.model(), insights::checked(context, session, rules), params.nodes);
  });
  methods.add<protocol::ListRules>([rules](Context&, const protocol::ListRulesParams&) {
    protocol::RuleList list;
    for (const insights::Rule* rule : rules) list.rules.push_back(insights::describe(*rule));
    return list;
  });
}

void addInsightMethods(Methods& methods) { addInsightMethodsFor(methods, insights::builtInRules()); }

}  // namespace vkscope::plugins
