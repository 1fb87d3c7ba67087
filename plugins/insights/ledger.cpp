#include "plugins/insights/ledger.h"

#include <algorithm>

#include "plugins/insights/device.h"
#include "plugins/sdk/turn.h"

namespace vkscope::plugins::insights {
namespace {

std::optional<Error> failureOf(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    return error;
  } catch (const std::exception& error) {
    return Error(ErrorCode::Internal, text("it failed inside vkscope: {}", error.what()));
  }
}

bool comesBefore(const Entry& first, const Entry& second) {
  const Insight& a = *first.insight;
  const Insight& b = *second.insight;
  if (a.rule->category != b.rule->category) return a.rule->category < b.rule->category;
  // A summary shows only the first few, and an error must be among them however little it saves.
  if (a.rule->category == Category::Memory && (a.severity == Severity::Error) == (b.severity == Severity::Error))
    return std::tie(a.savedBytes, a.severity) > std::tie(b.savedBytes, b.severity);
  return std::tie(a.severity, a.savedBytes) > std::tie(b.severity, b.savedBytes);
}

}  // namespace

Ledger& Ledger::of(Session& session) {
  auto& ledger = session.state<Ledger>();
  std::call_once(ledger.made_, [&] { ledger.analysis_ = std::make_unique<Analysis>(session); });
  return ledger;
}

Ledger::Outcome Ledger::run(const Rule& rule, const std::function<void(Findings&)>& find) const {
  Outcome outcome;
  outcome.failure = failureOf([&] {
    Findings findings;
    find(findings);
    outcome.insights = foldFindings(analysis_->model(), rule, findings.take());
  });
  return outcome;
}

bool Ledger::hasChecked(Rules rules) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(rules, [&](const Rule* rule) { return !rule->check || outcomes_.contains(rule); });
}

void Ledger::check(Rules rules, const Monitor& monitor) {
  for (size_t index = 0; index < rules.size(); ++index) {
    const Rule& rule = *rules[index];
    if (hasChecked(rules.subspan(index, 1))) continue;
    const auto turn = awaitTurn(checking_, monitor);
    if (hasChecked(rules.subspan(index, 1))) continue;
    monitor.progress(text("Checking {}", rule.id), static_cast<double>(index) / static_cast<double>(rules.size()));
    Outcome outcome = run(rule, [&](Findings& findings) { rule.check(*analysis_, findings); });
    const std::scoped_lock lock(mutex_);
    outcomes_[&rule] = std::move(outcome);
  }
}

void Ledger::checkElsewhere(const Rule& rule, const std::function<const Monitor&()>& beginWork,
                            const std::function<void(Findings&)>& find) {
  const auto known = [&] {
    const std::scoped_lock lock(mutex_);
    return outcomes_.contains(&rule);
  };
  if (known()) return;
  const auto turn = awaitTurn(asking_, beginWork());
  if (known()) return;
  Outcome outcome = run(rule, find);
  const std::scoped_lock lock(mutex_);
  outcomes_[&rule] = std::move(outcome);
}

void Ledger::checkOnDevice(const Rule& rule, Device& device, const std::optional<std::string>& obstacle) {
  const auto turn = awaitTurn(replaying_, device.monitor);
  {
    const std::scoped_lock lock(mutex_);
    const auto& outcomes = devices_[device.name].outcomes;
    if (const auto known = outcomes.find(&rule); known != outcomes.end() && !known->second.failure) return;
  }
  Outcome outcome = run(rule, [&](Findings& findings) {
    if (obstacle) fail(ErrorCode::Unsupported, "{}", *obstacle);
    rule.checkOnDevice(*analysis_, device, findings);
  });
  // The methods that a rule calls use whichever device the session has at the time.
  if (device.session.device() != device.name) fail(ErrorCode::Cancelled, "another device was chosen");
  {
    const std::scoped_lock lock(mutex_);
    devices_[device.name].outcomes[&rule] = std::move(outcome);
  }
  announce(device);
}

void Ledger::prove(const Insight& insight, Device& device, bool measure, const std::optional<std::string>& obstacle) {
  const auto turn = awaitTurn(replaying_, device.monitor);
  std::shared_ptr<const Trial> earlier;
  {
    const std::scoped_lock lock(mutex_);
    earlier = devices_[device.name].trials[&insight];
  }
  const bool proved = earlier && earlier->status() == protocol::InsightStatus::Proved;
  if (earlier && !earlier->failed && !(proved && measure && !earlier->askedForTime)) return;

  Trial trial;
  const std::optional<Error> failure = failureOf([&] {
    if (obstacle) fail(ErrorCode::Unsupported, "{}", *obstacle);
    trial = tryFix(insight, device, measure);
  });
  // Failing to time a fix does not undo its proof.
  if (failure && proved) return;
  if (failure) trial = {.whyUnproved = failure->what(), .failed = true};
  {
    const std::scoped_lock lock(mutex_);
    devices_[device.name].trials[&insight] = std::make_shared<Trial>(std::move(trial));
  }
  announce(device);
}

// The caller has its turn at the device, so events go out in the order of their revisions.
void Ledger::announce(Device& device) {
  std::unique_lock lock(mutex_);
  const uint64_t revision = device.session.revision(++revision_);
  lock.unlock();
  // A request that began before an edit of shaders finds out about a trace that clients no longer see.
  if (!device.session.isCurrent()) return;
  device.context.announce<protocol::InsightsChanged>({.trace = device.session.id(), .revision = revision});
}

Standing Ledger::standing(Rules rules, const std::string& device) {
  const std::scoped_lock lock(mutex_);
  const OnDevice& onDevice = devices_[device];
  Standing standing{.revision = analysis_->session().revision(revision_)};
  for (const Rule* rule : rules) {
    const auto checked = outcomes_.find(rule);
    const Outcome* outcome = checked == outcomes_.end() ? nullptr : &checked->second;
    const auto ran = onDevice.outcomes.find(rule);
    std::optional<Error> failure = outcome ? outcome->failure : std::nullopt;
    if (ran != onDevice.outcomes.end()) {
      failure = ran->second.failure;
      if (!failure) outcome = &ran->second;
    }
    if (failure || !outcome)
      standing.notRun.push_back(
          {.rule = std::string(rule->id),
           .reason = failure ? failure->what() : "it needs a device, and runs when insights are proved",
           .tried = failure.has_value(),
           .failed = failure && failure->code() != ErrorCode::Unsupported});
    if (!outcome) continue;
    for (const Insight& insight : outcome->insights) {
      const auto trial = onDevice.trials.find(&insight);
      standing.entries.push_back({&insight, trial == onDevice.trials.end() ? nullptr : trial->second});
    }
  }
  std::ranges::stable_sort(standing.entries, comesBefore);
  return standing;
}

}  // namespace vkscope::plugins::insights
