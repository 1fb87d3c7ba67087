#include "plugins/insights/proving.h"

#include "protocol/parts/profiling.h"

namespace vkscope::plugins::insights {
namespace {

// Where each phase ends, in the whole's progress.
constexpr double kChecked = 0.02;
constexpr double kProfiled = 0.15;
constexpr double kFound = 0.4;

}  // namespace

Proving::Proving(Context& context, Session& session, bool measure)
    : whole_(context.beginLongWork()),
      ledger_(Ledger::of(session)),
      measure_(measure),
      caller_{.monitor = {.progress = [this](const std::string&,
                                             double fraction) { whole_.progress(title_, from_ + (share_ * fraction)); },
                          .cancelled = whole_.cancelled}},
      context_(context, caller_),
      device_{.context = context_, .session = session, .monitor = caller_.monitor} {
  // A client may choose another device between the two questions.
  while (device_.worker != session.worker()) {
    device_.worker = session.worker();
    device_.name = session.device();
  }
}

void Proving::beginStep(std::string title, double from, double share) {
  title_ = std::move(title);
  from_ = from;
  share_ = share;
  whole_.progress(title_, from);
}

const std::optional<std::string>& Proving::obstacle() {
  if (askedDevice_) return obstacle_;
  askedDevice_ = true;
  try {
    device_.worker->chosenDevice(device_.monitor);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    obstacle_ = error.what();
  }
  return obstacle_;
}

void Proving::proveAll(const Selection& selection, bool profileFirst) {
  beginStep("Checking the rules that need no device", 0, kChecked);
  ledger_.check(selection.rules(), device_.monitor);

  if (profileFirst && !obstacle()) {
    beginStep("Profiling", kChecked, kProfiled - kChecked);
    try {
      device_.call<protocol::ListPassTimes>({.limit = 0});
    } catch (const Error& error) {
      // The rules that need the profile will give the reason; the others do without.
      if (error.code() == ErrorCode::Cancelled) throw;
    }
  }

  std::vector<const Rule*> rules;
  for (const Rule* rule : selection.rules())
    if (rule->checkOnDevice) rules.push_back(rule);
  for (size_t index = 0; index < rules.size(); ++index) {
    const double share = (kFound - kProfiled) / static_cast<double>(rules.size());
    beginStep(text("Checking {}", rules[index]->id), kProfiled + (share * static_cast<double>(index)), share);
    ledger_.checkOnDevice(*rules[index], device_, obstacle());
  }

  std::vector<const Insight*> fixable;
  for (const Entry& entry : ledger_.standing(selection.rules(), device_.name).entries)
    if (entry.insight->fixedPlaces && !selection.placesOf(*entry.insight).empty()) fixable.push_back(entry.insight);
  for (size_t index = 0; index < fixable.size(); ++index) {
    const double share = (1 - kFound) / static_cast<double>(fixable.size());
    beginStep(text("Proving {} of {}: {}", index + 1, fixable.size(), fixable[index]->rule->id),
              kFound + (share * static_cast<double>(index)), share);
    ledger_.prove(*fixable[index], device_, measure_, obstacle());
  }
}

void Proving::proveOne(const Insight& insight) {
  beginStep(text("Proving {}", insight.rule->id), 0, 1);
  ledger_.prove(insight, device_, measure_, obstacle());
}

}  // namespace vkscope::plugins::insights
