// VK_KHR_performance_query, with counters that follow by arithmetic from the commands inside a query. Two counters fit
// in a counter pass. A command cannot fail, so its misuse is refused when its command buffer ends.

#include <bit>
#include <set>

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

constexpr size_t kCountersInPass = 2;

struct Tally {
  int64_t draws = 0;
  int64_t dispatches = 0;
  int64_t vertices = 0;
  int64_t workgroups = 0;
  int64_t pixels = 0;  // Of the render areas.

  bool operator==(const Tally&) const = default;
};

struct Counter {
  const char* name;
  const char* description;
  VkPerformanceCounterUnitKHR unit;
  VkPerformanceCounterScopeKHR scope;
  VkPerformanceCounterStorageKHR storage;
  VkPerformanceCounterResultKHR (*value)(const Tally&);
  VkPerformanceCounterDescriptionFlagsKHR flags = 0;
};

using Result = VkPerformanceCounterResultKHR;
constexpr auto kOfCommand = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR;
constexpr auto kOfRenderPass = VK_PERFORMANCE_COUNTER_SCOPE_RENDER_PASS_KHR;
constexpr auto kOfCommandBuffer = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR;

// Each has another kind of storage.
constexpr std::array<Counter, 6> kCounters{{
    {"Vertices", "Vertices times instances, of direct draws.", VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR, kOfCommand,
     VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR,
     [](const Tally& in) { return Result{.uint64 = static_cast<uint64_t>(in.vertices)}; }},
    {"Workgroups", "Of direct dispatches.", VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR, kOfCommand,
     VK_PERFORMANCE_COUNTER_STORAGE_UINT32_KHR,
     [](const Tally& in) { return Result{.uint32 = static_cast<uint32_t>(in.workgroups)}; }},
    {"Cycles", "3 for a vertex, and 2^32 for a workgroup.", VK_PERFORMANCE_COUNTER_UNIT_CYCLES_KHR, kOfCommand,
     VK_PERFORMANCE_COUNTER_STORAGE_INT64_KHR,
     [](const Tally& in) { return Result{.int64 = (3 * in.vertices) + (in.workgroups << 32)}; },
     VK_PERFORMANCE_COUNTER_DESCRIPTION_CONCURRENTLY_IMPACTED_BIT_KHR},
    {"Busy", "12.5 for each draw or dispatch, up to 100.", VK_PERFORMANCE_COUNTER_UNIT_PERCENTAGE_KHR, kOfCommand,
     VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR,
     [](const Tally& in) {
       return Result{.float32 = std::min(100.0F, 12.5F * static_cast<float>(in.draws + in.dispatches))};
     },
     VK_PERFORMANCE_COUNTER_DESCRIPTION_PERFORMANCE_IMPACTING_BIT_KHR},
    {"Tile bytes", "4 for each pixel of a render area.", VK_PERFORMANCE_COUNTER_UNIT_BYTES_KHR, kOfRenderPass,
     VK_PERFORMANCE_COUNTER_STORAGE_FLOAT64_KHR,
     [](const Tally& in) { return Result{.float64 = 4.0 * static_cast<double>(in.pixels)}; }},
    {"Jobs", "Direct draws and dispatches.", VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR, kOfCommandBuffer,
     VK_PERFORMANCE_COUNTER_STORAGE_INT32_KHR,
     [](const Tally& in) { return Result{.int32 = static_cast<int32_t>(in.draws + in.dispatches)}; }},
}};

uint32_t passesFor(size_t counters) { return (counters + kCountersInPass - 1) / kCountersInPass; }

struct Pool {
  VkDevice device = VK_NULL_HANDLE;
  std::vector<uint32_t> counters;
  // By query and counter pass. A query that was never reset has no room for any.
  std::vector<std::vector<std::optional<Tally>>> queries;

  bool has(VkPerformanceCounterScopeKHR scope) const {
    return std::ranges::any_of(counters, [&](uint32_t each) { return kCounters[each].scope == scope; });
  }
};

using Query = std::pair<VkQueryPool, uint32_t>;

struct Recorded {
  std::map<VkDevice, uint64_t> locksAtBegin;
  bool hasCommands = false;
  bool mustEnd = false;
  bool inRenderPass = false;
  uint32_t views = 1;
  std::optional<Query> open;
  Tally tally;
  std::vector<std::pair<Query, Tally>> measured;
  std::set<Query> reset;
  std::string fault;

  void require(bool holds, const char* otherwise) {
    if (!holds && fault.empty()) fault = otherwise;
  }
};

