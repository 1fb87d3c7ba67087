#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "backend/cli/command_list.h"
#include "backend/cli/interrupt.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/base/process.h"
#include "replay/base/scratch_folder.h"
#include "replay/launch/executable.h"

namespace vkscope::cli {
namespace {

using launch::Finding;
using State = Finding::State;

template <class Examine>
Finding attempt(const char* topic, Examine examine) {
  try {
    Finding finding = examine();
    finding.topic = topic;
    return finding;
  } catch (const std::exception& error) {
    if (interrupted()) throw;
    return {topic, State::Problem, error.what()};
  }
}

Finding examineReplay(const std::string& trace, bool validate) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>({.path = trace});
  const protocol::Verification found = backend.call<protocol::VerifyReplay>({.validate = validate});
  if (found.verdict != protocol::Verdict::Identical)
    return {"", State::Problem, text("the test trace's verdict on {} is {}", found.device.name, nameOf(found.verdict))};
  return {"", State::Fine, validate ? "`replay --validate` works" : "it replayed identically on " + found.device.name};
}

// For when there is no test trace. Replay may have a device that programs do not: the embedded one.
Finding examineReplayDevices() {
  const std::vector<protocol::Device> devices = LocalBackend().call<protocol::ListDevices>({}).devices;
  if (devices.empty()) return {"", State::Problem, "there is no device to replay on"};
  return {"", State::Note, text("not tried, for want of a test trace; it would use {}", devices.front().name)};
}

Finding examineTrace(const std::string& path) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>({.path = path});
  const protocol::Summary summary = backend.call<protocol::GetSummary>({.insights = false});
  const std::vector<protocol::Device> devices = backend.call<protocol::ListDevices>({}).devices;
  if (devices.empty() || devices.front().fit == protocol::Fit::Incompatible) {
    Finding finding{"", State::Problem, text("{} opens, but no device here can replay it", path)};
    for (const protocol::Device& device : devices)
      for (const std::string& reason : device.reasons) finding.details.push_back(text("{} {}", device.name, reason));
    return finding;
  }
  std::vector<std::string> lacks = summary.notes;
  if (summary.cutShort) lacks.emplace_back("It is cut short.");
  return {"", lacks.empty() ? State::Fine : State::Note,
          text("{} opens, and fits {}; `vkscope replay` compares it", path, devices.front().name), lacks};
}

bool isTrace(const std::string& subject) {
  std::array<char, 8> magic{};
  if (std::error_code absent; std::filesystem::is_regular_file(subject, absent))
    std::ifstream(subject).read(magic.data(), magic.size());
  return subject.ends_with(".vkscope") || std::string_view(magic.data(), magic.size()).ends_with("VKSCOPE");
}

std::vector<Finding> examine(const std::optional<std::string>& subject) {
  const ScratchFolder scratch("a test trace");
  const std::string trace = scratch.path() + "/test.vkscope";
  std::vector<Finding> findings = launch::examineSetUp(trace);
  const bool captured = std::filesystem::exists(trace);
  findings.push_back(
      attempt("Replay", [&] { return captured ? examineReplay(trace, false) : examineReplayDevices(); }));
  if (findings.back().state == State::Fine)
    findings.push_back(attempt("Validation", [&] { return examineReplay(trace, true); }));
  if (subject && isTrace(*subject)) {
    findings.push_back(attempt("Trace", [&] { return examineTrace(*subject); }));
    return findings;
  }
  findings.push_back(launch::examineFolder());
  if (subject) findings.push_back(launch::examineProgram(*subject));
  return findings;
}

Piece wordFor(State state) {
  if (state == State::Fine) return {"ok", Style::Good};
  return state == State::Note ? Piece("note", Style::Warning) : Piece("problem", Style::Bad);
}

protocol::Json encode(const std::vector<Finding>& findings, size_t problems) {
  std::string checks;
  for (const Finding& finding : findings) {
    std::string details;
    for (const std::string& detail : finding.details)
      details += (details.empty() ? "" : ", ") + protocol::quote(detail).text;
    checks += text(R"({}{{"topic": "{}", "state": "{}", "message": {}, "details": [{}]}})", checks.empty() ? "" : ", ",
                   finding.topic, wordFor(finding.state).text, protocol::quote(finding.message).text, details);
  }
  return {text(R"({{"problems": {}, "checks": [{}]}})", problems, checks)};
}

void print(const Terminal& out, const std::vector<Finding>& findings, size_t problems) {
  std::vector<Row> rows;
  for (const Finding& finding : findings) {
    rows.push_back({wordFor(finding.state), {finding.topic, Style::Strong}, finding.message});
    for (const std::string& detail : finding.details) rows.push_back({"", "", "  " + detail});
  }
  out.line({problems ? Piece(text("Found {}.", counted(problems, "problem")), Style::Bad)
                     : Piece("Capture and replay work here.", Style::Good)});
  out.table("lll", rows);
}

int doctor(const Options& options, const std::optional<std::string>& subject) {
  if (subject && subject->empty()) fail(ErrorCode::InvalidParams, "the name of the program or trace is empty");
  const std::vector<Finding> findings = examine(subject);
  const size_t problems = std::ranges::count(findings, State::Problem, &Finding::state);
  if (options.json)
    Terminal(stdout).json(encode(findings, problems));
  else
    print(Terminal(stdout), findings, problems);
  return problems ? kFoundSomething : kFine;
}

}  // namespace

Syntax doctorCommand() {
  Syntax command("doctor [SUBJECT] [OPTIONS]", "Explain why a capture or a device does not work",
                 R"(It captures and replays a tiny program of its own, in your environment. It does not run
yours. Exit status: 0 fine, 1 it found a problem.

Examples:
  vkscope doctor
  vkscope doctor ./game
  vkscope doctor game.vkscope)");
  auto& subject = command.keep<std::optional<std::string>>();
  command.positional("SUBJECT", subject, "A program to check for capture, or a trace to check for replay")
      .takes(Value::Program);
  command.addJson();
  command.run = [&options = command.options(), &subject] { return doctor(options, subject); };
  return command;
}

}  // namespace vkscope::cli
