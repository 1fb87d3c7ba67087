#include "backend/cli/profile_report.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "backend/cli/wording.h"
#include "replay/base/text.h"

namespace vkscope::cli {
namespace {

using protocol::FigureBasis;

constexpr size_t kLeastName = 16;
constexpr size_t kShortName = 24;

size_t widthOf(const Terminal& out) { return std::max(out.columns(), 60U); }

std::vector<std::string> wrapped(const std::string& sentence, size_t width) {
  std::vector<std::string> lines(1);
  std::istringstream words(sentence);
  for (std::string word; words >> word;) {
    if (!lines.back().empty() && lettersIn(lines.back()) + 1 + lettersIn(word) > width) lines.emplace_back();
    lines.back() += (lines.back().empty() ? "" : " ") + word;
  }
  return lines;
}

void printNote(const Terminal& out, const std::string& note, Style style = Style::Faint) {
  for (const std::string& line : wrapped(note, widthOf(out) - 2)) out.line({"  ", {line, style}});
}

void printRest(const Terminal& out, uint64_t total, uint64_t shown) {
  if (total > shown) printNote(out, text("and {} more (--all lists them)", grouped(total - shown)));
  if (total == 0) printNote(out, "None.");
}

std::string percent(double share) { return text("{:.1f}%", share * 100); }

std::string timeText(uint64_t ns, FigureBasis basis) {
  return (basis == FigureBasis::Estimated ? "~" : "") + humanTime(static_cast<double>(ns));
}

// In the unit that the time is shown in.
std::string spreadText(const protocol::TimeRow& row) {
  double unit = 1;
  while (static_cast<double>(row.timeNs) / unit >= 999.5 && unit < 1e9) unit *= 1000;
  const auto end = [&](uint64_t ns) {
    const double amount = static_cast<double>(ns) / unit;
    return text("{:.{}f}", amount, amount < 9.95 && unit > 1 ? 1 : 0);
  };
  return text("{}–{}", end(row.lowNs), end(row.highNs));
}

// One column gives way, so that the table fits the terminal where it can.
void printFitted(const Terminal& out, std::string_view alignment, std::vector<Row> rows, size_t yielding) {
  size_t others = 2;
  for (size_t column = 0; column < alignment.size(); ++column) {
    size_t width = 0;
    for (const Row& row : rows) width = std::max(width, lettersIn(row[column].text));
    if (column != yielding) others += 2 + width;
  }
  const size_t room = std::max(widthOf(out), others + kLeastName) - others;
  for (Row& row : rows) row[yielding].text = shortName(row[yielding].text, room);
  if (rows.size() > 1) out.table(alignment, rows);
}

// A pass with no debug label is better known by its pipeline.
std::string titleOf(const auto& row) {
  const bool unnamed = row.label.starts_with("Compute pass") || row.label.starts_with("Render pass");
  if (!unnamed || !row.pipelineLabel) return row.label;
  return row.pipelineLabel == row.pipeline ? text("{} ({})", row.label, *row.pipelineLabel) : *row.pipelineLabel;
}

std::string valueText(const protocol::CounterColumn& column, std::optional<double> value) {
  if (!value) return "-";
  const auto whole = static_cast<uint64_t>(std::llround(std::max(*value, 0.0)));
  switch (column.unit) {
    case protocol::CounterUnit::Nanoseconds: return humanTime(*value);
    case protocol::CounterUnit::Bytes: return humanBytes(whole);
    case protocol::CounterUnit::Ratio: return text("{:.2f}×", *value);
    case protocol::CounterUnit::Percentage: return percent(*value / 100);
    case protocol::CounterUnit::BytesPerSecond: return humanBytes(whole) + "/s";
    case protocol::CounterUnit::Count:
      return *value == static_cast<double>(whole) ? grouped(whole) : text("{:.2f}", *value);
    default: return text("{:.6g} {}", *value, nameOf(column.unit));
  }
}

}  // namespace

void printProfileInfo(const Terminal& out, const protocol::ProfileInfo& info) {
  std::vector<Row> rows;
  const auto add = [&](const char* name, const std::string& words, Style style = Style::Faint) {
    for (const std::string& line : wrapped(words, widthOf(out) - 12))
      rows.push_back({{std::exchange(name, ""), style}, line});
  };
  add("Device", info.device);
  if (info.gpuTimeNs) {
    add("GPU time",
        text("{} in {}", humanTime(static_cast<double>(*info.gpuTimeNs)), counted(info.passes, "pass", "passes")));
    add("Measured",
        text("{}, median of {}{}",
             info.mode == protocol::TimingMode::Isolated ? "each pass in isolation" : "with the program's overlap",
             counted(info.repeats, "run"), info.cached ? ", from the cache" : ""));
  }
  if (info.vertices.value_or(0) > 0) add("Vertices", grouped(*info.vertices));
  if (info.check) add("Check", info.check->message, info.check->addsUp ? Style::Faint : Style::Warning);
  for (const std::string& missing : info.missing) add("Missing", missing, Style::Warning);
  for (const std::string& note : info.notes) add("Note", note, Style::Warning);
  if (info.software) add("Note", "This is a software device: its times do not predict a GPU's.", Style::Warning);
  out.table("ll", rows);
}

void printPasses(const Terminal& out, const protocol::PassTimes& passes, bool hints) {
  out.heading("Passes", hints ? "measured; --pass PATH lists one's commands" : "the costliest, measured");
  std::vector<Row> rows{faint({"Time", "Range", "Share", "Pass", "Path"})};
  for (const protocol::TimeRow& row : passes.rows)
    rows.push_back({timeText(row.timeNs, row.basis),
                    {spreadText(row), Style::Faint},
                    percent(row.share),
                    titleOf(row),
                    {row.path, Style::Faint}});
  printFitted(out, "rrrll", rows, 3);
  if (hints) printRest(out, passes.total, passes.rows.size());
}

void printCommands(const Terminal& out, const protocol::CommandTimes& commands) {
  out.heading(commands.pass ? "Commands of " + commands.pass->label : "Commands",
              commands.pass ? "the pass takes " + timeText(commands.pass->timeNs, commands.pass->basis) : "");
  std::vector<Row> rows{faint({"Time", "Range", "Share", "Node", "Pipeline", "Command"})};
  for (const protocol::TimeRow& row : commands.rows) {
    const bool inside = commands.pass && row.path.starts_with(commands.pass->path + "/");
    rows.push_back({timeText(row.timeNs, row.basis),
                    {spreadText(row), Style::Faint},
                    percent(row.share),
                    {row.path.substr(inside ? commands.pass->path.size() + 1 : 0), Style::Faint},
                    shortName(row.pipelineLabel.value_or(""), kLeastName),
                    row.label.substr(row.label.starts_with("vkCmd") ? 5 : 0)});
  }
  printFitted(out, "rrrlll", rows, 5);
  printRest(out, commands.total, commands.rows.size());
  if (std::ranges::count(commands.rows, FigureBasis::Estimated, &protocol::TimeRow::basis) > 0)
    printNote(out, "~ is an equal part of the time of cheap neighbours, which were timed together.");
  if (commands.check) printNote(out, commands.check->message, commands.check->addsUp ? Style::Faint : Style::Warning);
  for (const std::string& note : commands.notes) printNote(out, note, Style::Warning);
}

void printPipelines(const Terminal& out, const protocol::PipelineTimes& pipelines) {
  const bool estimated = std::ranges::count(pipelines.rows, FigureBasis::Estimated, &protocol::PipelineTime::basis) > 0;
  out.heading("Pipelines", estimated ? "measured; ~ is estimated" : "measured");
  std::vector<Row> rows{faint({"Time", "Share", "Commands", "Pipeline", "Path"})};
  for (const protocol::PipelineTime& row : pipelines.rows)
    rows.push_back({timeText(row.timeNs, row.basis),
                    percent(row.share),
                    grouped(row.commands),
                    row.label,
                    {row.path, Style::Faint}});
  printFitted(out, "rrrll", rows, 3);
  printRest(out, pipelines.total, pipelines.rows.size());
}

void printLines(const Terminal& out, const std::optional<protocol::LineCosts>& costs,
                const std::vector<std::string>& notes) {
  out.heading("Shader lines", "shares are estimated, executions counted");
  if (costs) {
    std::vector<Row> rows{faint({"Share", "Executions", "Line", "Code"})};
    for (const protocol::LineCost& line : costs->lines)
      rows.push_back({percent(line.share),
                      grouped(line.executions),
                      text("{}:{}", shortName(line.file.substr(line.file.rfind('/') + 1), kShortName), line.line),
                      {line.text.value_or(""), Style::Faint}});
    printFitted(out, "rrll", rows, 3);
    printRest(out, costs->total, costs->lines.size());
  }
  for (const std::string& note : notes) printNote(out, note, costs ? Style::Faint : Style::Warning);
}

void printCounters(const Terminal& out, const protocol::CounterTable& table) {
  // Columns that do not fit go on in another table of the same rows.
  std::vector<Row> names{faint({"", ""})};
  for (const protocol::CounterRow& row : table.rows)
    names.push_back({{std::to_string(names.size()), Style::Faint}, shortName(titleOf(row), kShortName)});
  std::vector<Row> rows = names;
  std::string alignment = "rl";
  const size_t start = 4 + names.back()[0].text.size() + kShortName;
  size_t width = start;
  const auto flush = [&] {
    if (alignment.size() > 2 && rows.size() > 1) out.table(alignment, rows);
    rows = names;
    alignment = "rl";
    width = start;
  };

  std::string zeros;
  out.heading("Counters", "times are measured, ~ is estimated, the rest counted");
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const protocol::CounterColumn& column = table.columns[index];
    if (column.maximum == 0.0) zeros += (zeros.empty() ? "" : ", ") + column.id;
    if (column.maximum.value_or(0) == 0) continue;
    Row cells{{(column.basis == FigureBasis::Estimated ? "~" : "") + column.label, Style::Faint}};
    for (const protocol::CounterRow& row : table.rows) cells.emplace_back(valueText(column, row.cells[index].value));
    size_t own = 0;
    for (const Piece& cell : cells) own = std::max(own, 2 + lettersIn(cell.text));
    if (width + own > widthOf(out) && alignment.size() > 2) {
      flush();
      out.line();
    }
    width += own;
    alignment += 'r';
    for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(cells[row]);
  }
  flush();
  if (!table.rows.empty()) out.line();
  std::vector<Row> paths;
  paths.reserve(table.rows.size());
  for (const protocol::CounterRow& row : table.rows)
    paths.push_back({{std::to_string(paths.size() + 1), Style::Faint}, {row.path, Style::Faint}});
  out.table("rl", paths);
  printRest(out, table.total, table.rows.size());
  if (!zeros.empty()) printNote(out, text("Zero in every row: {}.", zeros));
  for (const std::string& note : table.notes) printNote(out, note, Style::Warning);
}

}  // namespace vkscope::cli
