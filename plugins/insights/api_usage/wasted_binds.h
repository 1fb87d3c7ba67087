// The binds of a trace that change nothing or serve nothing, by pass: what two rules report.
#pragma once

#include "plugins/insights/api_usage/bind_tracker.h"
#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

class WastedBinds {
 public:
  explicit WastedBinds(const Analysis& analysis);

  // One finding for each pass, at the first of them. The words come after "3 commands" and after "1 command".
  void report(Bind::Fate fate, std::string_view ofMany, std::string_view ofOne, Findings& findings) const;

 private:
  void keep(const std::vector<Bind>& binds, const std::vector<NodeIndex>& passes, NodeIndex commandBuffer);

  const Model& model_;
  // By the pass that they are in or come before; after a command buffer's last pass, by the command buffer.
  std::map<std::pair<Bind::Fate, NodeIndex>, std::vector<Bind>> binds_;
};

}  // namespace vkscope::plugins::insights
