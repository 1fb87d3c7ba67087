#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/profile_report.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/written_text.h"
#include "protocol/parts/profile_report.h"

namespace vkscope::cli {
namespace {

struct ProfileOptions {
  std::optional<std::string> mode;
  bool afresh = false;
  std::optional<std::string> pass;
  bool noLines = false;
  bool counters = false;
  bool commands = false;
  std::optional<std::string> set;
  std::optional<std::string> sort;
  std::optional<uint32_t> limit;
  bool all = false;
  std::optional<std::string> csv;
  std::optional<std::string> perfetto;
};

constexpr uint32_t kDefaultProfileRows = 10;

template <class Params>
Params counterParams(const ProfileOptions& wanted) {
  Params params{.node = wanted.pass, .sortBy = wanted.sort};
  if (wanted.pass || wanted.commands) params.rows = protocol::CounterRows::Commands;
  if (wanted.set) params.set = choose("--set", *wanted.set, protocol::CounterSet::Vendor);
  return params;
}

void exportFiles(LocalBackend& backend, const ProfileOptions& wanted) {
  if (wanted.csv) {
    const auto csv = backend.call<protocol::ExportCounters>(counterParams<protocol::ExportCountersParams>(wanted));
    writeText(*wanted.csv, "the table", csv.text);
  }
  if (wanted.perfetto) {
    backend.call<protocol::ListPipelineTimes>({.limit = 0});
    writeText(*wanted.perfetto, "the timeline", backend.call<protocol::ExportProfileTimeline>({}).text);
  }
}

// A device that cannot run the probe still gives times.
std::optional<protocol::LineCosts> linesOf(LocalBackend& backend, const std::optional<std::string>& node,
                                           std::optional<uint64_t> limit, std::vector<std::string>& notes) {
  try {
    protocol::LineCosts costs = backend.call<protocol::GetLineCosts>({.node = node, .limit = limit});
    notes = costs.notes;
    return costs;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    notes = {text("There are no line costs: {}", error.what())};
    return std::nullopt;
  }
}

int profile(const Options& options, const ProfileOptions& wanted) {
  protocol::ListPassTimesParams first{.afresh = wanted.afresh, .sortBy = protocol::TimeOrder::Time};
  if (wanted.mode) first.mode = choose("--mode", *wanted.mode, protocol::TimingMode::Overlapped);
  auto table = counterParams<protocol::ListCountersParams>(wanted);
  if (!wanted.all && (wanted.limit || !options.json))
    first.limit = table.limit = wanted.limit.value_or(kDefaultProfileRows);
  for (const auto& output : {wanted.csv, wanted.perfetto})
    if (output) checkTextTarget(*output, options.open.path);

  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  // So that a mistyped path does not cost a profile.
  if (wanted.pass) backend.call<protocol::GetNode>({.node = *wanted.pass});
  const protocol::PassTimes passes = backend.call<protocol::ListPassTimes>(first);
  if (wanted.csv || wanted.perfetto) {
    exportFiles(backend, wanted);
    warn(passes.profile.value().missing);
    return kFine;
  }

  const Terminal out(stdout);
  const auto begin = [&] {
    out.line({{options.open.path, Style::Strong}});
    printProfileInfo(out, backend.call<protocol::GetProfileStatus>({}).profile.value());
  };
  if (wanted.counters || wanted.commands || wanted.set || wanted.sort) {
    table.sortBy = wanted.sort.value_or("time");
    const protocol::CounterTable counters = backend.call<protocol::ListCounters>(table);
    if (options.json) {
      out.json(protocol::encode(counters));
    } else {
      begin();
      printCounters(out, counters);
    }
    return kFine;
  }

  std::vector<std::string> lineNotes;
  if (wanted.pass) {
    const protocol::CommandTimes commands =
        backend.call<protocol::ListCommandTimes>({.node = *wanted.pass, .sortBy = first.sortBy, .limit = first.limit});
    if (options.json) {
      out.json(protocol::encode(commands));
      return kFine;
    }
    begin();
    printCommands(out, commands);
    if (!wanted.noLines) {
      const auto lines = linesOf(backend, commands.pass ? commands.pass->path : wanted.pass, first.limit, lineNotes);
      printLines(out, lines, lineNotes);
    }
    return kFine;
  }

  const protocol::PipelineTimes pipelines = backend.call<protocol::ListPipelineTimes>({.limit = first.limit});
  if (!options.json) {
    begin();
    printPasses(out, passes);
    printPipelines(out, pipelines);
    std::fflush(stdout);
  }
  const auto lines = wanted.noLines ? std::nullopt : linesOf(backend, std::nullopt, first.limit, lineNotes);
  if (options.json) {
    protocol::ProfileReport report{backend.call<protocol::GetProfileStatus>({}).profile.value(), passes.rows,
                                   pipelines.rows};
    if (lines) report.lines = lines->lines;
    if (!wanted.noLines) report.lineNotes = lineNotes;
    out.json(protocol::encode(report));
  } else if (!wanted.noLines) {
    printLines(out, lines, lineNotes);
  }
  return kFine;
}

}  // namespace

Syntax profileCommand() {
  Syntax command("profile FILE [OPTIONS]", "Show where the GPU's time goes: passes, pipelines, lines",
                 R"(Times are cached beside the trace. A software device's times do not predict a GPU's.

Examples:
  vkscope profile game.vkscope
  vkscope profile game.vkscope --pass frame20/submit41/cb1/pass1
  vkscope profile game.vkscope --set pixels --sort overdraw
  vkscope profile game.vkscope --commands --csv draws.csv
  vkscope profile game.vkscope --perfetto timeline.json    # for ui.perfetto.dev)");
  auto& wanted = command.keep<ProfileOptions>();
  command.addTrace();
  command.option("--mode", "MODE", wanted.mode, "Time passes isolated (default), or overlapped")
      .oneOf({"isolated", "overlapped"});
  command.flag("--afresh", wanted.afresh, "Measure again, whatever is cached");
  command.option("--pass", "NODE", wanted.pass, "Show this pass's commands and lines");
  command.flag("--no-lines", wanted.noLines, "Leave out shader lines, which take more replays");
  command.flag("--counters", wanted.counters, "Show a table of counters, with a row for each pass");
  command.flag("--commands", wanted.commands, "The same, for each draw, dispatch and transfer");
  command.option("--set", "SET", wanted.set, "Only geometry, shaders, pixels, memory or vendor counters")
      .oneOf({"geometry", "shaders", "pixels", "memory", "vendor"});
  command.option("--sort", "COUNTER", wanted.sort, "Sort the counters by this one, largest first");
  command.option("--limit", "N", wanted.limit, "Rows of each list (default: 10)");
  command.flag("--all", wanted.all, "Every row").excludes("--limit");
  command.addDevice();
  command.addJson();
  command.option("--csv", "OUT", wanted.csv, "Write all the counters as CSV; - is standard output")
      .excludes("--limit")
      .excludes("--json")
      .takes(Value::File);
  command.option("--perfetto", "OUT", wanted.perfetto, "Write the timeline as JSON, for Perfetto")
      .excludes("--limit")
      .excludes("--json")
      .takes(Value::File);
  command.run = [&options = command.options(), &wanted] { return profile(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
