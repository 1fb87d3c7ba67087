// Writes a check's report as SARIF 2.1.0, for code scanning services and editors.
#pragma once

#include "plugins/insights/check/project.h"
#include "protocol/parts/check.h"

namespace vkscope::plugins::check {

std::string sarifOf(const protocol::CheckReport& report, const std::vector<protocol::RuleInfo>& rules,
                    const Project& project);

}  // namespace vkscope::plugins::check
