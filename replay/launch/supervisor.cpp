#include "replay/launch/supervisor.h"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "replay/base/error.h"
#include "replay/launch/environment.h"
#include "replay/launch/processes.h"
#include "replay/launch/symbols.h"

namespace vkscope::launch {
namespace {

constexpr std::chrono::seconds kBeforeHint{2};
constexpr std::chrono::seconds kBeforeKill{1};
// For what a script left in the background to start Vulkan. It may as well be a daemon that never will.
constexpr std::chrono::seconds kToStartVulkan{5};

Request checked(Request request) {
  const capture::Scope& scope = request.scope;
  if (request.program.empty() || request.program.front().empty())
    fail(ErrorCode::InvalidParams, "there is no program to capture; name it after --");
  if (scope.frames.has_value() + scope.submits.has_value() + scope.label.has_value() + scope.wait > 1)
    fail(ErrorCode::InvalidParams, "give only one of --frames, --submits, --label and --wait{}",
         scope.wait ? "; `vkscope trigger --frames N` says how much a waiting program captures" : "");
  if (scope.label && scope.label->empty()) fail(ErrorCode::InvalidParams, "--label needs the name of a queue label");
  return request;
}

bool hasEnded(const std::string& trace) {
  const File file(open(trace.c_str(), O_RDONLY | O_CLOEXEC), trace);
  return file.isOpen() && file.size() > 0 && !lockHolderOf(file);
}

std::vector<int> processesUnder(const Destination& destination) {
  return processesWith(text("{}={}", capture::kStatusVariable, destination.statusPath()));
}

}  // namespace

Supervisor::Supervisor(Request request, Signals signals)
    : request_(checked(std::move(request))),
      signals_(signals == Signals::Relayed ? std::make_unique<SignalRelay>() : nullptr),
      destination_(request_.output, request_.program),
      page_(destination_.statusPath()),
      program_(commandUnderLayer(request_, destination_.tracePath(), destination_.statusPath())),
      run_{request_.program.front(), request_.scope} {
  if (request_.scope.wait)
    request_.announce(text("{} is process {}. {} to capture", run_.program, program_.id(), request_.howToTrigger));
}

bool Supervisor::step() {
  const SignalRelay::Heard heard = signals_ ? signals_->forwardTo(program_) : SignalRelay::Heard::Nothing;
  interrupted_ |= heard != SignalRelay::Heard::Nothing;
  endOthers_ |= heard == SignalRelay::Heard::Signal || (heard == SignalRelay::Heard::Key && exitedAt_);
  if (request_.stopping() && !stoppedAt_) {
    stoppedAt_ = Clock::now();
    interrupted_ = endOthers_ = true;
    program_.sendSignal(SIGTERM);
  }
  if (stoppedAt_ && Clock::now() - *stoppedAt_ > kBeforeKill) program_.sendSignal(SIGKILL);
  if (request_.scope.wait && request_.triggered()) trigger({});

  if (const std::optional<ExitStatus> exit = program_.poll(); exit && !exitedAt_) {
    run_.exit = *exit;
    exitedAt_ = Clock::now();
  }
  // Known before the page is read, so that the last reading misses nothing.
  const bool running = !exitedAt_ || othersRemain();
  const Progress before = std::exchange(run_.progress, page_.read());
  announceProgress(before);
  if (run_.progress.capturesBegun > before.capturesBegun) findStaged();
  if (!running) {
    // Whoever stopped the run means all of it, and a script does not pass a signal on.
    if (stoppedAt_)
      for (const int process : processesUnder(destination_)) kill(process, SIGKILL);
    return false;
  }

  if (!request_.scope.isWholeRun()) publishEnded();
  // At the end, the verdict says it.
  if (run_.progress.error != before.error) request_.announce("A capture was abandoned: " + run_.progress.error);
  if (hintAt_ && Clock::now() > *hintAt_ && !exitedAt_) {
    hintAt_.reset();
    request_.announce(text("The trace is ready in {}. Waiting for {} to exit; {} stops it", result_.traces.front(),
                           run_.program, request_.howToStop));
  }
  return true;
}

void Supervisor::trigger(capture::Trigger trigger) const {
  page_.send(trigger);
  request_.announce("Triggered");
}

bool Supervisor::othersRemain() {
  if (const std::optional<int> other = page_.user()) {
    if (!awaited_ && !endOthers_)
      request_.announce(text("{} has exited. Waiting for process {}, which it started; {} stops that", run_.program,
                             *other, request_.howToStop));
    awaited_ = *other;
    if (endOthers_ && std::exchange(askedToEnd_, *other) != *other) kill(*other, SIGTERM);
    if (stoppedAt_ && Clock::now() - *stoppedAt_ > kBeforeKill) kill(*other, SIGKILL);
    return true;
  }
  if (interrupted_ || page_.read().capturesBegun > 0 || Clock::now() - *exitedAt_ > kToStartVulkan) return false;
  if (!processesUnder(destination_).empty()) return true;
  // For a moment in exec, a process has no environment.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return !processesUnder(destination_).empty();
}

void Supervisor::announceProgress(const Progress& before) {
  const Progress& now = run_.progress;
  if (request_.scope.wait) {
    if (now.capturesBegun > std::max(before.capturesBegun, now.capturesEnded)) request_.announce("Capturing");
    return;
  }
  if (now.capturesBegun > 0 && before.capturesBegun == 0)
    request_.announce(text("Capturing {}", request_.scope.describe()));
  if (now.capturesEnded > 0 && before.capturesEnded == 0 && !request_.scope.isWholeRun())
    request_.announce("The capture has ended");
}

void Supervisor::findStaged() {
  for (const std::string& trace : destination_.staged())
    if (std::ranges::find(staged_, trace, &Staged::path) == staged_.end()) staged_.push_back({trace});
}

void Supervisor::publishEnded() {
  for (Staged& trace : staged_) {
    if (trace.judged || !hasEnded(trace.path)) continue;
    trace.judged = true;
    // Read again, since the capture may have ended after the last reading.
    Run run = run_;
    run.progress = page_.read();
    Verdict verdict = judgeTrace(trace.path, run);
    if (!verdict.keep && verdict.damage.empty() && request_.scope.wait)
      request_.announce("That capture held no work, so it is not kept");
    // Unless the layer says why a trace is cut short, the program's exit will.
    if (!verdict.keep || (verdict.cutShort && run.progress.error.empty())) continue;
    publish(std::exchange(trace.path, {}), std::move(verdict));
    if (result_.traces.size() == 1 && !request_.scope.wait) hintAt_ = Clock::now() + kBeforeHint;
  }
  std::erase_if(staged_, [](const Staged& trace) { return trace.path.empty(); });
}

void Supervisor::publish(const std::string& trace, Verdict verdict) {
  try {
    if (request_.stacks) resolveStacks(trace);
  } catch (const std::exception& problem) {
    verdict.warnings.push_back(text("the call stacks could not be given names: {}", problem.what()));
  }
  const std::string file = destination_.publish(trace);
  result_.traces.push_back(file);
  errorExplained_ |= verdict.cutShort;
  for (std::string& warning : verdict.warnings) {
    if (result_.traces.size() > 1) warning = text("{}: {}", file, warning);
    result_.warnings.push_back(warning);
  }
  request_.published(file, verdict.warnings);
}

Result Supervisor::finish() {
  if (result_.traces.empty()) destination_.checkFolder();
  findStaged();
  const std::vector<std::string> present = destination_.staged();
  std::string damage;
  for (const Staged& trace : staged_) {
    if (std::ranges::find(present, trace.path) == present.end()) continue;
    Verdict verdict = judgeTrace(trace.path, run_);
    if (!verdict.damage.empty()) damage = verdict.damage;
    if (verdict.keep) publish(trace.path, std::move(verdict));
  }
  if (result_.traces.empty()) throw Error(ErrorCode::Io, explainFailure(run_, damage));
  std::ranges::move(warningsAbout(run_, damage, errorExplained_), std::back_inserter(result_.warnings));
  result_.program = run_.exit;
  return result_;
}

}  // namespace vkscope::launch
