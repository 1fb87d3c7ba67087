// The lines of the program's own code that led to a finding, in a trace that has stacks.
#pragma once

#include <algorithm>

#include "protocol/parts/summary.h"
#include "replay/model/model.h"

namespace vkscope::plugins::insights {

// Innermost first. With no node, they are those that created the resource.
inline std::vector<protocol::ProgramLine> programLines(const model::Model& model, model::NodeIndex node, api::Id id) {
  // A scope's first calls are its own; further on come those of whatever it holds.
  constexpr model::NodeIndex kOpeningCalls = 4;
  if (const model::Resource* resource = model.findResource(id); resource && node == model::kRoot)
    node = resource->created;
  std::vector<protocol::ProgramLine> lines;
  if (node == model::kRoot) return lines;
  const model::NodeIndex end = std::clamp(model.tree()[node].end, node + 1, node + kOpeningCalls);
  for (model::NodeIndex at = node; at < end && lines.empty(); ++at)
    for (model::StackFrame& frame : model.stackOf(at))
      if (frame.inProject && frame.line)
        lines.push_back({std::move(frame.file), frame.line, std::move(frame.function)});
  return lines;
}

}  // namespace vkscope::plugins::insights
