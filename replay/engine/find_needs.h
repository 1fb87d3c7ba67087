// Walks the commands that a replay runs, and the objects that those reach, for what they need.
#pragma once

#include "replay/engine/needs.h"
#include "replay/model/access_table.h"

namespace vkscope::engine {

Needs findNeeds(const model::Model& model, const model::AccessTable& table, const model::CapturedDevice& captured);

}  // namespace vkscope::engine
