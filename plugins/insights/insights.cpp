#include "plugins/insights/insights.h"

#include <algorithm>

#include "plugins/insights/description.h"
#include "plugins/insights/proving.h"
#include "plugins/insights/rulebook.h"
#include "plugins/sdk/methods.h"
#include "protocol/spelling.h"

namespace vkscope::plugins {
namespace insights {
namespace {

// Up to this many calls and objects the rules take milliseconds, and a request keeps its place among a client's others.
constexpr size_t kQuickTrace = 3000;

Standing checked(Context& context, Session& session, Rules rules, bool byPlugin) {
  Ledger& ledger = Ledger::of(session);
  const bool quick = session.model().tree().size() + session.model().objects().size() <= kQuickTrace;
  if (!ledger.hasChecked(rules)) ledger.check(rules, quick ? Monitor() : context.beginLongWork());
  std::vector<const Rule*> run;
  std::vector<protocol::RuleNotRun> leftOut;
  for (const Rule* rule : rules) {
    if (isOfPlugin(*rule) && byPlugin) {
      leftOut.push_back({.rule = std::string(rule->id), .reason = "plugins' rules do not run when a plugin asks"});
      continue;
    }
    run.push_back(rule);
    if (isOfPlugin(*rule))
      ledger.checkElsewhere(
          *rule, [&]() -> const Monitor& { return context.beginLongWork(); },
          [&](Findings& findings) { askPlugin(context, session, *rule, findings); });
  }
  Standing standing = ledger.standing(run, session.device());
  standing.notRun.insert(standing.notRun.end(), leftOut.begin(), leftOut.end());
  return standing;
}

protocol::InsightList listInsights(Rulebook& book, Context& context, const protocol::ListInsightsParams& params) {
  Session& session = context.session(params.trace);
  const auto [all, byPlugin] = book.read(context);
  const Selection selection(session.model(), all, params);
  if (params.prove) Proving(context, session, params.measure).proveAll(selection, !params.rule && !params.id);

  Standing standing = checked(context, session, selection.rules(), byPlugin);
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

protocol::Insight proveInsight(Rulebook& book, Context& context, const protocol::ProveInsightParams& params) {
  Session& session = context.session(params.trace);
  const auto [all, byPlugin] = book.read(context);
  const Insight& insight = *entryOf(checked(context, session, all, byPlugin), params.id).insight;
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
  const auto book = std::make_shared<insights::Rulebook>(rules);
  methods.add<protocol::ListInsights>([book](Context& context, const protocol::ListInsightsParams& params) {
    return insights::listInsights(*book, context, params);
  });
  methods.add<protocol::ProveInsight>([book](Context& context, const protocol::ProveInsightParams& params) {
    return insights::proveInsight(*book, context, params);
  });
  methods.add<protocol::GetInsightMarks>([book](Context& context, const protocol::GetInsightMarksParams& params) {
    Session& session = context.session(params.trace);
    const auto [all, byPlugin] = book->read(context);
    return insights::marksOf(session.model(), insights::checked(context, session, all, byPlugin), params.nodes);
  });
  methods.add<protocol::ListRules>([book](Context& context, const protocol::ListRulesParams&) {
    protocol::RuleList list;
    for (const insights::Rule* rule : book->read(context).rules) list.rules.push_back(insights::describe(*rule));
    return list;
  });
}

void addInsightMethods(Methods& methods) { addInsightMethodsFor(methods, insights::builtInRules()); }

}  // namespace vkscope::plugins
