#include "backend/cli/memory_report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backend/cli/wording.h"
#include "replay/base/text.h"

namespace vkscope::cli {
namespace {

using Column = protocol::MemoryOrder;

constexpr size_t kBarWidth = 24;

std::string wordFor(protocol::MemoryKind kind) {
  if (kind == protocol::MemoryKind::DeviceLocal) return "device-local";
  return kind == protocol::MemoryKind::HostVisible ? "host-visible" : std::string(nameOf(kind));
}

// A picture one line high, of a range of bytes or of passes. Whatever is painted takes at least one character.
class Strip {
 public:
  Strip(size_t width, uint64_t whole, const char* background) : cells_(width, background), whole_(whole) {}

  void paint(uint64_t from, uint64_t size, const char* with) {
    if (size == 0 || from >= whole_) return;
    const auto cellOf = [&](uint64_t place) {
      const double share = static_cast<double>(std::min(place, whole_)) / static_cast<double>(whole_);
      return static_cast<size_t>(std::lround(share * static_cast<double>(cells_.size())));
    };
    const size_t first = std::min(cellOf(from), cells_.size() - 1);
    for (size_t cell = first; cell < std::max(first + 1, cellOf(from + size)); ++cell) cells_[cell] = with;
  }
  void paint(const std::vector<protocol::PassSpan>& spans, const char* with) {
    for (const protocol::PassSpan& span : spans) paint(span.first, span.last - span.first + 1, with);
  }
  std::string drawn() const {
    std::string line;
    for (const char* cell : cells_) line += cell;
    return line;
  }

