#include "backend/cli/check.h"

#include <filesystem>

#include "backend/cli/check_report.h"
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

}  // namespace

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

}  // namespace vkscope::cli
