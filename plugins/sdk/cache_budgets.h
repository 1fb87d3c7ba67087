// How much memory a trace's checkpoints and pictures may take.
#pragma once

#include <atomic>
#include <string_view>

#include "plugins/sdk/session.h"

namespace vkscope::plugins {

inline constexpr const char* kCheckpointBudgetVariable = "VKSCOPE_CHECKPOINT_BUDGET";
inline constexpr const char* kThumbnailBudgetVariable = "VKSCOPE_THUMBNAIL_BUDGET";

// A size as people type it, or nothing for "default". Fails with InvalidParams, and calls it `name`.
std::optional<uint64_t> readCacheBudget(std::string_view name, std::string_view typed);

struct CacheBudgets {
  // They start as the environment says, else as suits the trace. Fails with InvalidParams.
  explicit CacheBudgets(const model::Model& model);

  const uint64_t firstCheckpoints;
  const uint64_t firstThumbnails;
  std::atomic<uint64_t> checkpoints = firstCheckpoints;
  std::atomic<uint64_t> thumbnails = firstThumbnails;
};

// A trace has the same ones with edited shaders as without.
inline CacheBudgets& cacheBudgetsOf(const Session& session) { return session.unedited().state<CacheBudgets>(); }

}  // namespace vkscope::plugins
