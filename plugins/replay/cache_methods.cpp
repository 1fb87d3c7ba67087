#include "plugins/replay/cache_methods.h"

#include <array>

#include "plugins/sdk/cache_budgets.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/picture_cache.h"
#include "protocol/parts/cache.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

protocol::CacheUse getCacheUse(Session& session, const protocol::GetCacheUseParams&) {
  const auto describe = [](uint64_t budget, const auto& use) {
    return protocol::CacheAccount{.budget = budget, .bytes = use.bytes, .peakBytes = use.peakBytes, .count = use.count};
  };
  const CacheBudgets& budgets = cacheBudgetsOf(session);
  return {.checkpoints = describe(budgets.checkpoints, session.worker()->checkpointUse()),
          .thumbnails = describe(budgets.thumbnails, session.state<PictureCache>().use())};
}

protocol::CacheUse setCacheBudgets(Context& context, const protocol::SetCacheBudgetsParams& params) {
  Session& session = context.session(params.trace);
  CacheBudgets& budgets = cacheBudgetsOf(session);
  const auto read = [](std::string_view name, const std::optional<std::string>& typed, uint64_t first) {
    return typed ? std::optional(readCacheBudget(name, *typed).value_or(first)) : std::nullopt;
  };
  const auto checkpoints = read("the checkpoint budget", params.checkpoints, budgets.firstCheckpoints);
  const auto thumbnails = read("the thumbnail budget", params.thumbnails, budgets.firstThumbnails);
  const std::array both{&session, &session.unedited()};

  if (thumbnails && budgets.thumbnails.exchange(*thumbnails) != *thumbnails)
    for (Session* each : both) each->state<PictureCache>().trim(*each);
  if (checkpoints) {
    budgets.checkpoints = *checkpoints;
    const Monitor& monitor = context.beginLongWork();
    for (const Session* each : both) each->worker()->trimCheckpoints(monitor);
  }
  return getCacheUse(session, {});
}

}  // namespace

void addCacheMethods(Methods& methods) {
  methods.add<protocol::GetCacheUse>(getCacheUse);
  methods.add<protocol::SetCacheBudgets>(setCacheBudgets);
}

}  // namespace vkscope::plugins
