#include "backend/cli/check_report.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "backend/cli/wording.h"
#include "replay/base/text.h"

namespace vkscope::cli {
namespace {

using protocol::CheckedFinding;
using protocol::FindingState;
using protocol::Insight;

constexpr size_t kMinorFindings = 10;
constexpr size_t kTopicWidth = 14;
constexpr size_t kMostCallers = 5;

Style styleOf(protocol::InsightSeverity severity) {
  if (severity == protocol::InsightSeverity::Error) return Style::Bad;
  return severity == protocol::InsightSeverity::Warning ? Style::Warning : Style::Strong;
}

std::string fileAndLine(const std::string& file, uint32_t line) { return line ? text("{}:{}", file, line) : file; }

std::string placeOf(const Insight& insight) {
  std::string place = insight.nodeLabel.value_or("");
  if (insight.pass == insight.node)
    place = text("The pass \"{}\"", place);
  else if (insight.passLabel)
    place += text(" in \"{}\"", *insight.passLabel);
  return text("{}, at {}", place, insight.node.value_or(""));
}

std::string timeOf(const protocol::SavedTime& time) {
  const auto signedTime = [](int64_t ns) { return (ns < 0 ? "-" : "") + humanTime(static_cast<double>(std::abs(ns))); };
  const std::string change = time.withinNoise ? "The time saved is within noise"
                                              : text("It saves {} ({} to {}), measured", signedTime(time.savedNs),
                                                     signedTime(time.lowNs), signedTime(time.highNs));
  return change + (time.software ? ", on a software device whose times do not predict a GPU's." : ".");
}

// What stops the replay stops every proof and many rules, and is told once, as an error.
std::string briefly(const std::string& reason, const protocol::CheckReport& report) {
  const bool told = std::ranges::any_of(report.errors, [&](const std::string& error) {
    return error.starts_with("The trace could not be replayed") && error.ends_with(reason);
  });
  return told ? "the trace could not be replayed" : reason;
}

std::string proofOf(const Insight& insight, const protocol::CheckReport& report) {
  if (const auto& proof = insight.proof) return proof->message + (proof->time ? ". " + timeOf(*proof->time) : "");
  if (insight.whyUnproved) return "Not proved: " + briefly(*insight.whyUnproved, report);
  return "Not tried; --prove tries the fix in a replay.";
}

class Page {
 public:
  Page(const protocol::CheckReport& report, const CheckOptions& wanted, size_t columns)
      : report_(report), wanted_(wanted), columns_(std::max(columns, kTopicWidth + 20)) {}

  std::vector<Row> write() {
    addFindings();
    for (const protocol::CheckedBudget& budget : report_.budgets)
      if (budget.state == protocol::BudgetState::Broken) {
        addHeadline(fileAndLine(report_.config.value(), budget.line), protocol::InsightSeverity::Error, budget.message,
                    text("budgets.{}", nameOf(budget.kind)));
      }
    addGap();
    addAccount();
    addGap();
    addVerdict();
    return std::move(rows_);
  }

 private:
  void addGap() {
    if (!rows_.empty() && !rows_.back().empty()) rows_.emplace_back();
  }

  void addHeadline(const std::string& where, protocol::InsightSeverity severity, const std::string& message,
                   const std::string& tag) {
    rows_.push_back({{where + ": ", Style::Strong},
                     {text("{}: ", nameOf(severity)), styleOf(severity)},
                     message,
                     {text(" [{}]", tag), Style::Faint}});
  }

  void addTopic(const std::string& topic, const std::string& words) {
    std::string heading = text("  {:<{}}", topic, kTopicWidth - 2);
    std::string line;
    std::istringstream stream(printable(words));
    for (std::string word; std::getline(stream, word, ' ');) {
      if (!line.empty() && kTopicWidth + lettersIn(line) + 1 + lettersIn(word) > columns_)
        rows_.push_back(
            {{std::exchange(heading, std::string(kTopicWidth, ' ')), Style::Faint}, std::exchange(line, "")});
      line += (line.empty() ? "" : " ") + word;
    }
    rows_.push_back({{heading, Style::Faint}, line});
  }

  void addHeadline(const Insight& insight) {
    std::string where = report_.file;
    if (insight.source) where = fileAndLine(insight.source->file, insight.source->line);
    if (insight.file) where = fileAndLine(*insight.file, insight.line.value_or(0));
    addHeadline(where, insight.severity, insight.message, insight.rule);
  }