 private:
  std::vector<const char*> cells_;
  uint64_t whole_;
};

void printRest(const Terminal& out, uint64_t count) {
  if (count) out.line({{text("  and {} more (--all lists them)", grouped(count)), Style::Faint}});
}

void printTotals(const Terminal& out, const protocol::MemoryTotals& totals) {
  std::string allocated = text("in {}", counted(totals.allocations.count, "allocation"));
  if (totals.peakAllocatedBytes < totals.allocations.bytes)
    allocated += text(", at most {} at once", humanBytes(totals.peakAllocatedBytes));
  if (totals.gapBytes) allocated += text(", with {} of gaps", humanBytes(totals.gapBytes));
  out.table("rl",
            {{{humanBytes(totals.resources.bytes), Style::Strong}, "in " + counted(totals.resources.count, "resource")},
             {{humanBytes(totals.allocations.bytes), Style::Strong}, allocated}});
  std::vector<Row> rows;
  for (const auto* shares : {&totals.byType, &totals.byMemoryKind, &totals.byUse}) {
    rows.emplace_back();
    for (const protocol::MemoryShare& share : *shares) {
      const Style style = share.count ? Style::Plain : Style::Faint;
      Strip bar(kBarWidth, totals.resources.bytes, "·");
      bar.paint(0, share.bytes, "█");
      rows.push_back({{share.label, style},
                      {grouped(share.count), style},
                      {humanBytes(share.bytes), style},
                      {bar.drawn(), Style::Command},
                      {share.segments.empty() ? "" : shortName(share.segments[0].name, 20), Style::Faint}});
    }
  }
  out.table("lrrll", rows);
}

struct Heading {
  const char* title;
  char alignment;
};

Heading headingOf(Column column) {
  constexpr std::array<Heading, 15> kHeadings{{{"Name", 'l'},
                                               {"Type", 'l'},
                                               {"Size", 'r'},
                                               {"Used", 'l'},
                                               {"Memory", 'l'},
                                               {"Allocation", 'l'},
                                               {"Offset", 'r'},
                                               {"Format", 'l'},
                                               {"Extent", 'r'},
                                               {"Mips", 'r'},
                                               {"Layers", 'r'},
                                               {"Samples", 'r'},
                                               {"Usage", 'l'},
                                               {"CPU", 'l'},
                                               {"Last use", 'l'}}};
  return kHeadings.at(static_cast<size_t>(column));
}

std::string lastUseOf(const protocol::MemoryResource& row) {
  if (!row.framesSinceUse) return std::string(nameOf(row.lastUse));
  if (*row.framesSinceUse > 0) return counted(*row.framesSinceUse, "frame") + " ago";
  return row.used ? "this frame" : "earlier";
}

std::string cellOf(const protocol::MemoryResource& row, Column column) {
  const auto number = [](std::optional<uint32_t> value) { return value ? grouped(*value) : ""; };
  std::string cell;
  const auto add = [&](const std::string& part) { cell += (cell.empty() ? "" : " ") + part; };
  switch (column) {
    case Column::Name: return shortName(row.name);
    case Column::Type: return std::string(nameOf(row.type));
    case Column::Size: return humanBytes(row.bytes);
    case Column::Used: return row.used ? "yes" : "no";
    case Column::MemoryKind: return wordFor(row.memoryKind);
    case Column::Mips: return number(row.mips);
    case Column::Layers: return number(row.layers);
    case Column::Samples: return number(row.samples);
    case Column::CpuAccess: return std::string(nameOf(row.cpuAccess));
    case Column::FramesSinceUse: return lastUseOf(row);
    case Column::Format:
      if (row.image) add(row.image->format.substr(row.image->format.starts_with("VK_FORMAT_") ? 10 : 0));
      break;
    case Column::Extent:
      if (row.image) add(text("{}×{}", row.image->width, row.image->height));
      if (row.image && row.image->depth > 1) cell += text("×{}", row.image->depth);
      break;
    case Column::Allocation:
      for (const protocol::MemoryBinding& binding : row.bindings) add(shortName(binding.allocation));
      break;
    case Column::Offset:
      for (const protocol::MemoryBinding& binding : row.bindings) add(grouped(binding.offset));
      break;
    case Column::Usage: std::ranges::for_each(row.usage, add); break;
    case Column::FirstUse: break;
  }
  return cell;
}

std::vector<Column> columnsThatFit(const std::vector<const protocol::MemoryResource*>& rows, size_t width) {
  std::vector<Column> columns;
  size_t taken = 0;
  for (const Column column : {Column::Name, Column::Type, Column::Size, Column::FramesSinceUse, Column::MemoryKind,
                              Column::Extent, Column::Format, Column::CpuAccess, Column::Allocation, Column::Offset,
                              Column::Mips, Column::Layers, Column::Samples, Column::Usage}) {
    size_t widest = 0;
    for (const protocol::MemoryResource* row : rows) widest = std::max(widest, lettersIn(cellOf(*row, column)));
    if (widest == 0) continue;
    taken += 2 + std::max(widest, lettersIn(headingOf(column).title));
    if (taken > width && columns.size() >= 3) break;
    columns.push_back(column);
  }
  std::ranges::sort(columns);
  return columns;
}

void printResources(const Terminal& out, const protocol::MemoryReport& report, const ReportedCounts& counts,
                    std::vector<Column> columns) {
  out.heading("Resources", text("{}, {}", grouped(counts.kept.count), humanBytes(counts.kept.bytes)));
  if (report.total == 0) return out.line({"  No resource matches."});
  const std::vector<protocol::MemoryGroup> whole{{.count = report.resources.size()}};
  const std::vector<protocol::MemoryGroup>& groups = report.groups.empty() ? whole : report.groups;
  std::vector<const protocol::MemoryResource*> shown;
  size_t start = 0;
  for (const protocol::MemoryGroup& group : groups) {
    for (size_t i = 0; i < std::min(group.count, counts.mostInGroup); ++i)
      shown.push_back(&report.resources[start + i]);
    start += group.count;
  }
  if (columns.empty()) columns = columnsThatFit(shown, out.columns());
  std::erase(columns, Column::Name);
  columns.insert(columns.begin(), Column::Name);

  std::string alignment;
  std::vector<Row> rows(1);
  for (const Column column : columns) {
    alignment += headingOf(column).alignment;
    rows[0].emplace_back(headingOf(column).title, Style::Faint);
  }
  auto next = shown.begin();
  for (const protocol::MemoryGroup& group : groups) {
    if (!report.groups.empty()) {
      rows.emplace_back();
      Row& title = rows.emplace_back(columns.size(), "");
      title[0] = {text("{} ({})", shortName(group.label, kNameWidth - 6), grouped(group.count)), Style::Strong};
      for (size_t i = 1; i < columns.size(); ++i)
        if (columns[i] == Column::Size) title[i] = {humanBytes(group.bytes), Style::Strong};
    }
    for (size_t i = 0; i < std::min(group.count, counts.mostInGroup); ++i, ++next) {
      Row& row = rows.emplace_back();
      for (const Column column : columns)
        row.emplace_back(cellOf(**next, column), (*next)->used ? Style::Plain : Style::Faint);
    }
  }
  out.table(alignment, rows);
  printRest(out, report.total - shown.size());
}

void printAllocations(const Terminal& out, const protocol::MemoryReport& report, uint64_t count, size_t width) {
  if (count == 0) return;
  out.heading("Allocations", text("█ bound   ▒ overlap ({})   · gap ({})", humanBytes(report.totals.overlapBytes),
                                  humanBytes(report.totals.gapBytes)));
  std::vector<Row> rows;
  std::array<size_t, 5> widths{};
  for (const protocol::MemoryAllocation& allocation : report.allocations) {
    const bool needsName = allocation.name == allocation.id && allocation.resources.size() == 1;
    const Row& row = rows.emplace_back(Row{
        shortName(allocation.name, 24), humanBytes(allocation.bytes), wordFor(allocation.memoryKind), "",
        needsName ? shortName(allocation.resources[0].name, 16) : counted(allocation.resources.size(), "resource")});
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], lettersIn(row[i].text) + 2);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const protocol::MemoryAllocation& allocation = report.allocations[i];
    Strip map(width - std::accumulate(widths.begin(), widths.end(), size_t{0}), allocation.bytes, "·");
    for (const protocol::MemoryTenant& tenant : allocation.resources) map.paint(tenant.offset, tenant.bytes, "█");
    for (const protocol::MemoryRange& overlap : allocation.overlaps) map.paint(overlap.offset, overlap.bytes, "▒");
    rows[i][3] = {map.drawn(), Style::Command};
  }
  out.table("lrlll", rows);
  printRest(out, count - rows.size());
}

