#include "plugins/insights/check/config.h"

#include <algorithm>
#include <filesystem>

#include "plugins/sdk/json_file.h"
#include "plugins/sdk/quantity.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"
#include "replay/base/text.h"

namespace vkscope::plugins::check {
namespace {

namespace fs = std::filesystem;
using protocol::BudgetKind;
using Words = std::vector<std::string_view>;

template <class Enum>
Words wordsUpTo(Enum last) {
  Words words;
  for (int value = 0; value <= static_cast<int>(last); ++value) words.push_back(nameOf(static_cast<Enum>(value)));
  return words;
}

Dimension dimensionOf(BudgetKind kind) {
  if (kind == BudgetKind::Memory) return Dimension::Bytes;
  return kind == BudgetKind::GpuTime ? Dimension::Nanoseconds : Dimension::Count;
}

void readBudgets(const JsonFile& file, const JsonValue& budgets, Config& config) {
  const Words kinds = wordsUpTo(BudgetKind::GpuTime);
  file.expectObject(budgets, kinds, "budget");
  for (const JsonValue& item : budgets.items) {
    const bool quoted = item.kind == JsonValue::Kind::String;
    if (!quoted && item.kind != JsonValue::Kind::Number) file.refuseKind(item, "a number or a string");
    const auto kind = static_cast<BudgetKind>(std::ranges::find(kinds, item.key) - kinds.begin());
    const Quantity limit = readQuantity(item.text, dimensionOf(kind));
    if (!limit.problem.empty())
      file.refuse(item,
                  text("is {0}{1}{0}, which {2}", quoted ? "\"" : "", protocol::shortened(item.text), limit.problem));
    config.budgets.push_back({kind, limit.value, item.line});
  }
  std::ranges::sort(config.budgets, {}, &Budget::kind);
}

// Leaving out a plugin must not be a way to pass, and the nearest built-in rule would be no help.
void expectPlugin(const JsonFile& file, const JsonValue& value, const std::string& id, const Words& ids) {
  const size_t slash = id.find('/');
  const auto isOfPlugin = [&](std::string_view each) {
    return each.starts_with(fold(trimmed(id.substr(0, slash + 1))));
  };
  if (slash != std::string::npos && std::ranges::none_of(ids, isOfPlugin))
    file.refuse(value, text("names a rule of the plugin \"{}\", which is not loaded; start it with --plugin",
                            protocol::shortened(id.substr(0, slash))));
}

void readRules(const JsonFile& file, const JsonValue& rules, const Words& ids, Config& config) {
  Words settings = wordsUpTo(protocol::InsightSeverity::Error);
  settings.emplace_back("off");
  for (const JsonValue& item : rules.items) expectPlugin(file, item, item.key, ids);
  file.expectObject(rules, ids, "rule");
  for (const JsonValue& item : rules.items) {
    const size_t setting = file.choice(item, settings, "severity");
    if (settings[setting] == "off")
      config.off.push_back(item.key);
    else
      config.severities[item.key] = static_cast<protocol::InsightSeverity>(setting);
  }
}

Suppression readSuppression(const JsonFile& file, const JsonValue& item, const Words& ids) {
  file.expectObject(item, Words{"id", "rule", "resource", "label", "reason"});
  Suppression suppression{.line = item.line};
  if (const JsonValue* id = item.member("id")) suppression.id = file.string(*id);
  if (const JsonValue* rule = item.member("rule")) {
    expectPlugin(file, *rule, rule->text, ids);
    suppression.rule = ids[file.choice(*rule, ids, "rule")];
  }
  if (const JsonValue* resource = item.member("resource")) suppression.resource = file.string(*resource);
  if (const JsonValue* label = item.member("label")) suppression.label = file.string(*label);
  if (!suppression.id && !suppression.rule && !suppression.resource && !suppression.label)
    file.refuse(item, R"(needs a "rule", a "resource", a "label" or an "id" to match)");
  const JsonValue* reason = item.member("reason");
  if (!reason) file.refuse(item, R"(needs a "reason", for whoever reads the report)");
  suppression.reason = file.string(*reason);
  return suppression;
}

}  // namespace

std::optional<std::string> findConfig(const std::string& trace) {
  constexpr std::string_view kName = "vkscope.json";
  std::error_code absent;
  // A broken link is found too, and then reported: passing it over would lose its budgets.
  const auto there = [&](const fs::path& file) { return fs::exists(fs::symlink_status(file, absent)); };
  const fs::path working = fs::current_path(absent);
  for (fs::path folder = working;; folder = folder.parent_path()) {
    if (there(folder / kName)) return (folder / kName).lexically_proximate(working).string();
    if (!folder.has_relative_path()) break;
  }
  if (const fs::path beside = fs::path(trace).replace_filename(kName); there(beside)) return beside.string();
  return std::nullopt;
}

Config readConfig(const std::string& path, const std::vector<protocol::RuleInfo>& rules) {
  Words ids;
  for (const protocol::RuleInfo& rule : rules) ids.emplace_back(rule.id);
  const JsonFile file(path);
  const JsonValue& top = file.top();
  file.expectObject(top, Words{"$schema", "failOn", "budgets", "rules", "suppressions", "baseline"});

  Config config{.path = path};
  if (const JsonValue* failOn = top.member("failOn"))
    config.failOn = static_cast<protocol::FailingSeverity>(
        file.choice(*failOn, wordsUpTo(protocol::FailingSeverity::Never), "severity"));
  if (const JsonValue* budgets = top.member("budgets")) readBudgets(file, *budgets, config);
  if (const JsonValue* settings = top.member("rules")) readRules(file, *settings, ids, config);
  if (const JsonValue* suppressions = top.member("suppressions"))
    for (const JsonValue& item : file.list(*suppressions))
      config.suppressions.push_back(readSuppression(file, item, ids));
  if (const JsonValue* baseline = top.member("baseline"))
    config.baseline = (fs::path(path).parent_path() / file.string(*baseline)).string();
  return config;
}

}  // namespace vkscope::plugins::check
