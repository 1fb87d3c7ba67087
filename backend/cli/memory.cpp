#include "backend/cli/memory.h"

#include <cctype>
#include <filesystem>
#include <sstream>

#include "backend/cli/local_backend.h"
#include "backend/cli/memory_report.h"
#include "backend/cli/wording.h"
#include "protocol/spelling.h"

namespace vkscope::cli {
namespace {

constexpr uint32_t kDefaultRows = 15;

// "Device-Local", "device_local" and "deviceLocal" are one word, and so are "buffer" and "buffers".
std::string plain(std::string_view word) {
  std::string letters;
  for (const unsigned char letter : word)
    if (std::isalnum(letter)) letters += static_cast<char>(std::tolower(letter));
  if (letters.ends_with('s')) letters.pop_back();
  if (letters == "byte") return "size";
  return letters == "kind" ? "memorykind" : letters;
}

template <class Enum>
Enum choose(std::string_view option, const std::string& word, Enum last) {
  std::vector<std::string_view> names;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    if (plain(names.emplace_back(nameOf(static_cast<Enum>(value)))) == plain(word)) return static_cast<Enum>(value);
  fail(ErrorCode::InvalidParams, "{} cannot be \"{}\"{}", option, word, protocol::suggestion(word, names));
}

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

void exportCsv(LocalBackend& backend, const Options& options, const MemoryOptions& wanted, const std::string& path) {
  if (std::error_code absent; std::filesystem::equivalent(path, options.open.path, absent))
    fail(ErrorCode::InvalidParams, "{} is the trace itself: choose another file", path);
  // By way of JSON, so that it is the UTF-8 that any other client gets.
  const auto exported = backend.call<protocol::ExportMemory>(paramsOf<protocol::ExportMemoryParams>(wanted, {}));
  const std::string csv = protocol::decode<protocol::CsvText>(protocol::encode(exported)).value().text;
  const Terminal out(stdout);
  if (path != "-") {
    writeWholeFile(path, {reinterpret_cast<const uint8_t*>(csv.data()), csv.size()});
    out.line({text("Saved the table to {}: {}", path, humanBytes(csv.size()))});
  } else if (out.interactive()) {
    for (size_t start = 0, end = 0; (end = csv.find("\r\n", start)) != std::string::npos; start = end + 2)
      out.line({csv.substr(start, end - start)});
  } else {
    std::fwrite(csv.data(), 1, csv.size(), stdout);
  }
}

}  // namespace

int memory(const Options& options, const MemoryOptions& wanted) {
  const std::vector<protocol::MemoryOrder> columns = columnsOf(wanted.columns.value_or(""));
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  if (wanted.csv) {
    exportCsv(backend, options, wanted, *wanted.csv);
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