void printLifetimes(const Terminal& out, const protocol::MemoryReport& report, uint64_t count, size_t width) {
  const std::vector<protocol::MemoryPass>& passes = report.timeline.passes;
  const std::optional<protocol::MemoryPeak>& peak = report.timeline.peak;
  if (!peak) {
    out.heading("Lifetimes");
    return out.line({"  This trace has no passes."});
  }
  out.heading("Lifetimes",
              text("over {}   █ written   ▒ read   ─ live   · idle", counted(passes.size(), "pass", "passes")));
  std::vector<Row> rows;
  for (const protocol::MemoryLifetime& lifetime : report.lifetimes) {
    Strip strip(width - kNameWidth - 4, passes.size(), " ");
    if (lifetime.exists) strip.paint({*lifetime.exists}, "·");
    strip.paint(lifetime.live, "─");
    strip.paint(lifetime.reads, "▒");
    strip.paint(lifetime.writes, "█");
    rows.push_back({shortName(lifetime.name), {strip.drawn(), Style::Command}});
  }
  out.table("ll", rows);
  printRest(out, count - rows.size());
  out.line();
  const protocol::MemoryPass& at = passes[peak->pass];
  out.table("lrl", {{"Most that exists at once", humanBytes(peak->existingBytes)},
                    {"Peak that is live",
                     humanBytes(peak->liveBytes),
                     {text("estimated, at \"{}\"", shortName(at.label, 24)), Style::Faint}},
                    {{"Aliasing could save", Style::Strong},
                     {humanBytes(peak->savableBytes), Style::Strong},
                     {"estimated", Style::Faint}}});
}

}  // namespace

void printMemoryReport(const Terminal& out, const protocol::MemoryReport& report, const ReportedCounts& counts,
                       std::vector<Column> columns) {
  if (report.totals.resources.count == 0 && report.totals.allocations.count == 0)
    return out.line({"  This trace has no buffers, images or allocations."});
  const size_t width = std::clamp<size_t>(out.columns(), 80, 120);
  printTotals(out, report.totals);
  printResources(out, report, counts, std::move(columns));
  printAllocations(out, report, counts.allocations, width);
  printLifetimes(out, report, counts.kept.count, width);
}

}  // namespace vkscope::cli
