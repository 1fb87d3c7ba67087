// The program's own queries, as far as they stand in the way of ours.
#pragma once

#include <set>

#include "replay/model/model.h"

namespace vkscope::engine {

struct QueryEdge {
  api::Id pool = 0;
  bool begins = false;
};

// Nothing unless the command begins or ends a query.
std::optional<QueryEdge> queryEdgeOf(const api::Record& command);

// Those whose results the trace copies to a buffer. Queries in any other pool can be left out of a replay with no
// effect on it, since what the host made of their results is in the trace.
std::set<api::Id> copiedQueryPools(const model::Tree& tree);

}  // namespace vkscope::engine