  void addDetails(const CheckedFinding& finding) {
    const Insight& insight = finding.insight;
    if (insight.node) addTopic("Place", placeOf(insight));
    if (insight.file && insight.source) addTopic("Called at", fileAndLine(insight.source->file, insight.source->line));
    for (size_t i = 0; i < std::min(finding.callers.size(), kMostCallers); ++i)
      addTopic(i ? "" : "Called from", fileAndLine(finding.callers[i].file, finding.callers[i].line));
    if (insight.resource && insight.resourceId)
      addTopic("Resource", describeResource(*insight.resource, *insight.resourceId));
    if (insight.count > 1)
      addTopic("Repeats", text("{} cases{}", grouped(insight.count),
                               insight.totalPlaces > 1 ? ", and this is the first place" : ""));
    addTopic("Advice", insight.advice + (insight.gpus == protocol::InsightGpus::All
                                             ? ""
                                             : text(" This matters on {} GPUs.", nameOf(insight.gpus))));
    if (const auto& saved = insight.saved)
      addTopic("Saves", text("{} of {}, {}", humanBytes(saved->bytes),
                             saved->kind == protocol::SavedKind::Memory ? "memory" : "traffic in the trace",
                             nameOf(saved->basis)));
    if (insight.assumesRepeat) addTopic("Holds", "Only if the frames repeat.");
    if (insight.provable || insight.proof) addTopic("Proof", proofOf(insight, report_));
    addTopic("Id", insight.id);
    if (finding.reason) addTopic("Ignored", "It is suppressed: " + *finding.reason);
    if (finding.state == FindingState::Baselined) addTopic("Ignored", "It is in the baseline.");
  }

  // What fails comes last, where a terminal and the end of a log show it.
  void addFindings() {
    size_t minor = 0;
    for (const CheckedFinding& finding : report_.findings)
      if (!wanted_.all && finding.state == FindingState::Minor && ++minor <= kMinorFindings)
        addHeadline(finding.insight);
    if (minor > kMinorFindings)
      rows_.push_back(
          {{text("and {} more that do not fail (--all lists them)", minor - kMinorFindings), Style::Faint}});
    for (const bool failing : {false, true})
      for (const CheckedFinding& finding : report_.findings) {
        if ((finding.state == FindingState::Failing) != failing || !(failing || wanted_.all)) continue;
        addGap();
        addHeadline(finding.insight);
        addDetails(finding);
      }
    addGap();
  }

  void addCounts() {
    std::string counts;
    const auto add = [&](uint64_t count, std::string_view what) {
      if (count) counts += text("{}{} {}", counts.empty() ? "" : ", ", grouped(count), what);
    };
    const auto in = [&](FindingState state) {
      return static_cast<uint64_t>(std::ranges::count(report_.findings, state, &CheckedFinding::state));
    };
    add(in(FindingState::Failing), "failing");
    add(in(FindingState::Minor), "not failing");
    add(in(FindingState::Baselined), "in the baseline");
    add(in(FindingState::Suppressed), "suppressed");
    add(report_.withdrawn, "withdrawn by proof");
    const bool more = !wanted_.all && in(FindingState::Failing) < report_.findings.size();
    addTopic("Findings", counts.empty() ? "None" : counts + (more ? " (--all shows each in full)" : ""));
  }

  void addAccount() {
    rows_.push_back({{report_.file, Style::Strong}});
    addTopic("Config", report_.config.value_or(wanted_.noConfig ? "None" : "None: no vkscope.json was found"));
    if (report_.baseline) {
      const std::string gone = counted(report_.gone.size(), "finding that is", "findings that are") + " gone";
      if (wanted_.writeBaseline)
        addTopic("Baseline", text("Wrote {}{}", *report_.baseline, report_.gone.empty() ? "" : ", without " + gone));
      else
        addTopic("Baseline", *report_.baseline +
                                 (report_.gone.empty() ? "" : text(", with {} (--write-baseline updates it)", gone)));
    }
    addCounts();
    for (const protocol::CheckedBudget& budget : report_.budgets)
      if (budget.state != protocol::BudgetState::Broken) addTopic("Budget", budget.message);
    std::vector<std::pair<std::string, std::string>> rulesByReason;
    for (const protocol::RuleNotRun& notRun : report_.notRun) {
      const std::string reason = notRun.tried ? briefly(notRun.reason, report_) : "add --prove, which uses a device";
      const auto same = std::ranges::find(rulesByReason, reason, [](const auto& each) { return each.first; });
      if (same == rulesByReason.end())
        rulesByReason.emplace_back(reason, notRun.rule);
      else
        same->second += ", " + notRun.rule;
    }
    for (const auto& [reason, rules] : rulesByReason) addTopic("Not run", text("{}: {}", rules, reason));
    for (const std::string& note : report_.notes) addTopic("Note", note);
  }

  void addVerdict() {
    Piece verdict{"Passed: ", Style::Good};
    if (report_.verdict == protocol::CheckVerdict::Failed) verdict = {"Failed: ", Style::Bad};
    if (report_.verdict == protocol::CheckVerdict::Incomplete) verdict = {"Incomplete: ", Style::Bad};
    rows_.push_back({verdict, report_.message});
  }

  const protocol::CheckReport& report_;
  const CheckOptions& wanted_;
  size_t columns_;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<Row> linesOf(const protocol::CheckReport& report, const CheckOptions& wanted, size_t columns) {
  return Page(report, wanted, columns).write();
}

std::vector<Row> complaintsOf(const protocol::CheckReport& report) {
  std::vector<Row> rows;
  rows.reserve(report.warnings.size() + report.errors.size());
  for (const std::string& warning : report.warnings) rows.push_back({{"warning: ", Style::Warning}, warning});
  for (const std::string& error : report.errors) rows.push_back({{"error: ", Style::Bad}, error});
  return rows;
}

}  // namespace vkscope::cli
