#include <unistd.h>

#include <filesystem>

#include "backend/cli/commands.h"
#include "backend/cli/keyboard.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "replay/launch/launch.h"

namespace vkscope::cli {
namespace {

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

}  // namespace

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

}  // namespace vkscope::cli
