#include <sstream>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/memory_report.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/written_text.h"

namespace vkscope::cli {
namespace {

struct MemoryOptions {
  std::optional<std::string> filter;
  bool any = false;
  std::optional<std::string> type;
  std::optional<std::string> kind;
  bool used = false;
  bool unused = false;
  std::optional<std::string> allocation;
  std::optional<std::string> at;
  std::optional<std::string> sort;
  bool reverse = false;
  std::optional<std::string> group;
  std::optional<std::string> columns;
  std::optional<uint32_t> limit;
  bool all = false;
  std::optional<std::string> csv;
};

constexpr uint32_t kDefaultResourceRows = 15;

template <class Params>
Params paramsOf(const MemoryOptions& wanted, std::optional<uint64_t> limit) {
  Params params{.filter = wanted.filter, .allocation = wanted.allocation, .node = wanted.at};
  if (wanted.any) params.match = protocol::FilterMatch::Any;
  if (wanted.type) params.type = choose("--type", *wanted.type, protocol::ResourceType::Attachment);
  if (wanted.kind) params.memoryKind = choose("--kind", *wanted.kind, protocol::MemoryKind::Other);
  if (wanted.used || wanted.unused) params.used = wanted.used;
  if constexpr (requires { params.sortBy; }) {
    if (wanted.sort) params.sortBy = choose("--sort", *wanted.sort, protocol::MemoryOrder::FirstUse);
    if (wanted.reverse) params.descending = params.sortBy != protocol::MemoryOrder::Size;
  }
  if constexpr (requires { params.groupBy; })
    if (wanted.group) params.groupBy = choose("--group", *wanted.group, protocol::MemoryGrouping::Pass);
  if constexpr (requires { params.limit; }) params.limit = limit;
  return params;
}

std::vector<protocol::MemoryOrder> columnsOf(const std::string& list) {
  std::vector<protocol::MemoryOrder> columns;
  std::istringstream words(list);
  for (std::string word; std::getline(words, word, ',');)
    if (!plain(word).empty()) columns.push_back(choose("--columns", word, protocol::MemoryOrder::FramesSinceUse));
  return columns;
}

int memory(const Options& options, const MemoryOptions& wanted) {
  const std::vector<protocol::MemoryOrder> columns = columnsOf(wanted.columns.value_or(""));
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  if (wanted.csv) {
    checkTextTarget(*wanted.csv, options.open.path);
    writeText(*wanted.csv, "the table",
              backend.call<protocol::ExportMemory>(paramsOf<protocol::ExportMemoryParams>(wanted, {})).text);
    return kFine;
  }

  std::optional<uint64_t> limit = wanted.limit;
  if (!limit && !wanted.all && !options.json) limit = kDefaultResourceRows;
  // In a grouped table the limit is for each group, so that all of them show.
  auto list = backend.call<protocol::ListMemoryResources>(
      paramsOf<protocol::ListMemoryResourcesParams>(wanted, wanted.group && !options.json ? std::nullopt : limit));
  auto allocations =
      backend.call<protocol::ListMemoryAllocations>(paramsOf<protocol::ListMemoryAllocationsParams>(wanted, limit));
  const protocol::MemoryReport report{
      .resources = std::move(list.resources),
      .total = list.total,
      .groups = std::move(list.groups),
      .totals = backend.call<protocol::GetMemoryTotals>({}),
      .allocations = std::move(allocations.allocations),
      .timeline = backend.call<protocol::GetMemoryTimeline>({}),
      .lifetimes =
          backend.call<protocol::ListMemoryLifetimes>(paramsOf<protocol::ListMemoryLifetimesParams>(wanted, limit))
              .lifetimes};

  const Terminal out(stdout);
  if (options.json) {
    out.json(protocol::encode(report));
  } else {
    out.line({{options.open.path, Style::Strong}});
    printMemoryReport(out, report, {list.kept, allocations.total, limit.value_or(UINT64_MAX)}, columns);
  }
  return kFine;
}

}  // namespace

Syntax memoryCommand() {
  Syntax command("memory FILE [OPTIONS]", "Show where a trace's memory goes; needs no device",
                 R"(Columns: name, type, size, used, kind, allocation, offset, format, extent, mips, layers,
samples, usage, cpu-access, frames-since-use. Filters leave the totals and the peak whole.

Examples:
  vkscope memory game.vkscope
  vkscope memory game.vkscope --unused --columns size,format,frames-since-use
  vkscope memory game.vkscope --filter "shadow -debug" --group allocation
  vkscope memory game.vkscope --csv memory.csv)");
  auto& wanted = command.keep<MemoryOptions>();
  command.addTrace();
  command.option("--filter", "TERMS", wanted.filter, R"(Words, "a phrase" or -excluded, in names and formats)");
  command.flag("--any", wanted.any, "One of the terms is enough");
  command.option("--type", "TYPE", wanted.type, "Only buffer, texture or attachment")
      .oneOf({"buffer", "texture", "attachment"});
  command.option("--kind", "KIND", wanted.kind, "Only device-local, host-visible, transient or swapchain")
      .oneOf({"device-local", "host-visible", "transient", "swapchain"});
  command.flag("--used", wanted.used, "Only what the captured work can reach");
  command.flag("--unused", wanted.unused, "Only what it cannot").excludes("--used");
  command.option("--allocation", "ID", wanted.allocation, "Only what is bound to this allocation");
  command.option("--at", "NODE", wanted.at, "Only what the passes at this node use");
  command.option("--sort", "COLUMN", wanted.sort, "A column, or first-use (default: size, largest first)")
      .oneOf({"name", "type", "size", "used", "kind", "allocation", "offset", "format", "extent", "mips", "layers",
              "samples", "usage", "cpu-access", "frames-since-use", "first-use"});
  command.flag("--reverse", wanted.reverse, "Sort the other way");
  command.option("--group", "BY", wanted.group, "type, size, kind, allocation or pass")
      .oneOf({"type", "size", "kind", "allocation", "pass"});
  command.option("--columns", "A,B", wanted.columns, "The table's columns (default: those that fit)");
  command.option("--limit", "N", wanted.limit, "Rows of each list or group (default: 15)");
  command.flag("--all", wanted.all, "Every row").excludes("--limit");
  command.addJson();
  command.option("--csv", "OUT", wanted.csv, "Write the whole table as CSV; - is standard output")
      .excludes("--limit")
      .excludes("--json")
      .takes(Value::File);
  command.run = [&options = command.options(), &wanted] { return memory(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