struct Counting {
  std::map<VkQueryPool, Pool> pools;
  std::map<VkCommandBuffer, Recorded> recorded;
  std::map<VkDevice, uint64_t> locks;  // Each taking has a number of its own.
  uint64_t takings = 0;

  bool hasHeldLock(const Recorded& commands, VkDevice device) const {
    return locks.contains(device) && commands.locksAtBegin.contains(device) &&
           commands.locksAtBegin.at(device) == locks.at(device);
  }
};

Counting& counting() {
  static auto* counting = new Counting;
  return *counting;
}

Pool* findPool(VkQueryPool handle) {
  const auto found = counting().pools.find(handle);
  return found == counting().pools.end() ? nullptr : &found->second;
}

template <class Change>
void note(VkCommandBuffer commands, Change change) {
  if (!layer().settings.counters) return;
  const std::lock_guard lock(layer().mutex);
  Recorded& recorded = counting().recorded[commands];
  recorded.require(!recorded.mustEnd, "a query whose scope is a command buffer must end with its last command");
  change(recorded);
  recorded.hasCommands = true;
}

void enterPass(Recorded& recorded, const VkRect2D& area, uint32_t viewMask = 0) {
  recorded.inRenderPass = true;
  recorded.views = std::max(1, std::popcount(viewMask));
  recorded.tally.pixels += int64_t{area.extent.width} * area.extent.height;
}

// Of a draw, a dispatch, a barrier, or either end of a render pass.
template <class Call, class... Arguments>
void follow(VkCommandBuffer commands, Arguments... arguments) {
  note(commands, [&](Recorded& recorded) {
    [[maybe_unused]] const Call call{commands, arguments...};
    if constexpr (requires { call.vertexCount; }) {
      ++recorded.tally.draws;
      recorded.tally.vertices += int64_t{call.vertexCount} * call.instanceCount;
    } else if constexpr (requires { call.indexCount; }) {
      ++recorded.tally.draws;
      recorded.tally.vertices += int64_t{call.indexCount} * call.instanceCount;
    } else if constexpr (requires { call.groupCountX; }) {
      ++recorded.tally.dispatches;
      recorded.tally.workgroups += int64_t{call.groupCountX} * call.groupCountY * call.groupCountZ;
    } else if constexpr (requires { call.pRenderPassBegin; }) {
      enterPass(recorded, call.pRenderPassBegin->renderArea);
    } else if constexpr (requires { call.pRenderingInfo; }) {
      enterPass(recorded, call.pRenderingInfo->renderArea, call.pRenderingInfo->viewMask);
    } else if constexpr (Call::kId != api::CallId::CmdPipelineBarrier) {
      recorded.inRenderPass = false;
      recorded.views = 1;
    }
  });
  nextOf(commands).call<Call>(commands, arguments...);
}

template <class... Calls>
void followAll(Hooks& hooks) {
  (hook<Calls>(hooks, follow<Calls>), ...);
}

// True when the pool is one of performance queries, which the driver must not hear of.
template <class Change>
bool noteQuery(VkCommandBuffer commands, VkQueryPool handle, Change change) {
  bool isOwn = false;
  note(commands, [&](Recorded& recorded) {
    const Pool* pool = findPool(handle);
    isOwn = pool != nullptr;
    if (pool) change(recorded, *pool);
  });
  return isOwn;
}

void beginQuery(VkCommandBuffer commands, VkQueryPool handle, uint32_t query, VkQueryControlFlags flags) {
  const bool isOwn = noteQuery(commands, handle, [&](Recorded& recorded, const Pool& pool) {
    recorded.require(counting().hasHeldLock(recorded, pool.device),
                     "the profiling lock was not held when the command buffer began");
    recorded.require(query + recorded.views <= pool.queries.size(), "the pool has no such query");
    recorded.require(!recorded.open, "a performance query is active already");
    recorded.require(recorded.measured.empty() || recorded.measured[0].first.first == handle,
                     "a command buffer may use only one pool of performance queries");
    recorded.require(!pool.has(kOfCommandBuffer) || !recorded.hasCommands,
                     "a query whose scope is a command buffer must begin with its first command");
    recorded.require(!pool.has(kOfRenderPass) || !recorded.inRenderPass,
                     "a query whose scope is a render pass must begin outside one");
    recorded.open = {handle, query};
    recorded.tally = {};
  });
  if (!isOwn) nextOf(commands).call<api::CmdBeginQuery>(commands, handle, query, flags);
}

