#include "backend/dap/launch.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "backend/dap/attributes.h"

namespace vkscope::dap {
namespace {

constexpr const char* kChangeDevice = R"(Change "device" in the launch configuration, or remove it.)";

std::string lowered(std::string words) {
  std::ranges::transform(words, words.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return words;
}

// So that a mistyped name does not cost a whole capture. The replay has the last word.
void checkDeviceExists(Link& link, const std::string& wanted) {
  // With several traces open, the method must be given one, though any will do here.
  const std::vector<protocol::OpenedTrace> open = link.call<protocol::ListTraces>({}).traces;
  const auto trace = open.empty() ? std::nullopt : std::optional(open.front().trace);
  std::string list;
  for (const protocol::Device& device : link.call<protocol::ListDevices>({.trace = trace}).devices) {
    if (device.id == wanted || lowered(device.name + " " + device.driver).find(lowered(wanted)) != std::string::npos)
      return;
    list += text("{}{} ({})", list.empty() ? "; the devices are " : ", ", device.id, device.name);
  }
  fail(ErrorCode::InvalidParams, "there is no device \"{}\"{}. {}", wanted, list, kChangeDevice);
}

void report(Link& link, const protocol::Verification& found) {
  const bool close = found.verdict == protocol::Verdict::WithinTolerance;
  link.say(text("Replayed on {}: {}. Verified {} of {}.", found.device.name,
                close ? "within tolerance" : nameOf(found.verdict), found.resourcesVerified,
                counted(found.resourcesWritten, "written resource")));
  for (const protocol::Difference& each : found.mismatches)
    link.say(text("Mismatch in {}: {}", each.resource, each.detail));
  for (const protocol::Difference& each : found.unstable)
    link.say(text("Unstable between replays, {}: {}", each.resource, each.detail));
  for (const protocol::Difference& each : found.tolerated)
    link.say(text("Within tolerance, {}: {}", each.resource, each.detail));
  if (!found.inconclusive.empty())
    link.say(text("Inconclusive, since only hashes are stored: {}", counted(found.inconclusive.size(), "resource")));
  if (close) link.say("Tolerance: " + found.tolerance.value());
  for (const std::string& warning : found.warnings) link.say("Warning: " + warning);
}

// True once there is something to say: the passes are measured, or never will be.
bool report(Link& link, const protocol::ProfileStatus& status) {
  if (const std::optional<protocol::ProfileInfo>& info = status.profile) {
    const std::string time =
        info->gpuTimeNs ? text("{:.3f} ms", static_cast<double>(*info->gpuTimeNs) / 1e6) : "no times";
    link.say(text("Profiled on {}: {} in {}. `vkscope profile` says where it goes.", info->device, time,
                  counted(info->passes, "pass", "passes")));
    for (const std::string& missing : info->missing) link.say(missing);
    return true;
  }
  if (status.state == protocol::ProfileState::Running) return false;
  link.say("Could not profile: " + status.message.value_or("it was cancelled"));
  return true;
}

// A session with no debugging is about to end, so it waits. Any other can step meanwhile.
void profile(Link& link, bool wait) {
  if (!wait) {
    link.say("Profiling in the background.");
    link.onProfile = [&link](const protocol::ProfileStatus& status) { return report(link, status); };
    link.call<protocol::StartProfile>({});
    return;
  }
  try {
    const Link::Activity activity(link, "Profiling");
    report(link, protocol::ProfileStatus{.profile = link.call<protocol::ListPassTimes>({.limit = 0}).profile});
  } catch (const Error& error) {
    report(link, protocol::ProfileStatus{.state = protocol::ProfileState::Failed, .message = error.what()});
  }
}

}  // namespace

void openAndReplay(Link& link, const std::string& trace, const Launched& launched) {
  const std::optional<std::string>& device = launched.device;
  protocol::OpenedTrace opened;
  try {
    opened = link.open(trace);
  } catch (const Error& error) {
    throw Error(error.code(),
                advised(error, R"(Set "trace" to a file from `vkscope capture`, or give "program" to capture one.)"));
  }
  try {
    // A backend that was running already may be older than the method.
    if (launched.budgets.checkpoints || launched.budgets.thumbnails)
      link.call<protocol::SetCacheBudgets>(launched.budgets);
  } catch (const Error& error) {
    link.close();
    throw Error(error.code(), advised(error, R"(Correct "checkpointBudget" or "thumbnailBudget".)"));
  }
  if (device) link.call<protocol::UseDevice>({.device = device});
  link.announce("vkscope/traceOpened", {{"trace", opened.trace}, {"path", trace}});
  try {
    const Link::Activity activity(link, "Replaying");
    report(link, link.call<protocol::VerifyReplay>({}));
  } catch (const Error& error) {
    if (link.abandoned() ||
        (device && (error.code() == ErrorCode::InvalidParams || error.code() == ErrorCode::Device))) {
      // The views may share this trace.
      if (device) link.call<protocol::UseDevice>({.device = opened.device});
      link.close();
      if (link.abandoned()) fail(ErrorCode::Cancelled, "the launch was stopped");
      throw Error(error.code(), advised(error, kChangeDevice));
    }
    link.say(text("Could not replay: {}", error.what()));
    link.alert("Could not replay; the debug console says why. Stepping still works, since it needs no device.");
    return;
  }
  if (launched.profile) profile(link, launched.noDebug);
}

Launched launchTrace(Link& link, const Json& attributes) {
  Launched launched{.stopOnEntry = flag(attributes, "stopOnEntry"),
                    .noDebug = flag(attributes, "noDebug"),
                    .profile = flag(attributes, "profile"),
                    .device = word(attributes, "device"),
                    .budgets = {.checkpoints = word(attributes, "checkpointBudget"),
                                .thumbnails = word(attributes, "thumbnailBudget")}};
  const std::optional<std::string> trace = path(attributes, "trace");
  const std::optional<std::string> program = word(attributes, "program");
  if (trace.has_value() == program.has_value())
    fail(ErrorCode::InvalidParams,
         R"(give the launch configuration either "trace", a .vkscope file to open, or "program", to capture first{})",
         trace ? R"(, not both; "output" says where a capture goes)" : "");
  for (const char* name : {"args", "env", "frames", "submits", "label", "wait", "output"})
    if (trace && attributes.contains(name))
      fail(ErrorCode::InvalidParams, R"("{}" is for capturing; remove it, or give "program" in place of "trace")",
           name);
  // A launch that failed may have left us in its own folder.
  static const std::filesystem::path kFirstFolder = std::filesystem::current_path();
  std::filesystem::current_path(kFirstFolder);
  if (const auto folder = path(attributes, "cwd"); folder && chdir(folder->c_str()) != 0)
    fail(ErrorCode::InvalidParams, R"(cannot enter {}: {}; correct "cwd" in the launch configuration)", *folder,
         systemReason());

  link.followPlugins();
  if (trace) {
    openAndReplay(link, std::filesystem::absolute(*trace).lexically_normal(), launched);
    return launched;
  }
  if (launched.device) checkDeviceExists(link, *launched.device);
  launched.program = std::make_unique<Program>(link, attributes);
  if (!launched.program->waits()) openAndReplay(link, launched.program->awaitTrace(), launched);
  return launched;
}

}  // namespace vkscope::dap
