#include <unistd.h>

#include <filesystem>

#include "backend/cli/command_list.h"
#include "backend/cli/keyboard.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "replay/launch/launch.h"

namespace vkscope::cli {
namespace {

struct CaptureOptions {
  std::vector<std::string> program;
  std::optional<std::string> bareProgram;  // One that was named without --.
  std::optional<std::string> output;
  std::optional<std::string> frames;
  std::optional<std::string> submits;
  std::optional<std::string> label;
  bool wait = false;
  bool stacks = false;
  bool noHide = false;
};

launch::Request requestFor(const Options& options, const CaptureOptions& wanted) {
  const std::string program = std::filesystem::path(wanted.program.front()).filename();
  launch::Request request{.program = wanted.program,
                          .output = wanted.output.value_or(program + ".vkscope"),
                          .scope = {.label = wanted.label, .wait = wanted.wait},
                          .stacks = wanted.stacks,
                          .noHide = wanted.noHide};
  if (options.json) request.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  if (wanted.frames) request.scope.frames = capture::parseSpan(*wanted.frames, "--frames");
  if (wanted.submits) request.scope.submits = capture::parseSpan(*wanted.submits, "--submits");
  request.announce = [](const std::string& message) { Terminal(stderr).line({{"vkscope: " + message, Style::Faint}}); };
  return request;
}

protocol::CapturedTrace describeTrace(const std::string& file) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>({.path = file});
  return {.file = file,
          .bytes = std::filesystem::file_size(file),
          .summary = backend.call<protocol::GetSummary>({.insights = false})};
}

std::string describeWork(const protocol::Overview& overview) {
  std::string words = overview.frames ? counted(overview.frames, "frame") + ", " : "";
  words += counted(overview.submits, "submit");
  if (overview.draws) words += ", " + counted(overview.draws, "draw");
  if (overview.dispatches) words += ", " + counted(overview.dispatches, "dispatch", "dispatches");
  if (overview.transfers) words += ", " + counted(overview.transfers, "transfer");
  return words;
}

void printTrace(const Terminal& out, const protocol::CapturedTrace& trace, bool isFirst) {
  out.line({{"Captured ", Style::Good}, trace.summary.scope + " to ", {trace.file, Style::Strong}});
  out.line({text("  {}; {}", describeWork(trace.summary.overview), humanBytes(trace.bytes))});
  if (const std::vector<std::string>& hidden = trace.summary.hidden; isFirst && !hidden.empty())
    out.line(
        {{text("  Hidden from the program: {}{} (--no-hide shows {})", hidden.front(),
               hidden.size() > 1 ? text(" and {} more", hidden.size() - 1) : "", hidden.size() > 1 ? "them" : "it"),
          Style::Faint}});
  std::fflush(stdout);
}

void printNextSteps(const Terminal& out, const std::string& trace) {
  const std::string file = shellPath(trace);
  out.line();
  out.line({{"Next", Style::Strong}});
  out.table("ll", {{{"vkscope summary " + file, Style::Command}, {"# what it holds", Style::Faint}},
                   {{"vkscope replay " + file, Style::Command}, {"# replay it and compare", Style::Faint}}});
}

int capture(const Options& options, const CaptureOptions& wanted) {
  launch::Request request = requestFor(options, wanted);
  std::optional<Keyboard> keyboard;
  if (wanted.wait && isatty(STDIN_FILENO)) {
    request.descriptors[STDIN_FILENO] = keyboard.emplace().programInput();
    request.triggered = [&] { return keyboard->enterPressed(); };
    request.howToTrigger = "Press Enter, or run `vkscope trigger`,";
  }
  protocol::CaptureReport report;
  size_t warned = 0;
  // Described at once, since the user may move a trace while the program runs on.
  request.published = [&](const std::string& file, const std::vector<std::string>& warnings) {
    report.traces.push_back(describeTrace(file));
    if (!wanted.wait) return;
    warn(warnings);
    warned += warnings.size();
    printTrace(Terminal(options.json ? stderr : stdout), report.traces.back(), report.traces.size() == 1);
  };
  const launch::Result result = launch::captureProgram(request);
  report.programStatus = static_cast<uint32_t>(result.program.code);
  report.warnings = result.warnings;

  warn({report.warnings.begin() + warned, report.warnings.end()});
  const Terminal out(stdout);
  if (options.json) {
    out.json(protocol::encode(report));
  } else {
    if (!wanted.wait)
      for (const protocol::CapturedTrace& trace : report.traces) printTrace(out, trace, &trace == report.traces.data());
    printNextSteps(out, report.traces.front().file);
  }
  return result.program.code;
}

CaptureOptions withProgram(CaptureOptions wanted) {
  if (wanted.bareProgram && !wanted.program.empty())
    fail(ErrorCode::InvalidParams, "\"{}\" stands before --, where only options go; see `vkscope capture --help`",
         *wanted.bareProgram);
  if (wanted.bareProgram) wanted.program = {*wanted.bareProgram};
  if (wanted.program.empty())
    fail(ErrorCode::InvalidParams, "name the program to run: vkscope capture [OPTIONS] -- PROGRAM [ARGUMENTS]");
  return wanted;
}

}  // namespace

Syntax captureCommand() {
  Syntax command("capture [OPTIONS] -- PROGRAM [ARGUMENTS]", "Run a program and capture its Vulkan work",
                 R"(With no scope the whole run is captured. Frames and submits count from 1. The program
runs on to its end, and its failure status is passed on.

Examples:
  vkscope capture --frames 20-22 -- vkcube --c 30
  vkscope capture --wait -- ./game
  vkscope capture -o solver.vkscope -- python solve.py --steps 10
  vkscope capture --label "bake lighting" -- ./editor)");
  auto& wanted = command.keep<CaptureOptions>();
  command.positional("PROGRAM", wanted.bareProgram, "The program; put -- before it to give it arguments")
      .takes(Value::Program);
  command.option("-o,--output", "FILE", wanted.output, "The trace (default: PROGRAM.vkscope)").takes(Value::File);
  command.option("--frames", "A[-B]", wanted.frames, "Capture these frames");
  command.option("--submits", "A[-B]", wanted.submits, "Capture these queue submissions");
  command.option("--label", "NAME", wanted.label, "Capture the first stretch inside this queue label");
  command.flag("--wait", wanted.wait, "Capture at each Enter, `vkscope trigger` or request of the program");
  command.flag("--stacks", wanted.stacks, "Record where the program made each call");
  command.flag("--no-hide", wanted.noHide, "Show the program even what vkscope cannot replay");
  command.addJson();
  command.program = &wanted.program;
  command.startsBackend = false;  // Its report has no insights, so plugins have no part in it.
  command.run = [&options = command.options(), &wanted] { return capture(options, withProgram(wanted)); };
  return command;
}

}  // namespace vkscope::cli
