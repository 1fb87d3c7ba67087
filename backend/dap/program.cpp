#include "backend/dap/program.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "backend/dap/attributes.h"

namespace vkscope::dap {
namespace {

constexpr std::chrono::milliseconds kPollInterval{10};

std::string textOf(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

capture::Scope scopeOf(const Json& attributes) {
  capture::Scope scope{.label = word(attributes, "label"), .wait = flag(attributes, "wait")};
  if (const auto frames = word(attributes, "frames")) scope.frames = capture::parseSpan(*frames, "\"frames\"");
  if (const auto submits = word(attributes, "submits")) scope.submits = capture::parseSpan(*submits, "\"submits\"");
  if (scope.frames.has_value() + scope.submits.has_value() + scope.label.has_value() + scope.wait > 1)
    fail(ErrorCode::InvalidParams,
         R"(give the launch configuration only one of "frames", "submits", "label" and "wait")");
  return scope;
}

launch::Request requestFor(const Json& attributes) {
  const std::string program = path(attributes, "program").value_or("");
  launch::Request request{
      .program = {program},
      .output = path(attributes, "output").value_or(std::filesystem::path(program).filename().native() + ".vkscope"),
      .stacks = true};
  constexpr const char* kList = R"(a list of strings, as in ["--size", "3"])";
  for (const Json& each : attribute<std::vector<Json>>(attributes, "args", kList).value_or(std::vector<Json>())) {
    if (!each.is_string() && !each.is_number())
      fail(ErrorCode::InvalidParams, R"("args" in the launch configuration must be {})", kList);
    request.program.push_back(textOf(each));
  }
  const auto variables =
      attribute<std::map<std::string, Json>>(attributes, "env", R"(an object, as in {"LEVEL": "2"})");
  for (const auto& [name, value] : variables.value_or(std::map<std::string, Json>()))
    request.environment[name] = value.is_null() ? std::nullopt : std::optional(textOf(value));
  request.howToStop = "stopping the session";
  request.howToTrigger = "Choose Capture Now, or run `vkscope trigger`,";
  return request;
}

[[noreturn]] void failWithAdvice(const Error& error) {
  throw Error(error.code(),
              advised(error, std::string_view(error.what()).starts_with("cannot write")
                                 ? R"(Check "output" in the launch configuration.)"
                                 : R"(Check "program", "args" and the scope in the launch configuration.)"));
}

}  // namespace

Program::Program(Link& link, const Json& attributes)
    : link_(link), scope_(scopeOf(attributes)), output_(memfd_create("output", MFD_CLOEXEC), "the program's output") {
  if (!output_.isOpen()) fail(ErrorCode::Io, "cannot collect the program's output: {}", systemReason());
  launch::Request request = requestFor(attributes);
  request.scope = scope_;
  request.descriptors = {{STDOUT_FILENO, output_.descriptor()}, {STDERR_FILENO, output_.descriptor()}};
  request.announce = [this](const std::string& message) { link_.say("vkscope: " + message); };
  request.stopping = [this] { return stopping_; };
  request.published = [this](const std::string& trace, const std::vector<std::string>& warnings) {
    traces_.push_back(std::filesystem::absolute(trace).lexically_normal());
    for (const std::string& warning : warnings) link_.say("Warning: " + warning);
    warned_ += warnings.size();
    link_.say(text("Captured {}to {}", waits() ? "" : scope_.describe() + " ", traces_.back()));
  };
  descendants_.emplace(request);
  try {
    supervisor_.emplace(std::move(request));
  } catch (const Error& error) {
    failWithAdvice(error);
  }
}

Program::~Program() {
  stopping_ = true;
  try {
    for (step(); supervisor_; step()) std::this_thread::sleep_for(kPollInterval);
  } catch (const std::exception&) {
    // The user has given up on this run, so ignore that it left no trace.
  }
}

void Program::trigger(capture::Trigger trigger) const {
  if (supervisor_) supervisor_->trigger(trigger);
}

void Program::step() {
  if (!supervisor_) return;
  try {
    const bool running = supervisor_->step();
    showOutput(!running);
    if (running) return;
    // What a program leaves behind when it ends by itself, such as a compiler's server, is its own affair.
    if (descendants_ && !stopping_) descendants_->spare();
    const launch::Result result = supervisor_->finish();
    supervisor_.reset();
    for (size_t index = warned_; index < result.warnings.size(); ++index)
      link_.say("Warning: " + result.warnings[index]);
    link_.say(text("The program {}.", result.program.describe()));
  } catch (const Error& error) {
    supervisor_.reset();
    failWithAdvice(error);
  }
}

std::optional<std::string> Program::poll() {
  step();
  if (traces_.empty()) return std::nullopt;
  std::string trace = std::move(traces_.front());
  traces_.pop_front();
  return trace;
}

std::string Program::awaitTrace() {
  const Link::Activity activity(link_, "Capturing " + scope_.describe());
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    if (link_.abandoned()) fail(ErrorCode::Cancelled, "the launch was stopped");
    stopping_ |= activity.cancelled();
    if (const std::optional<std::string> trace = poll()) return *trace;
  }
}

// Whole lines only, until the end, so that no character is cut in two.
void Program::showOutput(bool ended) {
  std::string fresh(output_.size() - shown_, '\0');
  output_.readAt(shown_, fresh.data(), fresh.size());
  if (!ended) fresh.resize(fresh.rfind('\n') + 1);
  shown_ += fresh.size();
  if (!fresh.empty()) link_.announce("output", {{"category", "stdout"}, {"output", fresh}});
}

}  // namespace vkscope::dap
