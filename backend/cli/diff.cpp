#include "backend/cli/diff.h"

#include <cmath>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "backend/cli/written_text.h"
#include "protocol/parts/compare.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::cli {
namespace {

using Status = protocol::ComparedStatus;

constexpr size_t kMostChanges = 30;
constexpr size_t kMostLines = 24;
constexpr size_t kMostRows = 8;
constexpr uint32_t kLargestDiffPicture = 16384;

Piece markOf(Status status) {
  if (status == Status::Added) return {"+", Style::Good};
  if (status == Status::Removed) return {"-", Style::Bad};
  return {status == Status::Changed ? "~" : " ", Style::Warning};
}

// The path is B's where B has the node, since that is the trace to look into next.
std::string placeOf(const std::optional<protocol::ComparedNode>& a, const std::optional<protocol::ComparedNode>& b) {
  if (a && b && a->path != b->path) return text("{} in B ({} in A)", b->path, a->path);
  if (a && b) return b->path;
  return a ? a->path + " in A" : b.value_or(protocol::ComparedNode{}).path + " in B";
}

std::string labelOf(const std::optional<protocol::ComparedNode>& a, const std::optional<protocol::ComparedNode>& b) {
  const protocol::ComparedNode node = b.value_or(a.value_or(protocol::ComparedNode{}));
  return node.within ? text("{} in \"{}\"", node.label, *node.within) : text("pass \"{}\"", node.label);
}

class Printer {
 public:
  explicit Printer(const DiffOptions& wanted) : wanted_(wanted) {}

  void print(const protocol::ComparisonReport& report) const {
    if (!report.changes.related)
      return out_.line({{"The traces are unrelated", Style::Strong},
                        text(": {:.0f}% of their work has a partner, which is too little to compare them.",
                             report.changes.likeness * 100)});
    printChanges(report);
    if (report.resources) printResources(*report.resources);
    if (report.output) printOutput(*report.output, report.changes.total != 0);
    if (report.times) printTimes(*report.times);
    out_.line();
    if (report.verdict == "different") return out_.line({{"The two differ.", Style::Warning}});
    if (!report.output)
      return out_.line({{"No differences in commands or resources. Outputs were not compared.", Style::Good}});
    const bool isWhole = report.changes.notes.empty() && report.output->notes.empty();
    out_.line(
        {{isWhole ? "No differences." : "No differences in what was compared: see the notes above.", Style::Good}});
  }

 private:
  size_t shown(size_t total, size_t most) const { return wanted_.all ? total : std::min(total, most); }
  void more(size_t total, size_t most, const char* indent = "  ") const {
    if (total > shown(total, most))
      out_.line({indent, {text("and {} more (--all shows them)", total - most), Style::Faint}});
  }
  void heading(const char* title, const std::string& words) const { out_.line({{title, Style::Strong}, ": " + words}); }
  void notes(const std::vector<std::string>& all) const {
    for (const std::string& note : all) out_.line({"  ", {note, Style::Faint}});
  }

  void printChanges(const protocol::ComparisonReport& report) const {
    const std::vector<protocol::ComparedChange>& changes = report.changes.changes;
    heading("Commands", changes.empty() ? "the same" : counted(changes.size(), "change") + " from A to B");
    size_t shader = 0;
    std::string last;
    for (const protocol::ComparedChange& each : std::span(changes).first(shown(changes.size(), kMostChanges))) {
      std::string where = placeOf(each.nodeA, each.nodeB);
      const std::optional<std::string> within =
          each.nodeB.value_or(each.nodeA.value_or(protocol::ComparedNode{})).within;
      if (each.kind != protocol::ComparedKind::Structure) {
        where = text("{}, {}", labelOf(each.nodeA, each.nodeB), where);
      } else if (within) {
        where = text("\"{}\", {}", *within, where);
      }
      if (std::exchange(last, where) != where) out_.line({"  ", {"at " + where, Style::Faint}});
      const std::string others = text("  (and {} more {}{})", grouped(each.commands - 1),
                                      each.kind == protocol::ComparedKind::Structure ? "like it"
                                      : each.commands > 2                            ? "commands"
                                                                                     : "command",
                                      each.varies ? ", some with other values" : "");
      out_.line({"    ", markOf(each.status), " " + each.text, {each.commands > 1 ? others : "", Style::Faint}});
      if (each.shaderA && each.shaderB) printShader(report.shaders.at(shader++));
    }
    more(changes.size(), kMostChanges);
    notes(report.changes.notes);
  }

  void printShader(const protocol::ComparedShader& diff) const {
    const protocol::ComparedLine* last = nullptr;
    uint32_t nextA = 0;
    for (const protocol::ComparedLine& line : std::span(diff.lines).first(shown(diff.lines.size(), kMostLines))) {
      if (!last || last->file != line.file || (line.a && nextA && *line.a != nextA))
        out_.line({"      ",
                   {text("@@ {}:{}", line.file.empty() ? "SPIR-V" : line.file, line.b.value_or(line.a.value_or(0))),
                    Style::Command}});
      if (line.a) nextA = *line.a + 1;
      last = &line;
      std::string words;
      for (const char letter : line.text)
        if (letter != '\r') words += letter == '\t' ? std::string(4, ' ') : std::string(1, letter);
      const Piece mark = markOf(line.status);
      out_.line({"      ", {mark.text + words, line.status == Status::Same ? Style::Plain : mark.style}});
    }
    more(diff.lines.size(), kMostLines, "      ");
  }

