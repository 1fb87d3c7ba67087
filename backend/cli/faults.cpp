#include "backend/cli/faults.h"

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "protocol/parts/shader_faults.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

struct FaultOptions {
  bool infinities = false;
  std::optional<uint32_t> commands;
};

struct Site {
  std::string file;
  uint32_t line = 0;
  std::string text;
  std::string invocation;
  std::string stage;
  std::string label;
  std::string node;
};

void print(const Terminal& out, const Site& site) {
  out.line({text("  {}:{}  ", site.file.empty() ? "disassembly" : site.file, site.line), {site.text, Style::Command}});
  out.line({text("  {} of the {} shader", site.invocation, site.stage)});
  out.line({"  " + site.label, {"  " + site.node, Style::Faint}});
}

std::string spell(const protocol::ShaderOperand& operand) {
  std::string numbers;
  for (const protocol::Json& each : operand.value) numbers += (numbers.empty() ? "" : ", ") + each.text;
  std::erase(numbers, '"');
  return text("{}{} = {}", operand.type, operand.name ? " " + *operand.name : "", numbers);
}

int firstNan(const Options& options, const FaultOptions& wanted) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::FirstNan first = backend.call<protocol::FindFirstNan>({.infinities = wanted.infinities});
  warn(first.warnings);
  const Terminal out(stdout);
  options.json ? out.json(protocol::encode(first)) : printFirstNan(out, first, wanted.infinities);
  return first.found || first.copiedBy ? kFoundSomething : kFine;
}

int outOfBounds(const Options& options, const FaultOptions& wanted) {
  protocol::FindOutOfBoundsParams params;
  if (wanted.commands == 0U) fail(ErrorCode::InvalidParams, "--commands must be at least 1");
  if (wanted.commands) params.commands = *wanted.commands;
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::BoundsFaults faults = backend.call<protocol::FindOutOfBounds>(params);
  warn(faults.warnings);
  const Terminal out(stdout);
  options.json ? out.json(protocol::encode(faults)) : printBoundsFaults(out, faults);
  return faults.accesses.empty() ? kFine : kFoundSomething;
}

}  // namespace

void printBoundsFaults(const Terminal& out, const protocol::BoundsFaults& faults) {
  for (const protocol::BoundsFault& each : faults.accesses) {
    out.line({{each.message, Style::Strong},
              {each.count > 1 ? text("  The first of {} times.", each.count) : "", Style::Faint}});
    print(out, Site{each.file, each.line, each.text, each.title, each.stage, each.nodeLabel, each.node});
    if (&each != &faults.accesses.back() || faults.more) out.line();
  }
  if (faults.more) out.line({{"Later commands have some too. A greater --commands lists them.", Style::Faint}});
  if (faults.accesses.empty())
    out.line({text("No access was found out of bounds, in {}.", counted(faults.checked, "command"))});
}

void printFirstNan(const Terminal& out, const protocol::FirstNan& first, bool infinities) {
  if (!first.found) return out.line({first.message});
  out.line({{text("{} makes the first NaN{} that reaches a resource.", first.operation.value_or(""),
                  infinities ? " or infinity" : ""),
             Style::Strong}});
  print(out, Site{first.file.value_or(""), first.line.value_or(0), first.text.value_or(""), first.title.value_or(""),
                  first.stage.value_or(""), first.nodeLabel.value_or(""), first.node.value_or("")});
  if (first.operands)
    for (const protocol::ShaderOperand& each : *first.operands) out.line({"  Operand: " + spell(each)});
  if (first.direct == false)
    out.line({{"  It passes the value on. The one that arrived may be another invocation's.", Style::Warning}});
  if (first.copiedBy)
    out.line({{text("  Before that, {} stores one that it read, or whose making is not followed.", *first.copiedBy),
               Style::Warning}});
}

Syntax nanCommand() {
  Syntax command("nan FILE [OPTIONS]", "Find the operation that makes the first NaN", R"(Examples:
  vkscope nan game.vkscope
  vkscope nan game.vkscope --infinities

Exit status 1 means that a shader stores one.)");
  auto& wanted = command.keep<FaultOptions>();
  command.addTrace();
  command.flag("--infinities", wanted.infinities, "Count infinities as NaNs");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return firstNan(options, wanted); };
  return command;
}

Syntax boundsCommand() {
  Syntax command("bounds FILE [OPTIONS]", "List shaders' out-of-bounds accesses to buffers", R"(Examples:
  vkscope bounds solver.vkscope
  vkscope bounds solver.vkscope --commands 100

Exit status 1 means that there is one.)");
  auto& wanted = command.keep<FaultOptions>();
  command.addTrace();
  command.option("--commands", "N", wanted.commands, "Stop after this many commands that have one (default: 16)");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return outOfBounds(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
