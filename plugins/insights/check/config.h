// A project's vkscope.json: where it is, and what it says. vkscope.schema.json describes the same for editors.
#pragma once

#include <map>

#include "protocol/parts/check.h"

namespace vkscope::plugins::check {

struct Budget {
  protocol::BudgetKind kind{};
  uint64_t limit = 0;
  uint32_t line = 0;
};

// It matches what has all that it gives.
struct Suppression {
  std::optional<std::string> id;
  std::optional<std::string> rule;
  std::optional<std::string> resource;
  std::optional<std::string> label;
  std::string reason;
  uint32_t line = 0;
};

struct Config {
  std::optional<std::string> path;
  protocol::FailingSeverity failOn = protocol::FailingSeverity::Warning;
  std::vector<Budget> budgets;
  std::map<std::string, protocol::InsightSeverity> severities;
  std::vector<std::string> off;
  std::vector<Suppression> suppressions;
  std::optional<std::string> baseline;  // From the working folder.
};

// The nearest in the working folder or above it, else the one beside the trace.
std::optional<std::string> findConfig(const std::string& trace);

// Fails with InvalidParams, giving the file and the line.
Config readConfig(const std::string& path, const std::vector<protocol::RuleInfo>& rules);

}  // namespace vkscope::plugins::check
