#include "replay/launch/launch.h"

#include <chrono>
#include <thread>

#include "replay/base/error.h"
#include "replay/launch/destination.h"
#include "replay/launch/environment.h"
#include "replay/launch/signals.h"
#include "replay/launch/symbols.h"
#include "replay/launch/verdict.h"

namespace vkscope::launch {
namespace {

constexpr std::chrono::milliseconds kPollInterval{10};
constexpr int kPollsBeforeHint = 200;
constexpr int kPollsBeforeKill = 100;

bool isWholeRun(const capture::Scope& scope) { return !scope.frames && !scope.submits && !scope.label; }

void checkRequest(const Request& request) {
  const capture::Scope& scope = request.scope;
  if (request.program.empty() || request.program.front().empty())
    fail(ErrorCode::InvalidParams, "there is no program to capture; name it after --");
  if (scope.frames.has_value() + scope.submits.has_value() + scope.label.has_value() > 1)
    fail(ErrorCode::InvalidParams, "give only one of --frames, --submits and --label");
  if (scope.label && scope.label->empty()) fail(ErrorCode::InvalidParams, "--label needs the name of a queue label");
}

ExitStatus supervise(Process& program, const Request& request, const StatusPage& page, const SignalRelay& signals) {
  bool begun = false;
  int pollsSinceEnd = 0;
  int pollsSinceStop = 0;
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    signals.forwardTo(program);
    if (request.stopping() || pollsSinceStop > 0) {
      if (pollsSinceStop == 0) program.sendSignal(SIGTERM);
      if (++pollsSinceStop == kPollsBeforeKill) program.sendSignal(SIGKILL);
    }
    // Polled before the page is read, so that the last reading misses nothing.
    const std::optional<ExitStatus> exit = program.poll();
    const Progress progress = page.read();
    if (progress.capturesBegun > 0 && !begun) {
      begun = true;
      request.announce(text("Capturing {}", request.scope.describe()));
    }
    if (progress.capturesEnded > 0 && progress.error.empty() && !isWholeRun(request.scope)) {
      if (pollsSinceEnd == 0) request.announce("The capture has ended");
      if (pollsSinceEnd == kPollsBeforeHint && !exit)
        request.announce(text("Waiting for {} to exit. {} stops it and keeps the trace", request.program.front(),
                              request.howToStop));
      if (pollsSinceEnd <= kPollsBeforeHint) ++pollsSinceEnd;
    }
    if (exit) return *exit;
  }
}

}  // namespace

Result captureProgram(const Request& request) {
  checkRequest(request);
  // First, so that no signal can end us while the temporary folder exists.
  const SignalRelay signals;
  Destination destination(request.output, request.program);
  const StatusPage page(destination.statusPath());
  Process program(commandUnderLayer(request, destination.tracePath(), destination.statusPath()));

  Result result{.program = supervise(program, request, page, signals)};
  const Run run{request.program.front(), request.scope, result.program, page.read()};
  std::string damage;
  for (const std::string& trace : destination.staged()) {
    const Verdict verdict = judgeTrace(trace, run);
    if (!verdict.damage.empty()) damage = verdict.damage;
    if (!verdict.keep) continue;
    try {
      if (request.stacks) resolveStacks(trace);
    } catch (const std::exception& problem) {
      result.warnings.push_back(text("the call stacks could not be given names: {}", problem.what()));
    }
    result.traces.push_back(destination.publish(trace));
    for (const std::string& warning : verdict.warnings)
      result.warnings.push_back(result.traces.size() == 1 ? warning : text("{}: {}", result.traces.back(), warning));
  }
  if (result.traces.empty()) throw Error(ErrorCode::Io, explainFailure(run, damage));
  if (!damage.empty()) result.warnings.push_back("the trace of another process cannot be read: " + damage);
  return result;
}

}  // namespace vkscope::launch
