#include "backend/cli/cache_options.h"

#include <algorithm>
#include <cstdlib>

#include "plugins/sdk/cache_budgets.h"

namespace vkscope::cli {
namespace {

constexpr const char* kCheckpointOption = "--checkpoint-budget";
constexpr const char* kThumbnailOption = "--thumbnail-budget";

protocol::SetCacheBudgetsParams& typedCacheBudgets() {
  static protocol::SetCacheBudgetsParams typed;
  return typed;
}

// Before there are threads.
void exportCacheBudget(const char* option, const std::optional<std::string>& typed, const char* variable) {
  if (!typed) return;
  plugins::readCacheBudget(option, *typed);
  setenv(variable, typed->c_str(), 1);
}

}  // namespace

void addCacheOptions(Syntax& command) {
  const auto takes = [&](const char* name) { return std::ranges::count(command.arguments, name, &Argument::name) > 0; };
  const bool isServer = command.name() == "serve" || command.name() == "dap" || command.name() == "mcp";
  if (!isServer && !takes("--device")) return;

  protocol::SetCacheBudgetsParams& typed = typedCacheBudgets();
  const auto add = [&](const char* name, std::optional<std::string>& into, const char* help) {
    Argument& option = command.option(name, "SIZE", into, help);
    if (takes("--backend")) option.excludes("--backend");
  };
  add(kCheckpointOption, typed.checkpoints, "Device memory that speeds up seeking, such as 1g");
  add(kThumbnailOption, typed.thumbnails, "Memory for replayed pictures (default: 256 MiB)");
  command.run = [run = std::move(command.run), &typed] {
    exportCacheBudget(kCheckpointOption, typed.checkpoints, plugins::kCheckpointBudgetVariable);
    exportCacheBudget(kThumbnailOption, typed.thumbnails, plugins::kThumbnailBudgetVariable);
    return run();
  };
}

const protocol::SetCacheBudgetsParams& wantedCacheBudgets() { return typedCacheBudgets(); }

}  // namespace vkscope::cli