  void printResources(const protocol::ComparedResources& list) const {
    heading("Resources", list.total || list.bytesA != list.bytesB
                             ? text("{}; memory in use {} → {}", counted(list.total, "change"), humanBytes(list.bytesA),
                                    humanBytes(list.bytesB))
                             : text("the same, in {}", humanBytes(list.bytesA)));
    for (const protocol::ComparedResource& each : std::span(list.resources).first(shown(list.total, kMostRows)))
      out_.line(
          {"  ",
           markOf(each.status),
           text(" {}: {}{}{}", each.name, each.a.value_or(""), each.a && each.b ? " → " : "", each.b.value_or("")),
           {text("  {}{}", each.bytesB < each.bytesA ? '-' : '+',
                 humanBytes(std::max(each.bytesA, each.bytesB) - std::min(each.bytesA, each.bytesB))),
            Style::Faint}});
    more(list.total, kMostRows);
  }

  void printOutput(const protocol::ComparedOutput& output, bool hasChanges) const {
    const bool oneDevice = output.deviceA == output.deviceB;
    if (!oneDevice) {
      heading("Device A", output.deviceA);
      heading("Device B", output.deviceB);
    }
    if (!output.first) {
      heading("Output",
              text("the same{} in the {} compared", wanted_.tolerance > 0 ? text(" within {}", wanted_.tolerance) : "",
                   counted(output.compared, "pass output")));
      return notes(output.notes);
    }
    const protocol::ComparedDifference& first = *output.first;
    heading("Output", text("{} at {}", oneDevice || hasChanges ? "first differs" : "the drivers first disagree",
                           labelOf(first.nodeA, first.nodeB)));
    out_.line({"  ", {placeOf(first.nodeA, first.nodeB), Style::Faint}});
    out_.line({"  " + first.text});
    if (output.last && output.last->text != first.text) out_.line({"  In the end, " + output.last->text});
    notes(output.notes);
    if (first.image && wanted_.difference) {
      out_.line(
          {text("  Saved the difference to {}: black is unchanged, and red, yellow and white are ever greater changes",
                *wanted_.difference)});
    } else if (first.image) {
      notes({"--difference OUT.png saves a picture of it, and --tolerance overlooks small changes."});
    }
  }

  void printTimes(const protocol::ComparedTimes& times) const {
    const auto verdictOf = [](const protocol::ComparedTime& time) {
      if (time.verdict != "withinNoise") return time.verdict;
      return std::string(time.lowNs > 0 || time.highNs < 0 ? "unconfirmed" : "within noise");
    };
    const auto interval = [&](const protocol::ComparedTime& time) {
      return text("{} ({} to {})", describeChange(time.changeNs), describeChange(time.lowNs),
                  describeChange(time.highNs));
    };
    heading("Time", text("{} in all: {} over {} of replays; the sides' medians are {} and {}", verdictOf(times.whole),
                         interval(times.whole), counted(times.pairs, "pair"), humanTime(times.whole.aNs),
                         humanTime(times.whole.bNs)));
    bool isUnconfirmed = verdictOf(times.whole) == "unconfirmed";
    std::vector<Row> rows;
    for (const protocol::ComparedTime& each : times.passes) {
      if (each.verdict == "withinNoise" && !wanted_.all) continue;
      const std::string word = each.status == Status::Same ? verdictOf(each) : each.nodeA ? "removed" : "added";
      isUnconfirmed |= word == "unconfirmed";
      rows.push_back({shortName(each.label),
                      {word, each.verdict == "slower" ? Style::Bad : Style::Plain},
                      humanTime(each.aNs),
                      "→",
                      humanTime(each.bNs),
                      interval(each),
                      {each.nodeB.value_or(each.nodeA.value_or(protocol::ComparedNode{})).path, Style::Faint}});
    }
    const size_t total = rows.size();
    rows.resize(shown(total, kMostRows));
    if (!rows.empty()) out_.table("llrlrll", rows);
    more(total, kMostRows);
    notes({"A change is the median of the pairs' differences, which need not be the difference of the medians."});
    if (isUnconfirmed)
      notes(
          {"Unconfirmed: the sides differed, but by too little or too unsteadily to blame the traces and not the "
           "machine."});
  }

