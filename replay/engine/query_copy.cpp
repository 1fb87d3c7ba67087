#include "replay/engine/query_copy.h"

#include <utility>

#include "replay/device/transfer.h"

namespace vkscope::engine {
namespace {

void writeResult(const device::Functions& vk, const api::CmdCopyQueryPoolResults& copy, uint64_t offset,
                 std::span<const uint64_t> result) {
  const size_t each = copy.flags & VK_QUERY_RESULT_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
  if (!(copy.flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)) result = result.first(result.size() - 1);
  Bytes bytes;
  for (const uint64_t& value : result) std::ranges::copy(bytesOf(&value).first(each), std::back_inserter(bytes));
  vk.call<api::CmdUpdateBuffer>(copy.commandBuffer, copy.dstBuffer, offset, bytes.size(), bytes.data());
}

}  // namespace

void recordQueryCopy(const device::Functions& vk, const api::CmdCopyQueryPoolResults& live, api::Id pool,
                     const state::WrittenQueries& queries) {
  const uint64_t end = uint64_t{live.firstQuery} + live.queryCount;
  bool updated = false;
  for (uint64_t query = live.firstQuery, next = 0; query < end; query = next) {
    const uint64_t offset = live.dstOffset + ((query - live.firstQuery) * live.stride);
    next = query + 1;
    if (const std::vector<uint64_t>* result = queries.olderResult(pool, query)) {
      // The program's barriers are for a copy, which is another stage than an update.
      if (!std::exchange(updated, true)) device::fullBarrier(vk, live.commandBuffer);
      writeResult(vk, live, offset, *result);
      continue;
    }
    const bool written = queries.isWritten(pool, query);
    while (next < end && queries.isWritten(pool, next) == written && !queries.olderResult(pool, next)) ++next;
    // With one queue, a wait for a query that nothing has written yet would never end, and there is nothing to copy.
    if (!written && (live.flags & VK_QUERY_RESULT_WAIT_BIT)) continue;
    vk.call<api::CmdCopyQueryPoolResults>(live.commandBuffer, live.queryPool, uint32_t(query), uint32_t(next - query),
                                          live.dstBuffer, offset, live.stride, live.flags);
  }
  if (updated) device::fullBarrier(vk, live.commandBuffer);
}

}  // namespace vkscope::engine
