#include "backend/cli/memory.h"

#include <sstream>

#include "backend/cli/local_backend.h"
#include "backend/cli/memory_report.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/written_text.h"

namespace vkscope::cli {
namespace {

constexpr uint32_t kDefaultRows = 15;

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

}  // namespace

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
  if (!limit && !wanted.all && !options.json) limit = kDefaultRows;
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

}  // namespace vkscope::cli
