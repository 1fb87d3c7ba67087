#include <cstdlib>

#include "backend/cli/command_list.h"
#include "backend/cli/faults.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "backend/cli/written_text.h"
#include "protocol/parts/shader_edit.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::cli {
namespace {

struct EditOptions {
  std::vector<std::string> files;
  std::optional<std::string> shader;
  std::optional<std::string> node;
  std::optional<std::string> stage;
  std::optional<std::string> language;
  std::optional<std::string> compiler;
  std::optional<std::string> resource;
  std::optional<std::string> at;
  std::optional<std::string> output;
  std::optional<std::string> difference;
  bool noTime = false;
  bool nan = false;
};

constexpr uint32_t kLargestEditPicture = 1024;
// When one part in so many of the output changes, a NaN may be the cause.
constexpr uint64_t kMuch = 10;

std::optional<protocol::EditLanguage> languageNamed(const std::optional<std::string>& word) {
  if (!word) return std::nullopt;
  const auto parsed =
      protocol::decode<protocol::EditShaderParams>({text(R"({{"language":{}}})", protocol::quote(*word).text)});
  if (!parsed)
    fail(ErrorCode::InvalidParams, "--language must be glsl, hlsl, assembly, spirv or external, not \"{}\"", *word);
  return parsed.value().language;
}

// As compilers print them, so that editors can follow them.
void printDiagnostic(const protocol::EditDiagnostic& each) {
  std::string place = each.file.value_or("");
  for (const std::optional<uint32_t>& number : {each.line, each.column})
    if (number) place += text(":{}", *number);
  Terminal(stderr).line({{place + ": ", Style::Strong},
                         {each.severity + ": ", each.severity == "error" ? Style::Bad : Style::Warning},
                         each.message});
}

std::string describeDifference(const protocol::EditDifference& found) {
  const char* units = found.image ? "pixels" : "bytes";
  if (!found.differing) return text("all {} {} are the same", grouped(found.total), units);
  std::string words = text("{} of {} {} differ", grouped(found.differing), grouped(found.total), units);
  if (found.largest && found.pixel)
    words += text(", by at most {:.4g}, at {},{}", *found.largest, found.pixel->at(0), found.pixel->at(1));
  if (found.offset) words += text(", the first at offset {}", *found.offset);
  if (found.notFinite) words += text("; {} are or were NaN or infinite", grouped(found.notFinite));
  return words;
}

std::string describeTime(const protocol::EditTime& time) {
  return text("{}: {} on {} ({} to {} over {} of replays)",
              time.verdict == "withinNoise" ? "within noise" : time.verdict, describeChange(time.changeNs),
              humanTime(time.beforeNs), describeChange(time.lowNs), describeChange(time.highNs),
              counted(time.pairs, "pair"));
}

void printNan(const Terminal& out, const protocol::FirstNan& edited, const protocol::FirstNan& unedited) {
  printFirstNan(out, edited, false);
  if (!unedited.found) {
    if (edited.found) out.line({{"The edits bring it in: the unedited trace makes none.", Style::Warning}});
  } else if (unedited.node == edited.node) {
    out.line({"The unedited trace makes its first in that command too, which hides any later one of the edits'."});
  } else {
    out.line({"The unedited trace makes its first at " + unedited.node.value_or("") + "."});
  }
}

void print(const Terminal& out, const EditOptions& wanted, const protocol::EditReport& report) {
  for (const protocol::EditOutcome& outcome : report.edits)
    for (const protocol::ShaderName& shader : outcome.shaders)
      if (outcome.applied) out.line({"Edited ", shader.label, {"  " + shader.id, Style::Faint}});
  if (const auto& found = report.difference)
    out.line(
        {{describeResource(found->resource, found->resourceId), Style::Strong}, ": " + describeDifference(*found)});
  if (report.time) out.line({{"Time", Style::Strong}, " " + describeTime(*report.time)});
  if (report.saved) out.line({describeSaved(*report.saved)});
  if (!report.difference) return;
  const protocol::EditDifference& found = *report.difference;
  if (wanted.difference)
    out.line(
        {text("Saved the difference to {}: black is unchanged, and red, yellow and white are ever greater changes{}",
              *wanted.difference, found.largest > 0 ? text(", up to {:.4g}", found.largest.value_or(0)) : "")});
  if (report.firstNaN && report.uneditedFirstNaN) {
    printNan(out, *report.firstNaN, *report.uneditedFirstNaN);
  } else if (found.notFinite || (found.differing && found.differing * kMuch >= found.total)) {
    out.line({{"If that is more than you meant, --nan tells whether the edits make a NaN in any pass.", Style::Faint}});
  }
}

void measure(LocalBackend& backend, const EditOptions& wanted, protocol::EditReport& report) {
  const protocol::EditDifference& found = report.difference.emplace(
      backend.call<protocol::GetEditDifference>({.at = wanted.at, .resource = wanted.resource}));
  warn(found.warnings);
  if (wanted.output) {
    protocol::SaveResourceParams save{.resource = wanted.resource.value_or(found.resourceId)};
    save.file = *wanted.output;
    save.at = wanted.at;
    report.saved = backend.call<protocol::SaveResource>(save);
  }
  if (wanted.difference) {
    const protocol::GetEditPictureParams picture{.show = protocol::EditSide::Difference,
                                                 .at = wanted.at,
                                                 .resource = wanted.resource,
                                                 .width = kLargestEditPicture,
                                                 .height = kLargestEditPicture};
    writeWholeFile(*wanted.difference, backend.call<protocol::GetEditPicture>(picture).picture.data.bytes);
  }
  if (wanted.nan) warn(report.firstNaN.emplace(backend.call<protocol::FindFirstNan>({})).warnings);
  if (wanted.noTime || backend.call<protocol::ListShaderEdits>({}).edits.empty()) return;
  try {
    report.time = backend.call<protocol::GetEditTime>({});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    warn({text("The edit is not timed: {}.", error.what())});
  }
}

int edit(const Options& options, const EditOptions& wanted) {
  if (wanted.difference) checkDifferenceTarget(*wanted.difference, options.open.path);
  const std::optional<protocol::EditLanguage> language = languageNamed(wanted.language);
  // No request may name a program, so the backend, which is in this process, takes it from the environment.
  if (wanted.compiler) setenv("VKSCOPE_SHADER_COMPILER", wanted.compiler->c_str(), 1);
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  protocol::EditReport report;
  if (wanted.nan) report.uneditedFirstNaN = backend.call<protocol::FindFirstNan>({});
  bool applied = true;
  for (size_t i = 0; applied && i < wanted.files.size(); ++i) {
    const protocol::EditOutcome& outcome =
        report.edits.emplace_back(backend.call<protocol::EditShader>({.shader = wanted.shader,
                                                                      .node = wanted.node,
                                                                      .stage = wanted.stage,
                                                                      .file = wanted.files[i],
                                                                      .language = language}));
    for (const protocol::EditDiagnostic& each : outcome.diagnostics) printDiagnostic(each);
    applied = outcome.applied;
  }
  if (applied) measure(backend, wanted, report);
  const Terminal out(stdout);
  options.json ? out.json(protocol::encode(report)) : print(out, wanted, report);
  if (!report.difference) return kCouldNot;
  return report.difference->differing ? kFoundSomething : kFine;
}

}  // namespace