void endQuery(VkCommandBuffer commands, VkQueryPool handle, uint32_t query) {
  const bool isOwn = noteQuery(commands, handle, [&](Recorded& recorded, const Pool& pool) {
    recorded.require(std::exchange(recorded.open, {}) == Query(handle, query), "the query that ends is not active");
    recorded.require(!pool.has(kOfRenderPass) || !recorded.inRenderPass,
                     "a query whose scope is a render pass must end outside one");
    recorded.mustEnd = pool.has(kOfCommandBuffer);
    for (uint32_t view = 0; view < recorded.views; ++view)
      recorded.measured.emplace_back(Query(handle, query + view), recorded.tally);
  });
  if (!isOwn) nextOf(commands).call<api::CmdEndQuery>(commands, handle, query);
}

void resetQueries(VkCommandBuffer commands, VkQueryPool handle, uint32_t first, uint32_t count) {
  const bool isOwn = noteQuery(commands, handle, [&](Recorded& recorded, const Pool& pool) {
    recorded.require(first + count <= pool.queries.size(), "the pool has no such query");
    for (uint32_t query = first; query < first + count; ++query) recorded.reset.emplace(handle, query);
  });
  if (!isOwn) nextOf(commands).call<api::CmdResetQueryPool>(commands, handle, first, count);
}

VkResult endCommandBuffer(VkCommandBuffer commands) {
  const VkResult result = nextOf(commands).call<api::EndCommandBuffer>(commands);
  const std::lock_guard lock(layer().mutex);
  Recorded& recorded = counting().recorded[commands];
  recorded.require(!recorded.open, "a performance query is still active");
  for (const auto& [query, tally] : recorded.measured)
    recorded.require(!recorded.reset.contains(query), "a command buffer both resets and begins a performance query");
  return recorded.fault.empty() ? result : refuse(recorded.fault);
}

// A pool of another type lends its handle.
VkResult createPool(VkDevice device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* allocator,
                    VkQueryPool* handle) {
  const std::lock_guard lock(layer().mutex);
  if (info->queryType != VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR)
    return nextOf(device).call<api::CreateQueryPool>(device, info, allocator, handle);
  const auto* wanted = api::findChained<VkQueryPoolPerformanceCreateInfoKHR>(
      info->pNext, VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR);
  if (!ownFeaturesOf(device).counterPools) return refuse("performanceCounterQueryPools is not enabled");
  if (!wanted || !wanted->counterIndexCount) return refuse("a pool of performance queries names no counters");
  Pool pool{device, {wanted->pCounterIndices, wanted->pCounterIndices + wanted->counterIndexCount}};
  if (wanted->queueFamilyIndex >= layer().settings.families.size() ||
      !(layer().settings.families[wanted->queueFamilyIndex] & VK_QUEUE_GRAPHICS_BIT) ||
      std::ranges::max(pool.counters) >= kCounters.size())
    return refuse("the queue family has no such counter");
  pool.queries.resize(info->queryCount);
  const VkQueryPoolCreateInfo plain{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION, 1};
  const VkResult result = nextOf(device).call<api::CreateQueryPool>(device, &plain, allocator, handle);
  if (result == VK_SUCCESS) counting().pools[*handle] = std::move(pool);
  return result;
}

void destroyPool(VkDevice device, VkQueryPool handle, const VkAllocationCallbacks* allocator) {
  const std::lock_guard lock(layer().mutex);
  counting().pools.erase(handle);
  nextOf(device).call<api::DestroyQueryPool>(device, handle, allocator);
}

VkResult getResults(VkDevice device, VkQueryPool handle, uint32_t first, uint32_t count, size_t size, void* data,
                    VkDeviceSize stride, VkQueryResultFlags flags) {
  std::unique_lock lock(layer().mutex);
  const Pool* pool = findPool(handle);
  if (!pool) {
    lock.unlock();
    return nextOf(device).call<api::GetQueryPoolResults>(device, handle, first, count, size, data, stride, flags);
  }
  const size_t each = pool->counters.size() * sizeof(Result);
  if (flags & ~VkFlags{VK_QUERY_RESULT_WAIT_BIT}) return refuse("performance queries take no flag but that to wait");
  if (first + count > pool->queries.size() || (count > 1 && stride < each) || size < ((count - 1) * stride) + each)
    return refuse("the results of the performance queries do not fit");
  for (uint32_t i = 0; i < count; ++i) {
    const auto& passes = pool->queries[first + i];
    if (passes.empty() || std::ranges::count(passes, std::optional<Tally>()))
      return refuse(text("query {} has not been through every counter pass", first + i));
    if (std::ranges::count(passes, passes[0]) != std::ssize(passes))
      return refuse(text("the counter passes of query {} ran different work", first + i));
    auto* results = reinterpret_cast<Result*>(static_cast<char*>(data) + (i * stride));
    for (const uint32_t counter : pool->counters) *results++ = kCounters[counter].value(passes[0].value_or(Tally()));
  }
  return VK_SUCCESS;
}

