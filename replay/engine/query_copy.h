// Records a copy of query results, some of which may be from before the capture.
#pragma once

#include "replay/device/functions.h"
#include "replay/state/queries.h"

namespace vkscope::engine {

// `live` has the driver's handles, and `pool` is the trace's id for its pool.
void recordQueryCopy(const device::Functions& vk, const api::CmdCopyQueryPoolResults& live, api::Id pool,
                     const state::WrittenQueries& queries);

}  // namespace vkscope::engine
