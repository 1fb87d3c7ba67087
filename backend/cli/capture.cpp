#include <unistd.h>

#include <filesystem>

#include "backend/cli/commands.h"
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
                          .scope = {.label = wanted.label},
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
  return {.file = file, .bytes = std::filesystem::file_size(file), .summary = backend.call<protocol::GetSummary>({})};
}

std::string describeWork(const protocol::Overview& overview) {
  std::string words = overview.frames ? counted(overview.frames, "frame") + ", " : "";
  words += counted(overview.submits, "submit");
  if (overview.draws) words += ", " + counted(overview.draws, "draw");
  if (overview.dispatches) words += ", " + counted(overview.dispatches, "dispatch", "dispatches");
  if (overview.transfers) words += ", " + counted(overview.transfers, "transfer");
  return words;
}

void print(const Terminal& out, const protocol::CaptureReport& report) {
  for (const protocol::CapturedTrace& trace : report.traces) {
    out.line({{"Captured ", Style::Good}, trace.summary.scope + " to ", {trace.file, Style::Strong}});
    out.line({text("  {}; {}", describeWork(trace.summary.overview), humanBytes(trace.bytes))});
  }
  const std::string file = shellPath(report.traces.front().file);
  out.line();
  out.line({{"Next", Style::Strong}});
  out.table("ll", {{{"vkscope summary " + file, Style::Command}, {"# what it holds", Style::Faint}},
                   {{"vkscope replay " + file, Style::Command}, {"# replay it and compare", Style::Faint}}});
}

}  // namespace

int capture(const Options& options, const CaptureOptions& wanted) {
  const launch::Result result = launch::captureProgram(requestFor(options, wanted));
  protocol::CaptureReport report{.programStatus = static_cast<uint32_t>(result.program.code),
                                 .warnings = result.warnings};
  for (const std::string& file : result.traces) report.traces.push_back(describeTrace(file));

  warn(report.warnings);
  if (options.json)
    Terminal(stdout).json(protocol::encode(report));
  else
    print(Terminal(stdout), report);
  return result.program.code;
}

}  // namespace vkscope::cli
