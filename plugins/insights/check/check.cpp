#include "plugins/insights/check/check.h"

#include <algorithm>
#include <filesystem>

#include "plugins/insights/check/baseline.h"
#include "plugins/insights/check/budgets.h"
#include "plugins/insights/check/sarif.h"
#include "plugins/insights/check/suppressions.h"
#include "plugins/insights/program_lines.h"
#include "plugins/sdk/methods.h"
#include "protocol/parts/plugins.h"

namespace vkscope::plugins::check {
namespace {

using protocol::CheckedFinding;
using protocol::CheckReport;
using protocol::FailingSeverity;
using protocol::FindingState;
using protocol::Insight;
using protocol::RunCheckParams;

constexpr size_t kPlacesInReport = 10;

bool reaches(protocol::InsightSeverity severity, FailingSeverity failOn) {
  switch (severity) {
    case protocol::InsightSeverity::Note: return failOn <= FailingSeverity::Note;
    case protocol::InsightSeverity::Warning: return failOn <= FailingSeverity::Warning;
    case protocol::InsightSeverity::Error: break;
  }
  return failOn <= FailingSeverity::Error;
}

protocol::BaselineEntry entryOf(const Insight& insight, bool prove) {
  protocol::BaselineEntry entry{.rule = insight.rule, .id = insight.id, .label = insight.passLabel};
  // Ids differ from one capture to the next, and would only clutter the file's history.
  if (insight.resource != insight.resourceId) entry.resource = insight.resource;
  if (prove) entry.prove = true;
  return entry;
}

// `insights/list` answers without a device too, so it cannot tell a check that `prove` came to nothing.
void expectDevice(Context& context, const Session& session, CheckReport& report) {
  try {
    context.call<protocol::ListPassTimes>({.trace = session.id(), .limit = 0});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    report.errors.push_back(text("The trace could not be replayed to prove its findings: {}", error.what()));
  }
}

// A plugin that is lost may have had a rule that fails.
void expectPlugins(Context& context, CheckReport& report) {
  for (const protocol::PluginInfo& plugin : context.call<protocol::ListPlugins>({}).plugins) {
    const auto says = [&](const std::string& error) { return error.ends_with(plugin.problem.value()); };
    if (plugin.problem && std::ranges::none_of(report.errors, says)) report.errors.push_back(*plugin.problem);
  }
}

// Why the trace cannot show that all is well.
std::optional<std::string> whatIsLacking(const model::Model& model) {
  if (model.cutShort()) return "The trace is cut short, so a part of the work is missing.";
  for (model::NodeIndex node = 0; node < model.tree().size(); ++node)
    if (model.tree()[node].kind == model::NodeKind::Pass) return std::nullopt;
  return "The trace submits no work, so there is nothing to check.";
}

// The work that is missing may break any budget, and hold any finding of the baseline.
void retractAssurances(CheckReport& report) {
  report.gone.clear();
  for (protocol::CheckedBudget& budget : report.budgets) {
    if (budget.state != protocol::BudgetState::Kept) continue;
    budget.state = protocol::BudgetState::Unmeasured;
    budget.value = budget.low = budget.high = std::nullopt;
    budget.node.reset();
    budget.message = text("\"{}\" could not be checked, since the trace lacks work.", nameOf(budget.kind));
  }
}

std::vector<protocol::ProgramLine> callersOf(const model::Model& model, const Insight& insight) {
  if (!insight.source) return {};
  model::NodeIndex node = insight.node ? model.tree().find(*insight.node) : model::kRoot;
  if (!insight.node)
    for (const model::Resource& resource : model.resources())
      if (model.idText(resource.id) == insight.resourceId) node = resource.created;
  std::vector<protocol::ProgramLine> lines = insights::programLines(model, node, 0);
  if (!lines.empty()) lines.erase(lines.begin());
  return lines;
}

void refuseConfigAsBaseline(const std::filesystem::path& file, const Config& config) {
  std::error_code absent;
  if (file.filename() == "vkscope.json" || (config.path && std::filesystem::equivalent(file, *config.path, absent)))
    fail(ErrorCode::InvalidParams,
         "{} is for the configuration: give the baseline a file of its own, such as vkscope-baseline.json",
         file.string());
}

void conclude(CheckReport& report, bool lacksWork) {
  const auto failing = std::ranges::count(report.findings, FindingState::Failing, &CheckedFinding::state);
  const auto broken =
      std::ranges::count(report.budgets, protocol::BudgetState::Broken, &protocol::CheckedBudget::state);
  const std::string_view finding = report.baseline ? "new finding" : "finding";
  std::vector<std::string> parts;
  if (report.failOn == FailingSeverity::Never)
    parts.emplace_back("findings never fail");
  else
    parts.push_back(text("{} at or above \"{}\"", failing ? counted(failing, finding) : text("no {}", finding),
                         nameOf(report.failOn)));
  if (broken) parts.insert(parts.begin(), counted(broken, "broken budget"));
  if (!broken && !report.budgets.empty() && report.errors.empty())
    parts.push_back(counted(report.budgets.size(), "budget") + " kept");
  if (!report.errors.empty()) parts.emplace_back("not all could be checked");
  for (const std::string& part : parts) report.message += (report.message.empty() ? "" : "; ") + part;
  report.message += ".";
  report.verdict = report.errors.empty() ? protocol::CheckVerdict::Passed : protocol::CheckVerdict::Incomplete;
  // What fails in a part of the work fails, whatever the rest holds.
  if ((failing || broken) && report.errors.size() == (lacksWork ? 1U : 0U))
    report.verdict = protocol::CheckVerdict::Failed;
}

// Fills the report's findings. It returns the baseline that would accept them all.
Baseline judgeFindings(Context& context, Session& session, const RunCheckParams& params, const Config& config,
                       const Baseline& baseline, CheckReport& report) {
  Suppressor suppressor(config, session.model().tree());
  protocol::InsightList list =
      context.call<protocol::ListInsights>({.trace = session.id(),
                                            .prove = params.prove,
                                            .measure = params.measure,
                                            .except = config.off,
                                            .withdrawn = true,
                                            .maxPlaces = suppressor.needsPlaces() ? UINT64_MAX : kPlacesInReport});
  std::set<std::string> silent(config.off.begin(), config.off.end());
  for (const protocol::RuleNotRun& notRun : list.notRun) {
    if (!silent.insert(notRun.rule).second) continue;
    report.notRun.push_back(notRun);
    if (notRun.failed) report.errors.push_back(text("The rule {} broke off: {}", notRun.rule, notRun.reason));
  }
  std::set<std::string> accepted;
  for (const protocol::BaselineEntry& entry : baseline) accepted.insert(entry.id);

  Baseline next;
  std::set<std::string> found;
  for (Insight& insight : list.insights) {
    found.insert(insight.id);
    const std::optional<std::string> reason = suppressor.reasonFor(insight);
    // A withdrawn finding comes back in a check that does not prove, where it is not new.
    if (!reason) next.push_back(entryOf(insight, params.prove));
    if (insight.status == protocol::InsightStatus::Withdrawn) {
      ++report.withdrawn;
      continue;
    }
    if (const auto set = config.severities.find(insight.rule); set != config.severities.end())
      insight.severity = set->second;
    insight.places.resize(std::min(insight.places.size(), kPlacesInReport));
    const bool inBaseline = params.writeBaseline ? !reason : accepted.contains(insight.id);
    const FindingState state = reason                                     ? FindingState::Suppressed
                               : inBaseline                               ? FindingState::Baselined
                               : reaches(insight.severity, report.failOn) ? FindingState::Failing
                                                                          : FindingState::Minor;
    std::vector<protocol::ProgramLine> callers = callersOf(session.model(), insight);
    report.findings.push_back({state, std::move(insight), inBaseline, reason, std::move(callers)});
  }
  std::ranges::stable_sort(report.findings, {}, [](const CheckedFinding& finding) {
    return std::pair(finding.state, -static_cast<int>(finding.insight.severity));
  });
  report.warnings = suppressor.warnings(silent);

  for (const protocol::BaselineEntry& entry : baseline) {
    if (!found.insert(entry.id).second) continue;
    const bool lookedFor = !silent.contains(entry.rule) && (params.prove || !entry.prove);
    (lookedFor ? report.gone : next).push_back(entry);
  }
  return next;
}

CheckReport runCheck(Context& context, const RunCheckParams& params) {
  Session& session = context.session(params.trace);
  const std::vector<protocol::RuleInfo> rules = context.call<protocol::ListRules>({}).rules;

  // All that can be wrong in the files is found before a device is used.
  std::optional<std::string> path = params.config;
  if (!path && params.useConfig) path = findConfig(session.path());
  const Config config = path ? readConfig(*path, rules) : Config{};
  CheckReport report{.file = session.path(), .config = path, .failOn = params.failOn.value_or(config.failOn)};
  Baseline baseline;
  if (params.writeBaseline) {
    if (params.baseline) fail(ErrorCode::InvalidParams, "give \"baseline\" or \"writeBaseline\", and not both");
    refuseConfigAsBaseline(*params.writeBaseline, config);
    report.baseline = params.writeBaseline;
    baseline = readBaselineToReplace(*report.baseline);
  } else if (params.baseline || (params.useBaseline && config.baseline)) {
    report.baseline = params.baseline ? params.baseline : config.baseline;
    baseline = readBaseline(*report.baseline);
  }
  if (std::error_code absent; params.root && !std::filesystem::is_directory(*params.root, absent))
    fail(ErrorCode::InvalidParams, "the project's root {} is not a folder", *params.root);

  const std::optional<std::string> lacking = whatIsLacking(session.model());
  if (lacking) report.errors.push_back(*lacking);
  if (params.prove) expectDevice(context, session, report);
  Baseline next = judgeFindings(context, session, params, config, baseline, report);
  expectPlugins(context, report);
  if (params.writeBaseline) {
    if (!report.errors.empty())
      fail(ErrorCode::Unsupported, "the baseline was not written, since it would lack findings. {}", report.errors[0]);
    writeBaseline(*params.writeBaseline, std::move(next));
  }
  checkBudgets(context, session, config.budgets, report);
  if (lacking) retractAssurances(report);
  conclude(report, lacking.has_value());
  if (params.sarif) report.sarif = sarifOf(report, rules, Project(params.root, report.config));
  return report;
}

}  // namespace
}  // namespace vkscope::plugins::check

void vkscope::plugins::addCheckMethods(Methods& methods) { methods.add<protocol::RunCheck>(check::runCheck); }
