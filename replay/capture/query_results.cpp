#include "replay/capture/query_results.h"

#include <bit>

namespace vkscope::capture {
namespace {

// Zero for results that are not plain integers.
size_t valuesPerQuery(const VkQueryPoolCreateInfo& pool) {
  switch (pool.queryType) {
    case VK_QUERY_TYPE_PIPELINE_STATISTICS: return std::popcount(pool.pipelineStatistics);
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT: return 2;
    case VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR: return 0;
    default: return 1;
  }
}

}  // namespace

bool storeOlderResults(const api::Record& command, const PinnedObjects& objects, bool idle,
                       state::WrittenQueries& queries, Stream& stream) {
  const auto* copy = command.get<api::CmdCopyQueryPoolResults>();
  if (!copy || !objects.get(api::idOf(copy->queryPool))) return true;
  const Object& pool = *objects.get(api::idOf(copy->queryPool));
  const size_t values = valuesPerQuery(*objects.infoOf<api::CreateQueryPool>(pool.id));
  for (uint32_t query = copy->firstQuery; query - copy->firstQuery < copy->queryCount; ++query) {
    if (!queries.isUnknown(pool.id, query)) continue;
    std::vector<uint64_t> words(values + 1);
    const size_t bytes = words.size() * sizeof(uint64_t);
    if (!idle || !values ||
        pool.device->next.call<api::GetQueryPoolResults>(pool.device->as<VkDevice>(), pool.as<VkQueryPool>(), query, 1U,
                                                         bytes, words.data(), bytes, state::kOlderResultFlags) < 0)
      return false;
    const api::GetQueryPoolResults asked{api::handleOf<VkDevice>(pool.device->id),
                                         copy->queryPool,
                                         query,
                                         1,
                                         bytes,
                                         words.data(),
                                         bytes,
                                         state::kOlderResultFlags};
    const api::Record record = api::Record::of(asked, api::CallId::TraceSetup);
    stream.writer().append(record);
    queries.apply(record);
  }
  return true;
}

}  // namespace vkscope::capture
