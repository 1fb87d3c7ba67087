#include "replay/engine/query_slots.h"

#include <bit>

namespace vkscope::engine {
namespace {

constexpr uint32_t kPoolSize = 1024;

}  // namespace

QuerySlots::~QuerySlots() {
  for (const auto& [handle, pool] : pools_) device_.vk.call<api::DestroyQueryPool>(device_.handle, handle, nullptr);
}

QuerySlots::Slot QuerySlots::take(uint32_t count) {
  if (!newest_ || pools_[newest_].used + count > kPoolSize) {
    const VkQueryPoolCreateInfo info{
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type_, kPoolSize, statistics_};
    device::require(device_.vk.call<api::CreateQueryPool>(device_.handle, &info, nullptr, &newest_),
                    "creating a query pool");
    pools_[newest_] = {};
    device_.filler->run(
        [&](VkCommandBuffer commands) { device_.vk.call<api::CmdResetQueryPool>(commands, newest_, 0U, kPoolSize); });
  }
  uint32_t& used = pools_[newest_].used;
  return {newest_, std::exchange(used, used + count)};
}

std::span<const uint64_t> QuerySlots::read(Slot slot, uint32_t count) {
  const size_t each = std::max(std::popcount(statistics_), 1);
  Pool& pool = pools_.at(slot.pool);
  if (pool.values.empty()) {
    pool.values.resize(pool.used * each);
    device::require(device_.vk.call<api::GetQueryPoolResults>(
                        device_.handle, slot.pool, 0U, pool.used, pool.values.size() * sizeof(uint64_t),
                        pool.values.data(), each * sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                    "reading queries");
  }
  return std::span(pool.values).subspan(slot.query * each, count * each);
}

}  // namespace vkscope::engine
