#include "plugins/insights/check/baseline.h"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "plugins/sdk/json_file.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::plugins::check {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string_view>;

constexpr uint32_t kVersion = 1;

protocol::BaselineEntry readEntry(const JsonFile& file, const JsonValue& item) {
  file.expectObject(item, Words{"rule", "id", "label", "resource", "prove"});
  const JsonValue* rule = item.member("rule");
  const JsonValue* id = item.member("id");
  if (!rule || !id) file.refuse(item, R"(needs a "rule" and an "id")");
  protocol::BaselineEntry entry{.rule = file.string(*rule), .id = file.string(*id)};
  if (const JsonValue* label = item.member("label")) entry.label = label->text;
  if (const JsonValue* resource = item.member("resource")) entry.resource = resource->text;
  if (const JsonValue* prove = item.member("prove"); prove && prove->text == "true") entry.prove = true;
  return entry;
}

}  // namespace

Baseline readBaseline(const std::string& path) {
  if (std::error_code unknown; !fs::exists(path, unknown) && !unknown)
    fail(ErrorCode::Io, "there is no baseline {}: write it with --write-baseline, or do without by --no-baseline",
         path);
  const JsonFile file(path);
  const JsonValue* version = file.top().member("baselineVersion");
  const JsonValue* findings = file.top().member("findings");
  if (!version || !findings) file.refuse(file.top(), "is not a baseline, as --write-baseline writes one");
  if (version->text != std::to_string(kVersion)) file.refuseKind(*version, text("{} for this vkscope", kVersion));
  file.expectObject(file.top(), Words{"baselineVersion", "findings"});
  Baseline entries;
  for (const JsonValue& item : file.list(*findings)) entries.push_back(readEntry(file, item));
  return entries;
}

Baseline readBaselineToReplace(const std::string& path) {
  if (std::error_code absent; !fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return {};
  try {
    return readBaseline(path);
  } catch (const Error& error) {
    fail(error.code(),
         "{}. Only a baseline is replaced: choose another file, unless this is a damaged baseline to delete",
         error.what());
  }
}

void writeBaseline(const std::string& path, Baseline entries) {
  std::ranges::sort(entries, {}, [](const protocol::BaselineEntry& entry) { return std::tie(entry.rule, entry.id); });
  const std::string json =
      protocol::indented(protocol::encode(protocol::BaselineFile{kVersion, std::move(entries)})) + "\n";
  writeWholeFile(path, bytesOf(json.data(), json.size()));
}

}  // namespace vkscope::plugins::check
