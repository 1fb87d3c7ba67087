#include "plugins/insights/check/sarif.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "replay/base/text.h"
#include "replay/base/units.h"

namespace vkscope::plugins::check {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using protocol::BudgetKind;
using protocol::Insight;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kRootId = "%SRCROOT%";

// SARIF 3.11.5 doubles braces. By 3.11.6 brackets are plain text unless they form a link, "[text](target)".
json messageOf(std::string_view words) {
  const bool link = words.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char letter : words) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (link && (letter == '[' || letter == ']' || letter == '\\')) escaped += '\\';
    escaped += letter;
  }
  return {{"text", escaped}};
}

std::string uriOf(const fs::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char letter : path.string()) {
    const bool plain = std::isalnum(letter) || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : text("%{:02X}", letter);
  }
  return uri;
}

json physicalLocation(const fs::path& file, uint32_t line) {
  json artifact{{"uri", uriOf(file)}};
  if (file.is_relative()) artifact["uriBaseId"] = kRootId;
  return {{"artifactLocation", artifact}, {"region", {{"startLine", std::max(line, 1U)}}}};
}

json ruleOf(const std::string& id, std::string_view level, std::string_view category, const std::string& problem,
            const std::string& help) {
  return {{"id", id},
          {"shortDescription", messageOf(problem.substr(0, std::min(problem.find(". "), problem.size()) + 1))},
          {"fullDescription", messageOf(problem)},
          {"help", messageOf(help)},
          {"defaultConfiguration", {{"level", level}}},
          {"properties", {{"tags", json::array({category})}}}};
}

std::string helpOf(const protocol::RuleInfo& rule) {
  std::string help = text("{}\n\n{}\n\nIt applies to {} GPUs.", rule.problem, rule.advice, nameOf(rule.gpus));
  if (rule.proof) help += text(" `vkscope check --prove` tries the fix in a replay. {}", *rule.proof);
  return help;
}

std::string budgetRuleId(BudgetKind kind) {
  return text("budget-{}", kind == BudgetKind::GpuTime ? "gpu-time" : nameOf(kind));
}

// Code scanning shows only the message, so that holds the place and the proof too.
std::string wordsOf(const Insight& insight) {
  std::string words = insight.message;
  if (insight.node)
    words += text(" At \"{}\" ({}){}.", insight.passLabel.value_or(insight.nodeLabel.value_or("")), *insight.node,
                  insight.count > 1 ? text(", the first of {} cases", grouped(insight.count)) : "");
  words += " " + insight.advice;
  if (const auto& saved = insight.saved)
    words += text(" That saves {} of {} ({}).", humanBytes(saved->bytes),
                  saved->kind == protocol::SavedKind::Memory ? "memory" : "traffic in the trace", nameOf(saved->basis));
  if (insight.assumesRepeat) words += " This holds only if the frames repeat.";
  if (insight.proof) words += text(" The fix is {}.", insight.proof->message);
  return words;
}

class Log {
 public:
  Log(const protocol::CheckReport& report, const Project& project) : report_(report), project_(project) {
    if (report.config) config_ = project.inside(*report.config);
  }

  void addRule(json rule) { rules_.push_back(std::move(rule)); }

  void addFinding(const protocol::CheckedFinding& finding) {
    const Insight& insight = finding.insight;
    json result = resultOf(insight.rule, nameOf(insight.severity), wordsOf(insight), insight.id, finding.inBaseline);
    if (finding.reason) result["suppressions"].push_back({{"kind", "external"}, {"justification", *finding.reason}});
    result["occurrenceCount"] = std::max<uint64_t>(insight.count, 1);
    result["properties"] = {{"state", nameOf(finding.state)}, {"status", nameOf(insight.status)}};
    locate(insight, result);
    addStack(finding, result);
    results_.push_back(std::move(result));
  }

  void addBudget(const protocol::CheckedBudget& budget) {
    const std::string id = budgetRuleId(budget.kind);
    addRule(ruleOf(id, "error", "budget", text("The trace is over its budget for \"{}\".", nameOf(budget.kind)),
                   text("Do less in the frame, or raise \"budgets.{}\" in vkscope.json.", nameOf(budget.kind))));
    if (budget.state != protocol::BudgetState::Broken) return;
    json result = resultOf(id, "error", budget.message, id, false);
    json location{{"physicalLocation", config_ ? physicalLocation(*config_, budget.line) : standIn()}};
    if (budget.node) location["logicalLocations"].push_back({{"fullyQualifiedName", *budget.node}, {"kind", "frame"}});
    result["locations"].push_back(std::move(location));
    results_.push_back(std::move(result));
  }

  std::string finish() const {
    const json driver{{"name", "vkscope"}, {"version", VKSCOPE_VERSION}, {"rules", rules_}};
    json run{{"tool", {{"driver", driver}}}, {"results", results_}};
    run["originalUriBaseIds"][kRootId]["uri"] = uriOf(project_.root() / "");
    run["invocations"].push_back(invocation());
    json log{{"$schema", kSchema}, {"version", "2.1.0"}};
    log["runs"].push_back(std::move(run));
    return log.dump(2, ' ', false, json::error_handler_t::replace) + "\n";
  }

