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

}  // namespace

void openAndReplay(Link& link, const std::string& trace, const std::optional<std::string>& device) {
  protocol::OpenedTrace opened;
  try {
    opened = link.open(trace);
  } catch (const Error& error) {
    throw Error(error.code(),
                advised(error, R"(Set "trace" to a file from `vkscope capture`, or give "program" to capture one.)"));
  }
  if (device) link.call<protocol::UseDevice>({.device = device});
  link.announce("vkscope/traceOpened", {{"trace", opened.trace}, {"path", trace}});
  try {
    const Link::Activity activity(link, "Replaying");
    report(link, link.call<protocol::VerifyReplay>({}));
  } catch (const Error& error) {
    if (link.ending() || (device && (error.code() == ErrorCode::InvalidParams || error.code() == ErrorCode::Device))) {
      // The views may share this trace.
      if (device) link.call<protocol::UseDevice>({.device = opened.device});
      link.close();
      if (link.ending()) fail(ErrorCode::Cancelled, "the launch was stopped");
      throw Error(error.code(), advised(error, kChangeDevice));
    }
    link.say(text("Could not replay: {}", error.what()));
    link.alert("Could not replay; the debug console says why. Stepping still works, since it needs no device.");
  }
}

Launched launchTrace(Link& link, const Json& attributes) {
  Launched launched{.stopOnEntry = flag(attributes, "stopOnEntry"),
                    .noDebug = flag(attributes, "noDebug"),
                    .device = word(attributes, "device")};
  if (flag(attributes, "profile"))
    fail(ErrorCode::Unsupported, R"(this build has no profiler; remove "profile" from the launch configuration)");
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

  if (trace) {
    openAndReplay(link, std::filesystem::absolute(*trace).lexically_normal(), launched.device);
    return launched;
  }
  if (launched.device) checkDeviceExists(link, *launched.device);
  launched.program = std::make_unique<Program>(link, attributes);
  if (!launched.program->waits()) openAndReplay(link, launched.program->awaitTrace(), launched.device);
  return launched;
}

}  // namespace vkscope::dap
