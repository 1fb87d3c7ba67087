#include "backend/dap/launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "replay/launch/launch.h"

namespace vkscope::dap {
namespace {

// Editors add attributes of their own, so an unknown one is no error.
template <class T>
std::optional<T> attribute(const Json& attributes, const char* name, const char* expected) {
  if (!attributes.contains(name) || attributes[name].is_null()) return std::nullopt;
  try {
    return attributes[name].get<T>();
  } catch (const Json::type_error&) {
    fail(ErrorCode::InvalidParams, "\"{}\" in the launch configuration must be {}", name, expected);
  }
}

// `"frames": 3` means the same as `"frames": "3"`, and an empty string the same as none.
std::optional<std::string> word(const Json& attributes, const char* name) {
  if (attributes.contains(name) && attributes[name].is_number()) return attributes[name].dump();
  std::optional<std::string> value = attribute<std::string>(attributes, name, "a string");
  return value == "" ? std::nullopt : value;
}

// Editors hide an adapter's standard error. This collects what is written there, and then shows it in the console.
class ProgramOutput {
 public:
  explicit ProgramOutput(Link& link)
      : link_(link),
        collected_(memfd_create("output", MFD_CLOEXEC), "the program's output"),
        saved_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "standard error") {
    if (dup2(collected_.descriptor(), STDERR_FILENO) < 0)
      fail(ErrorCode::Io, "cannot collect the program's output: {}", systemReason());
  }
  ProgramOutput(const ProgramOutput&) = delete;
  ProgramOutput& operator=(const ProgramOutput&) = delete;
  ~ProgramOutput() { dup2(saved_.descriptor(), STDERR_FILENO); }

  void show() {
    std::ifstream lines(text("/proc/self/fd/{}", collected_.descriptor()));
    for (std::string line; std::getline(lines, line);) link_.say(line, "stdout");
  }

 private:
  Link& link_;
  File collected_;
  File saved_;
};

std::string captureFirst(Link& link, const Json& attributes, const std::string& program) {
  launch::Request request;
  request.program =
      attribute<std::vector<std::string>>(attributes, "args", R"(a list of strings, as in ["--size", "3"])")
          .value_or(std::vector<std::string>());
  request.program.insert(request.program.begin(), program);
  request.output = word(attributes, "output").value_or(std::filesystem::path(program).filename().native() + ".vkscope");
  if (const auto frames = word(attributes, "frames")) request.scope.frames = capture::parseSpan(*frames, "\"frames\"");
  if (const auto submits = word(attributes, "submits"))
    request.scope.submits = capture::parseSpan(*submits, "\"submits\"");
  request.scope.label = word(attributes, "label");
  if (request.scope.frames.has_value() + request.scope.submits.has_value() + request.scope.label.has_value() > 1)
    fail(ErrorCode::InvalidParams, R"(give the launch configuration only one of "frames", "submits" and "label")");
  const auto variables =
      attribute<std::map<std::string, Json>>(attributes, "env", R"(an object, as in {"LEVEL": "2"})");
  for (const auto& [name, value] : variables.value_or(std::map<std::string, Json>()))
    if (value.is_null())
      request.environment[name] = std::nullopt;
    else
      request.environment[name] = value.is_string() ? value.get<std::string>() : value.dump();
  request.stacks = true;
  request.divertOutput = true;
  request.announce = [&](const std::string& message) { link.say("vkscope: " + message); };

  ProgramOutput output(link);
  launch::Result result;
  try {
    result = launch::captureProgram(request);
  } catch (const Error& error) {
    output.show();
    fail(error.code(), R"({}. Check "program", "args" and the scope in the launch configuration.)", error.what());
  }
  output.show();
  for (const std::string& warning : result.warnings) link.say("Warning: " + warning);
  link.say(text("Captured {} to {}; the program {}.", request.scope.describe(),
                std::filesystem::absolute(result.traces.front()).native(), result.program.describe()));
  return result.traces.front();
}

void report(Link& link, const protocol::Verification& found) {
  link.say(text("Replayed on {}: {}. Verified {} of {}.", found.device.name, nameOf(found.verdict),
                found.resourcesVerified, counted(found.resourcesWritten, "written resource")));
  for (const protocol::Difference& each : found.mismatches)
    link.say(text("Mismatch in {}: {}", each.resource, each.detail));
  for (const protocol::Difference& each : found.unstable)
    link.say(text("Unstable between replays, {}: {}", each.resource, each.detail));
  for (const std::string& warning : found.warnings) link.say("Warning: " + warning);
}

}  // namespace

Launched launchTrace(Link& link, const Json& attributes) {
  const Launched launched{.stopOnEntry = attribute<bool>(attributes, "stopOnEntry", "true or false").value_or(false),
                          .noDebug = attribute<bool>(attributes, "noDebug", "true or false").value_or(false)};
  const std::optional<std::string> trace = word(attributes, "trace");
  const std::optional<std::string> program = word(attributes, "program");
  const std::optional<std::string> device = word(attributes, "device");
  if (trace.has_value() == program.has_value())
    fail(ErrorCode::InvalidParams,
         R"(give the launch configuration either "trace", a .vkscope file to open, or "program", to capture first{})",
         trace ? R"(, not both; "output" says where a capture goes)" : "");
  for (const char* name : {"args", "env", "frames", "submits", "label", "output"})
    if (trace && attributes.contains(name))
      fail(ErrorCode::InvalidParams, R"("{}" is for capturing; remove it, or give "program" in place of "trace")",
           name);
  // A launch that failed may have left us in its own folder.
  static const std::filesystem::path kFirstFolder = std::filesystem::current_path();
  std::filesystem::current_path(kFirstFolder);
  if (const auto folder = word(attributes, "cwd"); folder && chdir(folder->c_str()) != 0)
    fail(ErrorCode::InvalidParams, R"(cannot enter {}: {}; correct "cwd" in the launch configuration)", *folder,
         systemReason());

  const std::string path = trace ? *trace : captureFirst(link, attributes, *program);
  try {
    link.call<protocol::OpenTrace>({.path = path, .device = device});
  } catch (const Error& error) {
    fail(error.code(), R"({}. Set "trace" to a file from `vkscope capture`, or give "program" to capture one.)",
         error.what());
  }
  try {
    report(link, link.call<protocol::VerifyReplay>({}));
  } catch (const Error& error) {
    if (device) {
      link.call<protocol::CloseTrace>({});
      fail(error.code(), R"({}. Change "device" in the launch configuration, or remove it.)", error.what());
    }
    link.say(text("Could not replay: {}. Stepping still works, since it needs no device.", error.what()), "important");
  }
  return launched;
}

}  // namespace vkscope::dap