 private:
  json resultOf(const std::string& rule, std::string_view level, const std::string& words,
                const std::string& fingerprint, bool inBaseline) const {
    // GitHub reads only `primaryLocationLineHash`. Its own, from the line's text, would merge the findings of one line.
    json result{{"ruleId", rule},
                {"level", level},
                {"message", messageOf(words)},
                {"partialFingerprints", {{"vkscope/v1", fingerprint}, {"primaryLocationLineHash", fingerprint}}},
                {"suppressions", json::array()}};
    for (size_t index = 0; index < rules_.size(); ++index)
      if (rules_[index]["id"] == rule) result["ruleIndex"] = index;
    if (report_.baseline) result["baselineState"] = inBaseline ? "unchanged" : "new";
    return result;
  }

  // Code scanning refuses a result with no file, and links only to files of the repository.
  json standIn() const {
    const fs::path trace = report_.file;
    return physicalLocation(config_ ? *config_ : project_.inside(trace).value_or(trace.filename()), 1);
  }

  // A shader's line comes before that of the call which ran it. What is not in the project is only related.
  void locate(const Insight& insight, json& result) const {
    std::vector<std::pair<std::string, uint32_t>> lines;
    if (insight.file) lines.emplace_back(*insight.file, insight.line.value_or(1));
    if (insight.source) lines.emplace_back(insight.source->file, insight.source->line);
    json location = json::object();
    for (const auto& [file, line] : lines) {
      const std::optional<fs::path> found = project_.findSource(file);
      if (found && location.empty()) {
        location["physicalLocation"] = physicalLocation(*found, line);
      } else if (!file.empty()) {
        json& related = result["relatedLocations"];
        related.push_back({{"id", related.size()}, {"physicalLocation", physicalLocation(found.value_or(file), line)}});
      }
    }
    if (location.empty()) location["physicalLocation"] = standIn();
    if (insight.node)
      location["logicalLocations"].push_back(
          {{"name", insight.nodeLabel.value_or("")}, {"fullyQualifiedName", *insight.node}, {"kind", "node"}});
    if (insight.resource) location["logicalLocations"].push_back({{"name", *insight.resource}, {"kind", "resource"}});
    if (insight.source && !insight.source->function.empty())
      location["logicalLocations"].push_back({{"name", insight.source->function}, {"kind", "function"}});
    result["locations"].push_back(std::move(location));
  }

  // The line of the call is often in a wrapper. Code scanning shows related locations, and other viewers the stack.
  void addStack(const protocol::CheckedFinding& finding, json& result) const {
    if (finding.callers.empty() || !finding.insight.source) return;
    json frames = json::array();
    const auto addFrame = [&](const protocol::ProgramLine& line) {
      json location{
          {"physicalLocation", physicalLocation(project_.findSource(line.file).value_or(line.file), line.line)}};
      if (!line.function.empty())
        location["logicalLocations"].push_back({{"name", line.function}, {"kind", "function"}});
      frames.push_back({{"location", location}});
      return location;
    };
    addFrame(*finding.insight.source);
    json& related = result["relatedLocations"];
    for (const protocol::ProgramLine& caller : finding.callers) {
      json location = addFrame(caller);
      location["id"] = related.size();
      location["message"] = messageOf("Called from here");
      related.push_back(std::move(location));
    }
    result["stacks"].push_back({{"frames", frames}});
  }

  json invocation() const {
    json invocation{{"executionSuccessful", report_.errors.empty()}};
    const auto notify = [&](const char* list, const char* level, const std::string& words) {
      invocation[list].push_back({{"level", level}, {"message", messageOf(words)}});
    };
    for (const std::string& error : report_.errors) notify("toolExecutionNotifications", "error", error);
    for (const protocol::RuleNotRun& notRun : report_.notRun)
      notify("toolExecutionNotifications", "note", text("{} was not run: {}", notRun.rule, notRun.reason));
    for (const std::string& note : report_.notes) notify("toolExecutionNotifications", "note", note);
    for (const std::string& warning : report_.warnings) notify("toolConfigurationNotifications", "warning", warning);
    return invocation;
  }

  const protocol::CheckReport& report_;
  const Project& project_;
  std::optional<fs::path> config_;  // From the project's root.
  json rules_ = json::array();
  json results_ = json::array();
};

}  // namespace

std::string sarifOf(const protocol::CheckReport& report, const std::vector<protocol::RuleInfo>& rules,
                    const Project& project) {
  Log log(report, project);
  for (const protocol::RuleInfo& rule : rules)
    log.addRule(ruleOf(rule.id, nameOf(rule.severity), nameOf(rule.category), rule.problem, helpOf(rule)));
  for (const protocol::CheckedFinding& finding : report.findings) log.addFinding(finding);
  for (const protocol::CheckedBudget& budget : report.budgets) log.addBudget(budget);
  return log.finish();
}

}  // namespace vkscope::plugins::check