VkResult listCounters(VkPhysicalDevice, uint32_t family, uint32_t* count, VkPerformanceCounterKHR* counters,
                      VkPerformanceCounterDescriptionKHR* descriptions) {
  const uint32_t all = layer().settings.families.at(family) & VK_QUEUE_GRAPHICS_BIT ? kCounters.size() : 0;
  *count = counters || descriptions ? std::min(*count, all) : all;
  for (uint32_t i = 0; i < *count; ++i) {
    const Counter& counter = kCounters[i];
    if (counters)
      counters[i] = {counters[i].sType, counters[i].pNext, counter.unit,
                     counter.scope,     counter.storage,   {static_cast<uint8_t>(i + 1)}};
    if (!descriptions) continue;
    descriptions[i] = {descriptions[i].sType, descriptions[i].pNext, counter.flags, {}, "Test layer"};
    std::string_view(counter.name).copy(descriptions[i].name, VK_MAX_DESCRIPTION_SIZE - 1);
    std::string_view(counter.description).copy(descriptions[i].description, VK_MAX_DESCRIPTION_SIZE - 1);
  }
  return *count < all ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult acquireLock(VkDevice device, const VkAcquireProfilingLockInfoKHR*) {
  const std::lock_guard lock(layer().mutex);
  if (layer().settings.lockIsTaken || !counting().locks.empty()) return VK_TIMEOUT;
  counting().locks[device] = ++counting().takings;
  return VK_SUCCESS;
}

void releaseLock(VkDevice device) {
  const std::lock_guard lock(layer().mutex);
  if (!counting().locks.erase(device)) refuse("the profiling lock that is released is not held");
}

}  // namespace

void beginCounting(VkCommandBuffer commands) { counting().recorded[commands] = {counting().locks}; }

VkResult countBatch(const void* submitChain, std::span<const VkCommandBuffer> commandBuffers) {
  const auto* given = api::findChained<VkPerformanceQuerySubmitInfoKHR>(
      submitChain, VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR);
  const uint32_t pass = given ? given->counterPassIndex : 0;
  for (VkCommandBuffer commands : commandBuffers) {
    const Recorded& recorded = counting().recorded[commands];
    if (!recorded.fault.empty()) return refuse(recorded.fault);
    for (const auto& [handle, query] : recorded.reset)
      if (Pool* pool = findPool(handle)) pool->queries[query].assign(passesFor(pool->counters.size()), std::nullopt);
    for (const auto& [query, tally] : recorded.measured) {
      Pool* pool = findPool(query.first);
      if (!pool) return refuse("the pool of performance queries has been destroyed");
      if (!counting().hasHeldLock(recorded, pool->device)) return refuse("the profiling lock has been released");
      if (pass >= passesFor(pool->counters.size())) return refuse(text("there is no counter pass {}", pass));
      auto& passes = pool->queries[query.second];
      if (passes.empty() || passes[pass]) return refuse(text("query {} has not been reset", query.second));
      passes[pass] = tally;
    }
  }
  return VK_SUCCESS;
}

void addCounterHooks(Hooks& hooks) {
  using namespace api;
  followAll<CmdDraw, CmdDrawIndexed, CmdDispatch, CmdPipelineBarrier, CmdBeginRenderPass, CmdBeginRenderPass2,
            CmdBeginRendering, CmdEndRenderPass, CmdEndRenderPass2, CmdEndRendering>(hooks);
  hook<CmdBeginQuery>(hooks, beginQuery);
  hook<CmdEndQuery>(hooks, endQuery);
  hook<CmdResetQueryPool>(hooks, resetQueries);
  hook<EndCommandBuffer>(hooks, endCommandBuffer);
  hook<CreateQueryPool>(hooks, createPool);
  hook<DestroyQueryPool>(hooks, destroyPool);
  hook<GetQueryPoolResults>(hooks, getResults);
  hook<AcquireProfilingLockKHR>(hooks, acquireLock);
  hook<ReleaseProfilingLockKHR>(hooks, releaseLock);
  hook<EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR>(hooks, listCounters);
  hook<GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR>(
      hooks, [](VkPhysicalDevice, const VkQueryPoolPerformanceCreateInfoKHR* info, uint32_t* passes) {
        *passes = passesFor(info->counterIndexCount);
      });
}

}  // namespace vkscope::gpu_like
