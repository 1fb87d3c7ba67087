// The one serial order in which a replay does the trace's work.
#pragma once

#include "replay/model/tree.h"

namespace vkscope::model {

// Either one batch of a submit, or one record for the host to act on: a descriptor update, a query reset, memory to
// free, contents or an acceleration structure to restore, or a check.
struct Step {
  api::Id device = 0;
  // A batch runs the commands among the nodes from `node` up to `end`. A record comes just before `node`, or is it.
  NodeIndex node = kRoot;
  NodeIndex end = kRoot;
  uint32_t queueFamily = 0;
  api::Record record;

  bool isBatch() const { return !record; }
};

// The resource whose contents a record restores or checks; zero for any other record.
inline api::Id subjectOf(const api::Record& record) {
  if (const auto* check = record.get<api::TraceCheck>()) return check->resource;
  const bool restores = record.call == api::CallId::TraceBufferContents ||
                        record.call == api::CallId::TraceImageLayouts || record.call == api::CallId::TraceImageContents;
  return restores ? api::firstHandleOf(record) : 0;
}

}  // namespace vkscope::model
