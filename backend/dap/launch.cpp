#include "backend/dap/launch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "replay/base/file.h"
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

// Passes what the program writes on to the editor's console. A file, unlike a pipe, never makes the program wait.
class ProgramOutput {
 public:
  explicit ProgramOutput(Link& link) : link_(link), file_(memfd_create("output", MFD_CLOEXEC), "the program's output") {
    if (!file_.isOpen()) fail(ErrorCode::Io, "cannot collect the program's output: {}", systemReason());
  }

  int descriptor() const { return file_.descriptor(); }

  // Whole lines only, until the end, so that no character is cut in two.
  void show(bool ended) {
    std::string fresh(file_.size() - shown_, '\0');
    file_.readAt(shown_, fresh.data(), fresh.size());
    if (!ended) fresh.resize(fresh.rfind('\n') + 1);
    shown_ += fresh.size();
    if (!fresh.empty()) link_.announce("output", {{"category", "stdout"}, {"output", fresh}});
  }

 private:
  Link& link_;
  File file_;
  uint64_t shown_ = 0;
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
  request.announce = [&](const std::string& message) { link.say("vkscope: " + message); };
  request.howToStop = "Cancelling the capture";

  ProgramOutput output(link);
  const Link::Activity activity(link, "Capturing " + request.scope.describe());
  request.descriptors = {{STDOUT_FILENO, output.descriptor()}, {STDERR_FILENO, output.descriptor()}};
  request.stopping = [&] {
    output.show(false);
    return activity.cancelled();
  };
  launch::Result result;
  try {
    result = launch::captureProgram(request);
  } catch (const Error& error) {
    output.show(true);
    if (link.ending()) fail(ErrorCode::Cancelled, "the launch was stopped");
    fail(error.code(), R"({}. Check "program", "args" and the scope in the launch configuration.)", error.what());
  }
  output.show(true);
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
  const bool profile = attribute<bool>(attributes, "profile", "true or false").value_or(false);
  if (profile)
    fail(ErrorCode::Unsupported, R"(this build has no profiler; remove "profile" from the launch configuration)");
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

  const std::string path =
      std::filesystem::absolute(trace ? *trace : captureFirst(link, attributes, *program)).lexically_normal();
  if (link.ending()) fail(ErrorCode::Cancelled, "the launch was stopped");
  try {
    link.announce("vkscope/traceOpened", {{"trace", link.open(path, device)}, {"path", path}});
  } catch (const Error& error) {
    fail(error.code(), R"({}. Set "trace" to a file from `vkscope capture`, or give "program" to capture one.)",
         error.what());
  }
  try {
    const Link::Activity activity(link, "Replaying");
    report(link, link.call<protocol::VerifyReplay>({}));
  } catch (const Error& error) {
    if (link.ending()) {
      link.close();
      fail(ErrorCode::Cancelled, "the launch was stopped");
    }
    if (device && error.code() != ErrorCode::Cancelled) {
      link.call<protocol::UseDevice>({});
      link.close();
      fail(error.code(), R"({}. Change "device" in the launch configuration, or remove it.)", error.what());
    }
    link.say(text("Could not replay: {}. Stepping still works, since it needs no device.", error.what()), "important");
  }
  return launched;
}

}  // namespace vkscope::dap
