#include "backend/cli/check.h"

#include <filesystem>

#include "backend/cli/check_report.h"
#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/written_text.h"

namespace vkscope::cli {
namespace {

enum class Format : uint8_t { Text, Json, Sarif };

std::string_view nameOf(Format format) {
  return format == Format::Text ? "text" : format == Format::Json ? "json" : "sarif";
}

Format formatOf(const Options& options, const CheckOptions& wanted) {
  if (wanted.format) return choose("--format", *wanted.format, Format::Sarif);
  if (options.json) return Format::Json;
  const std::filesystem::path output = wanted.output.value_or("");
  if (plain(output.extension().string()) == "sarif" || plain(output.stem().extension().string()) == "sarif")
    return Format::Sarif;
  return plain(output.extension().string()) == "json" ? Format::Json : Format::Text;
}

void refuseInputs(const std::string& output, const protocol::CheckReport& report) {
  std::error_code absent;
  if (report.config && std::filesystem::equivalent(output, *report.config, absent))
    fail(ErrorCode::InvalidParams, "{} is the configuration itself: choose another file", output);
  if (report.baseline && std::filesystem::equivalent(output, *report.baseline, absent))
    fail(ErrorCode::InvalidParams, "{} is the baseline itself: choose another file", output);
}

std::string contentsOf(const protocol::CheckReport& report, Format format, const CheckOptions& wanted) {
  if (format == Format::Sarif) return report.sarif.value();
  if (format == Format::Json) return protocol::indented(protocol::encode(report)) + "\n";
  std::string lines;
  for (const std::vector<Row>& rows : {complaintsOf(report), linesOf(report, wanted, kPlainColumns)})
    for (const Row& row : rows) {
      for (const Piece& piece : row) lines += printable(piece.text);
      lines += '\n';
    }
  return lines;
}

int check(const Options& options, const CheckOptions& wanted) {
  const Format format = formatOf(options, wanted);
  protocol::RunCheckParams params{.config = wanted.config,
                                  .useConfig = !wanted.noConfig,
                                  .prove = wanted.prove,
                                  .measure = !wanted.noTiming,
                                  .baseline = wanted.baseline,
                                  .useBaseline = !wanted.noBaseline,
                                  .writeBaseline = wanted.writeBaseline,
                                  .sarif = format == Format::Sarif,
                                  .root = wanted.root};
  if (wanted.failOn) params.failOn = choose("--fail-on", *wanted.failOn, protocol::FailingSeverity::Never);
  if (wanted.writeBaseline == "-") fail(ErrorCode::InvalidParams, "--write-baseline needs a file, and not -");
  for (const auto& output : {wanted.output, wanted.writeBaseline})
    if (output) checkTextTarget(*output, options.open.path);
  const bool toFile = wanted.output && wanted.output != "-";

  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::CheckReport report = backend.call<protocol::RunCheck>(params);
  if (toFile) refuseInputs(*wanted.output, report);

  const Terminal out(stdout);
  if (toFile || format == Format::Text) {
    // A log in CI then says why the step failed, whatever the file is for.
    for (const Row& row : linesOf(report, wanted, out.interactive() ? out.columns() : kPlainColumns)) out.line(row);
  } else {
    out.json(format == Format::Json ? protocol::encode(report) : protocol::Json{report.sarif.value()});
  }
  if (toFile) writeText(*wanted.output, "the report", contentsOf(report, format, wanted));
  std::fflush(stdout);
  for (const Row& row : complaintsOf(report)) Terminal(stderr).line(row);

  if (report.verdict == protocol::CheckVerdict::Incomplete) return kCouldNot;
  return report.verdict == protocol::CheckVerdict::Failed ? kFoundSomething : kFine;
}

}  // namespace

Syntax checkCommand() {
  Syntax command("check FILE [OPTIONS]", "List waste and mistakes, and fail on them or on a budget; for CI",
                 R"(Budgets, severities and suppressions come from the nearest vkscope.json in the working
folder or above it, else from the one beside the trace. Exit status: 0 passed,
1 a failing finding or a broken budget, 2 could not check all that was asked.

Examples:
  vkscope check game.vkscope
  vkscope check game.vkscope --prove --fail-on error
  vkscope check game.vkscope --write-baseline vkscope-baseline.json
  vkscope check game.vkscope --baseline vkscope-baseline.json -o report.sarif)");
  auto& wanted = command.keep<CheckOptions>();
  command.addTrace();
  command.option("--fail-on", "LEVEL", wanted.failOn, "note, warning (default), error or never")
      .oneOf({"note", "warning", "error", "never"});
  command.flag("--prove", wanted.prove, "Use a device: run every rule, and try each fix");
  command.flag("--no-timing", wanted.noTiming, "Prove fixes, but do not time them").needs("--prove");
  command.addDevice();
  command.option("--config", "FILE", wanted.config, "Use this configuration").takes(Value::File);
  command.flag("--no-config", wanted.noConfig, "Use none").excludes("--config");
  command.option("--baseline", "FILE", wanted.baseline, "Let the findings in this file pass").takes(Value::File);
  command.flag("--no-baseline", wanted.noBaseline, "Leave out the configuration's baseline").excludes("--baseline");
  command.option("--write-baseline", "OUT", wanted.writeBaseline, "Accept every finding, in this file")
      .excludes("--baseline")
      .takes(Value::File);
  command.flag("--all", wanted.all, "Show in full the findings that do not fail, too");
  command.addJson();
  command.option("--format", "FORMAT", wanted.format, "text, json or sarif (default: by the extension of OUT)")
      .excludes("--json")
      .oneOf({"text", "json", "sarif"});
  command.option("-o,--output", "OUT", wanted.output, "Write the report there, and print it as text")
      .takes(Value::File);
  command.option("--root", "FOLDER", wanted.root, "Where SARIF's paths start (default: the Git work tree)")
      .takes(Value::Folder);
  command.run = [&options = command.options(), &wanted] { return check(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
