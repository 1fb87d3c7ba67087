#include "plugins/sdk/cache_budgets.h"

#include <algorithm>

#include "plugins/sdk/quantity.h"
#include "plugins/sdk/terms.h"
#include "replay/base/process.h"

namespace vkscope::plugins {
namespace {

constexpr uint64_t kLeastDefaultCheckpoints = uint64_t{128} << 20U;
constexpr uint64_t kMostDefaultCheckpoints = uint64_t{512} << 20U;
constexpr uint64_t kDefaultThumbnails = uint64_t{256} << 20U;

std::optional<uint64_t> budgetInVariable(const char* variable, std::string_view unit = "") {
  const std::optional<std::string> typed = environmentVariable(variable);
  return typed ? readCacheBudget(variable, text("{}{}", *typed, unit)) : std::nullopt;
}

// By default they may take as much as the trace's resources do: what a second copy of each would cost.
uint64_t firstCheckpointBudget(const model::Model& model) {
  if (const std::optional<uint64_t> given = budgetInVariable(kCheckpointBudgetVariable)) return *given;
  if (const std::optional<uint64_t> given = budgetInVariable("VKSCOPE_CHECKPOINT_MIB", " MiB")) return *given;
  uint64_t used = 0;
  for (const model::Resource& resource : model.resources())
    if (resource.used) used += std::min(resource.bytes, kMostDefaultCheckpoints);
  return std::clamp(used, kLeastDefaultCheckpoints, kMostDefaultCheckpoints);
}

}  // namespace

std::optional<uint64_t> readCacheBudget(std::string_view name, std::string_view typed) {
  if (fold(trimmed(typed)) == "default") return std::nullopt;
  const Quantity size = readQuantity(typed, Dimension::Bytes);
  if (!size.problem.empty()) fail(ErrorCode::InvalidParams, "{} is \"{}\", which {}", name, typed, size.problem);
  return size.value;
}

CacheBudgets::CacheBudgets(const model::Model& model)
    : firstCheckpoints(firstCheckpointBudget(model)),
      firstThumbnails(budgetInVariable(kThumbnailBudgetVariable).value_or(kDefaultThumbnails)) {}

}  // namespace vkscope::plugins
