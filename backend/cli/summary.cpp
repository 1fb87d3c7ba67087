#include <algorithm>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "protocol/parts/insights.h"

namespace vkscope::cli {
namespace {

// In pixels: a character is one wide and two high.
constexpr uint32_t kPictureWidth = 64;
constexpr uint32_t kPictureHeight = 36;
constexpr size_t kInsightsInCategory = 5;

void printOrigin(const Terminal& out, const protocol::Summary& summary) {
  std::vector<Row> rows{{{"Program", Style::Faint}, summary.program},
                        {{"Captured", Style::Faint}, summary.scope + (summary.cutShort ? ", cut short" : "")}};
  for (const protocol::CapturedDevice& device : summary.devices) {
    rows.push_back({{"Device", Style::Faint}, device.name});
    rows.push_back({{"Driver", Style::Faint}, device.driver});
  }
  if (const auto& preview = summary.preview)
    rows.push_back({{"Preview", Style::Faint},
                    text("{}, {}, the last image {}", describeResource(preview->resource, preview->resourceId),
                         describeImage(preview->image), preview->presented ? "presented" : "written")});
  if (!summary.hidden.empty())
    rows.push_back({{"Hidden", Style::Faint}, {"from the program: " + firstFew(summary.hidden, 3), Style::Faint}});
  for (const std::string& note : summary.notes) rows.push_back({{"Note", Style::Warning}, note});
  out.table("ll", rows);
}

void printOverview(const Terminal& out, const protocol::Overview& overview) {
  const auto row = [](const char* name, uint64_t count) -> Row {
    const Style style = count ? Style::Plain : Style::Faint;
    return {{name, style}, {grouped(count), style}};
  };
  out.line();
  out.line({{"Overview", Style::Strong}});
  out.table("lr", {row("Frames", overview.frames), row("Submits", overview.submits),
                   row("Command buffers", overview.commandBuffers), row("Render passes", overview.renderPasses),
                   row("Compute passes", overview.computePasses), row("Transfer passes", overview.transferPasses),
                   row("Draws", overview.draws), row("Dispatches", overview.dispatches),
                   row("Transfers", overview.transfers)});
}

void printPerformance(const Terminal& out, const protocol::Performance& performance) {
  out.line();
  out.line({{"Performance", Style::Strong},
            {text("  on {}{}", performance.device, performance.software ? ", a software device" : ""), Style::Faint}});
  // A figure that the device cannot give is zero.
  std::vector<Row> rows;
  if (performance.gpuTimeNs || performance.missing.empty())
    rows.push_back({"GPU time", humanTime(static_cast<double>(performance.gpuTimeNs))});
  if (performance.vertices || performance.missing.empty()) rows.push_back({"Vertices", grouped(performance.vertices)});
  out.table("lr", rows);
  for (const std::string& missing : performance.missing) out.line({"  ", {missing, Style::Faint}});
}

void printMemory(const Terminal& out, const protocol::MemorySummary& memory) {
  const auto row = [](const char* name, const protocol::MemoryTotal& total, Style style) -> Row {
    if (total.count == 0) style = Style::Faint;
    return {{name, style}, {grouped(total.count), style}, {humanBytes(total.bytes), style}};
  };
  std::vector<Row> rows{row("Buffers", memory.buffers, Style::Plain), row("Textures", memory.textures, Style::Plain),
                        row("Attachments", memory.attachments, Style::Plain),
                        row("Total", memory.total, Style::Strong)};
  if (memory.unused.count) rows.push_back(row("of which unused", memory.unused, Style::Faint));
  out.line();
  out.line({{"Memory", Style::Strong}});
  out.table("lrr", rows);
}

void printInsight(const Terminal& out, const protocol::Insight& insight) {
  const Style style = insight.severity == protocol::InsightSeverity::Error     ? Style::Bad
                      : insight.severity == protocol::InsightSeverity::Warning ? Style::Warning
                                                                               : Style::Faint;
  std::string facts;
  if (insight.count > 1) facts += text(", {} times", grouped(insight.count));
  if (const auto& saved = insight.saved)
    facts +=
        text(", saves {}{}{}", saved->basis == protocol::SavedBasis::Estimated ? "about " : "",
             humanBytes(saved->bytes), saved->kind == protocol::SavedKind::Traffic ? " of traffic in the trace" : "");
  if (insight.gpus != protocol::InsightGpus::All) facts += text(", on {} GPUs", nameOf(insight.gpus));
  if (insight.assumesRepeat) facts += ", if the frames repeat";
  out.line({"    ", {text("{:<9}", nameOf(insight.severity)), style}, {insight.rule, Style::Strong}, facts});

  const std::string indent(13, ' ');
  out.line({indent, insight.message});
  std::string where = insight.node.value_or("");
  if (insight.passLabel) where += text(" ({})", shortName(*insight.passLabel));
  if (insight.source) where += text("{}{}:{}", where.empty() ? "" : ", ", insight.source->file, insight.source->line);
  if (!where.empty()) out.line({indent, {"at " + where, Style::Faint}});
}

void printInsights(const Terminal& out, const protocol::InsightList& list, const std::string& path) {
  using Category = protocol::InsightCategory;
  out.line();
  out.line({{"Insights", Style::Strong}});
  for (const auto& [category, title] :
       {std::pair{Category::Memory, "Memory"}, std::pair{Category::Bandwidth, "Bandwidth"},
        std::pair{Category::Performance, "Performance"}, std::pair{Category::ApiUsage, "API usage"}}) {
    size_t count = 0;
    for (const protocol::Insight& insight : list.insights) {
      if (insight.category != category) continue;
      if (count == 0) out.line({"  ", title});
      if (++count <= kInsightsInCategory) printInsight(out, insight);
    }
    if (count > kInsightsInCategory)
      out.line({"    ", {text("and {} more", grouped(count - kInsightsInCategory)), Style::Faint}});
  }
  if (list.insights.empty()) out.line({"  None from the rules that need no device."});
  for (const protocol::RuleNotRun& each : list.notRun)
    if (each.tried) out.line({"  ", {text("{} did not run: {}", each.rule, each.reason), Style::Warning}});
  out.line({{list.insights.empty() ? "  To run every rule: " : "  To list all, run every rule and prove the fixes: ",
             Style::Faint},
            {"vkscope check --prove " + shellPath(path), Style::Command}});
}

void drawPreview(const Terminal& out, LocalBackend& backend) {
  const protocol::GetPreviewParams params{.maxWidth = std::clamp(out.columns(), 5U, kPictureWidth + 4) - 4,
                                          .maxHeight = kPictureHeight,
                                          .encoding = protocol::PictureEncoding::Rgba};
  out.line();
  try {
    out.picture(backend.call<protocol::GetPreview>(params));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    out.line({"  ", {error.what(), Style::Faint}});
  }
}

int summary(const Options& options, const std::optional<std::string>& previewFile) {
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::Summary summary = backend.call<protocol::GetSummary>({.insights = options.json});
  std::optional<protocol::SavedFile> saved;
  if (previewFile) saved = backend.call<protocol::SavePreview>({.file = *previewFile});

  const Terminal out(stdout);
  if (options.json) {
    out.json(protocol::encode(summary));
    return kFine;
  }
  out.line({{options.open.path, Style::Strong}});
  printOrigin(out, summary);
  if (summary.preview && out.coloured()) drawPreview(out, backend);
  printOverview(out, summary.overview);
  if (summary.performance) printPerformance(out, *summary.performance);
  printMemory(out, summary.memory);
  printInsights(out, backend.call<protocol::ListInsights>({.maxPlaces = 0}), options.open.path);
  if (saved) {
    out.line();
    out.line({describeSaved(*saved)});
  }
  return kFine;
}

}  // namespace

Syntax summaryCommand() {
  Syntax command("summary FILE [OPTIONS]", "Show what a trace holds; needs no device",
                 R"(Examples:
  vkscope summary game.vkscope
  vkscope summary game.vkscope --preview last-frame.png
  vkscope summary game.vkscope --json | jq .overview.draws)");
  auto& preview = command.keep<std::optional<std::string>>();
  command.addTrace();
  command.option("--preview", "OUT", preview, "Save the program's last picture (.png or .bin)").takes(Value::File);
  command.addJson();
  command.run = [&options = command.options(), &preview] { return summary(options, preview); };
  return command;
}

}  // namespace vkscope::cli
