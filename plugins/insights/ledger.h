// What a session's rules have found, and what has come of their fixes on each device.
#pragma once

#include <span>

#include "plugins/insights/trial.h"
#include "protocol/parts/insights.h"
#include "replay/base/monitor.h"

namespace vkscope::plugins::insights {

using Rules = std::span<const Rule* const>;

// An insight as it stands on one device. It is good for as long as its session.
struct Entry {
  const Insight* insight = nullptr;
  std::shared_ptr<const Trial> trial;  // Null until its fix has been tried.

  protocol::InsightStatus status() const { return trial ? trial->status() : protocol::InsightStatus::Advice; }
  // A candidate was never shown, so there is nothing to withdraw.
  bool withdrawn() const { return status() == protocol::InsightStatus::Withdrawn && !insight->candidate; }
  bool shown() const { return insight->candidate ? status() == protocol::InsightStatus::Proved : !withdrawn(); }
};

struct Standing {
  std::vector<Entry> entries;  // In the order of `insights/list`.
  std::vector<protocol::RuleNotRun> notRun;
  uint64_t revision = 0;
};

// Safe to use from several threads. Each piece of work is done once, by the first request that needs it; the others
// wait for it, and can be cancelled. Only cancellation is thrown: any other failure is kept as that piece's outcome.
class Ledger {
 public:
  static Ledger& of(Session& session);

  bool hasChecked(Rules rules);
  // Runs what needs no device.
  void check(Rules rules, const Monitor& monitor);
  // The same for a plugin's rule. That plugin's own requests can use the ledger meanwhile.
  void checkElsewhere(const Rule& rule, const std::function<const Monitor&()>& beginWork,
                      const std::function<void(Findings&)>& find);

  // With `obstacle`, these two note that reason instead of using the device. What failed before is tried again.
  void checkOnDevice(const Rule& rule, Device& device, const std::optional<std::string>& obstacle);
  void prove(const Insight& insight, Device& device, bool measure, const std::optional<std::string>& obstacle);

  // Of rules that have been checked. It never waits for work.
  Standing standing(Rules rules, const std::string& device);

 private:
  struct Outcome {
    std::vector<Insight> insights;
    std::optional<Error> failure;
  };
  struct OnDevice {
    std::map<const Rule*, Outcome> outcomes;
    std::map<const Insight*, std::shared_ptr<const Trial>> trials;
  };

  Outcome run(const Rule& rule, const std::function<void(Findings&)>& find) const;
  void announce(Device& device);

  std::once_flag made_;
  std::unique_ptr<Analysis> analysis_;
  std::timed_mutex checking_;
  std::timed_mutex asking_;
  std::timed_mutex replaying_;
  std::mutex mutex_;  // For what follows. An outcome that has insights is never replaced.
  std::map<const Rule*, Outcome> outcomes_;
  std::map<std::string, OnDevice> devices_;
  uint64_t revision_ = 0;
};

}  // namespace vkscope::plugins::insights