Syntax editCommand() {
  Syntax command("edit FILE SOURCE... [OPTIONS]", "Replay with changed shaders, and show the difference",
                 R"(The trace does not change.
Exit status: 0 the output is the same, 1 it differs, 2 an edit was refused.

Examples:
  vkscope edit game.vkscope shaders/light.frag -o after.png
  vkscope edit game.vkscope new.hlsl --shader pipeline31/fragment --difference where.png)");
  auto& wanted = command.keep<EditOptions>();
  command.addTrace();
  command.positional("SOURCE", wanted.files, "A shader's file or include, SPIR-V assembly, or a .spv")
      .required()
      .takes(Value::File);
  command.option("--shader", "ID", wanted.shader, "The shader to replace (default: those built from SOURCE)");
  command.option("--node", "NODE", wanted.node, "Or the one that this draw or dispatch runs");
  command.option("--stage", "NAME", wanted.stage, "Of that node, such as vertex (default: by SOURCE)");
  command.option("--language", "NAME", wanted.language, "glsl, hlsl, assembly, spirv or external")
      .oneOf({"glsl", "hlsl", "assembly", "spirv", "external"});
  command.option("--compiler", "COMMAND", wanted.compiler, "Not glslang, as in 'slangc {input} -o {output}'");
  command.option("--resource", "NAME", wanted.resource, "What to compare (default: the trace's output)");
  command.option("--at", "NODE", wanted.at, "Just after this node (default: its last contents)");
  command.option("-o,--output", "OUT", wanted.output, "Save it as it is with the edits").takes(Value::File);
  command.option("--difference", "OUT", wanted.difference, "Save a picture of where it differs (.png)")
      .takes(Value::File);
  command.flag("--no-time", wanted.noTime, "Do not time the edits");
  command.flag("--nan", wanted.nan, "Tell whether the edits make a NaN, in any pass");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return edit(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