  const DiffOptions& wanted_;
  Terminal out_{stdout};
};

void checkOptions(const Options& options, const DiffOptions& wanted) {
  if (!wanted.other && !wanted.otherDevice)
    fail(ErrorCode::InvalidParams,
         "name a second trace, or a second device with --other-device (`vkscope devices` lists them)");
  if (!std::isfinite(wanted.tolerance) || wanted.tolerance < 0)
    fail(ErrorCode::InvalidParams, "--tolerance must be a number from 0 up, not {}", wanted.tolerance);
  if (!wanted.difference) return;
  for (const std::string& trace : {options.open.path, wanted.other.value_or("")})
    checkDifferenceTarget(*wanted.difference, trace);
}

void replay(const CompareCalls& backend, const std::string& a, const std::string& b, const DiffOptions& wanted,
            protocol::ComparisonReport& report) {
  const auto attempt = [&](const char* what, const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Device && error.code() != ErrorCode::Unsupported &&
          error.code() != ErrorCode::WorkerLost)
        throw;
      report.notes.push_back(text("{} are not compared: {}", what, error.what()));
    }
  };
  attempt("Outputs and times", [&] {
    report.output = backend.call<protocol::CompareOutput>({.trace = a, .other = b, .tolerance = wanted.tolerance});
  });
  if (!report.output) return;
  if (const auto& first = report.output->first; wanted.difference && first && first->image) {
    const protocol::ComparePictureParams picture{.trace = a,
                                                 .other = b,
                                                 .show = protocol::ComparedSide::Difference,
                                                 .a = first->a,
                                                 .b = first->b,
                                                 .tolerance = wanted.tolerance,
                                                 .width = kLargestDiffPicture,
                                                 .height = kLargestDiffPicture};
    writeWholeFile(*wanted.difference, backend.call<protocol::ComparePicture>(picture).picture.data.bytes);
  } else if (wanted.difference) {
    report.notes.push_back(text("{} is not written: {}.", *wanted.difference,
                                first ? "the first difference is in no picture" : "no output differs"));
  }
  if (!wanted.noTime)
    attempt("Times", [&] { report.times = backend.call<protocol::CompareTimes>({.trace = a, .other = b}); });
}

int diff(const Options& options, const DiffOptions& wanted) {
  checkOptions(options, wanted);
  LocalBackend backend;
  protocol::OpenTraceParams other = options.open;
  if (wanted.other) other.path = *wanted.other;
  if (wanted.otherDevice) other.device = wanted.otherDevice;
  const std::string a = backend.call<protocol::OpenTrace>(options.open).trace;
  const std::string b = backend.call<protocol::OpenTrace>(other).trace;

  const protocol::ComparisonReport report = compareTraces(CompareCalls(backend), a, b, wanted);
  options.json ? Terminal(stdout).json(protocol::encode(report)) : Printer(wanted).print(report);
  warn(report.notes);
  if (report.verdict != "same") return kFoundSomething;
  return report.output || wanted.noReplay ? kFine : kCouldNot;
}

}  // namespace

protocol::ComparisonReport compareTraces(const CompareCalls& backend, const std::string& a, const std::string& b,
                                         const DiffOptions& wanted) {
  protocol::ComparisonReport report{.verdict = "unrelated",
                                    .changes = backend.call<protocol::CompareChanges>({.trace = a, .other = b})};
  if (report.changes.related) {
    for (const protocol::ComparedChange& each : report.changes.changes)
      if (each.shaderA && each.shaderB)
        report.shaders.push_back(backend.call<protocol::CompareShader>(
            {.trace = a, .other = b, .a = *each.shaderA, .b = *each.shaderB, .context = 2}));
    const uint64_t resources =
        report.resources.emplace(backend.call<protocol::CompareResources>({.trace = a, .other = b})).total;
    if (!wanted.noReplay) replay(backend, a, b, wanted, report);
    report.verdict =
        report.changes.total || resources || (report.output && report.output->first) ? "different" : "same";
  }
  return report;
}

void printComparison(const protocol::ComparisonReport& report, const DiffOptions& wanted) {
  Printer(wanted).print(report);
}

Syntax diffCommand() {
  Syntax command("diff A [B] [OPTIONS]", "Compare two traces, or one trace on two devices",
                 R"(Lists the passes and commands that were added or removed, and the state, constants, shaders and
resources that changed. Then it replays both, to find the first command whose output differs and the
passes whose time has changed. The exit status is 0 when they are the same, 1 when they differ or are
unrelated, and 2 when they could not be compared. Times have no bearing on it.

Examples:
  vkscope diff before.vkscope after.vkscope
  vkscope diff before.vkscope after.vkscope --difference changed.png
  vkscope diff frame.vkscope --device 0 --other-device 1 --tolerance 0.01)");
  auto& wanted = command.keep<DiffOptions>();
  command.positional("A", command.options().open.path, "The first trace").required().takes(Value::Trace);
  command.positional("B", wanted.other, "The second trace; without it, A again").takes(Value::Trace);
  command.addDevice();
  command.option("--other-device", "ID", wanted.otherDevice, "Replay B on this device instead").takes(Value::Device);
  command.option("--tolerance", "CHANGE", wanted.tolerance,
                 "Overlook changes of a channel or a float up to this (default: 0)");
  command.option("--difference", "OUT.png", wanted.difference, "Save a picture of the first output that differs")
      .takes(Value::File);
  command.flag("--no-replay", wanted.noReplay, "Compare only commands and resources, with no device")
      .excludes("--difference");
  command.flag("--no-time", wanted.noTime, "Do not compare times");
  command.flag("--all", wanted.all, "Cut no list short");
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return diff(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
