// The built-in rules, and those of third-party plugins, which are reached through the methods under plugins/.
#pragma once

#include "plugins/insights/ledger.h"
#include "protocol/parts/plugins.h"

namespace vkscope::plugins {
class Context;
}

namespace vkscope::plugins::insights {

// One for a backend. Safe to use from several threads.
class Rulebook {
 public:
  explicit Rulebook(std::vector<const Rule*> builtIn) : builtIn_(std::move(builtIn)) {}

  struct Reading {
    std::vector<const Rule*> rules;  // By category. They live as long as the rulebook.
    bool byPlugin = false;           // A plugin asks, so no plugin's rule may be run: it might ask the same again.
  };
  // It may begin long work, while plugins start.
  Reading read(Context& context);

 private:
  struct Added {
    protocol::PluginRule described;
    Rule rule;  // Its words are views of those.
  };

  std::vector<const Rule*> builtIn_;
  std::mutex mutex_;
  std::map<std::string, Added> added_;
};

// Such a rule has no function of ours.
inline bool isOfPlugin(const Rule& rule) { return !rule.check && !rule.checkOnDevice; }

// Asks the rule's plugin.
void askPlugin(Context& context, Session& session, const Rule& rule, Findings& findings);

}  // namespace vkscope::plugins::insights
