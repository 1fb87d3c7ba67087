// Where a replay stops for a node, and whether an image has contents there.
#pragma once

#include "replay/model/access_table.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {

// Just after the node itself, and so before its children.
model::Position positionAfter(const model::Model& model, model::NodeIndex node);

// Whether the pass that begins at the position clears the attachment, or loads contents that something has written.
bool beginsDefined(const model::Model& model, const model::AccessTable& table, const state::Attachment& attachment,
                   const model::Position& begin);

}  // namespace vkscope::engine
