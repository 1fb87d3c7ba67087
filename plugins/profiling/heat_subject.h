// Which draws or dispatches a heat map is of, and where their cells lie in its picture.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/spirv/heat_grid.h"

namespace vkscope::plugins {

struct HeatSubject {
  model::NodeIndex pass = model::kRoot;
  std::vector<model::NodeIndex> actions;  // In execution order.
  bool draws = false;
  std::string reason;  // Why there are no actions.
};

// Fails with InvalidParams for a path that names nothing.
HeatSubject findHeatSubject(Session& session, const std::string& node, const std::optional<std::string>& pipeline);

// That of the pass's attachments. Nothing when only a replay can tell.
std::optional<spirv::HeatGrid> gridOfAttachments(const model::Model& model, const HeatSubject& subject);

// A picture holds the cells in their own order, in rows of this many. The layers of a dispatch so stand below one
// another, and one that would be a thin strip is folded.
uint32_t pictureWidthOf(const spirv::HeatGrid& grid);

}  // namespace vkscope::plugins
