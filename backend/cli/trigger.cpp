#include <cerrno>
#include <charconv>
#include <csignal>

#include "backend/cli/command_list.h"
#include "backend/cli/terminal.h"
#include "replay/base/error.h"
#include "replay/launch/processes.h"

namespace vkscope::cli {
namespace {

struct TriggerOptions {
  std::optional<std::string> process;
  std::optional<std::string> frames;
  std::optional<std::string> submits;
};

using Unit = capture::Trigger::Unit;

int positiveNumber(std::string value, const char* mustBe) {
  value.erase(0, value.find_first_not_of(' '));
  value.erase(value.find_last_not_of(' ') + 1);
  int number = 0;
  const auto [end, problem] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (problem != std::errc() || end != value.data() + value.size() || number < 1)
    fail(ErrorCode::InvalidParams, "{}, not \"{}\"", mustBe, value);
  return number;
}

capture::Trigger triggerFor(const TriggerOptions& wanted) {
  if (wanted.frames) return {Unit::Frames, uint32_t(positiveNumber(*wanted.frames, "--frames takes a count from 1"))};
  if (wanted.submits)
    return {Unit::Submits, uint32_t(positiveNumber(*wanted.submits, "--submits takes a count from 1"))};
  return {};
}

std::string describe(capture::Trigger trigger) {
  if (trigger.unit == Unit::Either) return "frame (or submit, if it has no frames)";
  const char* noun = trigger.unit == Unit::Frames ? "frame" : "submit";
  return trigger.count == 1 ? noun : counted(trigger.count, noun);
}

std::vector<launch::WaitingProgram> theOnlyProgram() {
  std::vector<launch::WaitingProgram> programs = launch::waitingPrograms(std::nullopt);
  if (programs.empty())
    fail(ErrorCode::InvalidParams,
         "no program of yours has started Vulkan and waits for a trigger; start one with "
         "`vkscope capture --wait -- PROGRAM`");
  if (programs.size() == 1) return programs;
  std::vector<Row> rows{{{"PID", Style::Faint}, {"Program", Style::Faint}}};
  for (const launch::WaitingProgram& program : programs)
    rows.push_back({{std::to_string(program.process), Style::Strong}, program.commandLine});
  Terminal(stderr).table("rl", rows);
  fail(ErrorCode::InvalidParams, "{} programs are waiting; choose one, as in `vkscope trigger {}`", programs.size(),
       programs.front().process);
}

std::vector<launch::WaitingProgram> programsUnder(int process) {
  if (kill(process, 0) != 0)
    fail(ErrorCode::InvalidParams, "process {} {}", process, errno == EPERM ? "is another user's" : "does not exist");
  std::vector<launch::WaitingProgram> programs = launch::waitingPrograms(process);
  if (programs.empty())
    fail(ErrorCode::InvalidParams,
         "process {} does not wait for a trigger: it has not started Vulkan yet, or was not run with `capture --wait`",
         process);
  return programs;
}

int trigger(const Options& options, const TriggerOptions& wanted) {
  const capture::Trigger trigger = triggerFor(wanted);
  const Terminal out(stdout);
  std::string listed;
  for (const launch::WaitingProgram& program :
       wanted.process ? programsUnder(positiveNumber(*wanted.process, "PID is the number of a process"))
                      : theOnlyProgram()) {
    program.send(trigger);
    listed += text(R"({}{{"pid": {}, "program": {}, "output": {}}})", listed.empty() ? "" : ", ", program.process,
                   protocol::quote(program.commandLine).text,
                   program.output.empty() ? "null" : protocol::quote(program.output).text);
    if (options.json) continue;
    out.line({{"Triggered ", Style::Good}, text("process {}: {}", program.process, program.commandLine)});
    out.line({text("  It captures its next {}.", describe(trigger))});
    out.line({program.output.empty() ? "  `vkscope capture` will name the trace."
                                     : text("  The trace will be {}, or beside it if that is taken.", program.output)});
  }
  if (options.json) out.json({text(R"({{"triggered": [{}]}})", listed)});
  return kFine;
}

}  // namespace

Syntax triggerCommand() {
  Syntax command("trigger [PID] [OPTIONS]", "Capture now, in a program that runs under `capture --wait`",
                 R"(It captures the next frame, or the next submit of a program that has no frames. It does
not wait for that: `vkscope capture` names each trace as it ends.

Examples:
  vkscope trigger
  vkscope trigger 4321 --frames 3)");
  auto& wanted = command.keep<TriggerOptions>();
  command.positional("PID", wanted.process, "The program, or what started it (default: the one that waits)");
  command.option("--frames", "N", wanted.frames, "Capture this many frames");
  command.option("--submits", "N", wanted.submits, "Capture this many queue submissions").excludes("--frames");
  command.addJson();
  command.startsBackend = false;
  command.run = [&options = command.options(), &wanted] { return trigger(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
