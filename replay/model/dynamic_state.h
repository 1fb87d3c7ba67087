// Which dynamic state a command sets, and which a pipeline leaves to commands.
#pragma once

#include <optional>
#include <span>

#include "replay/state/objects.h"

namespace vkscope::model {

// Of a draw. Nothing for any other call, and for a second way to set a state, such as vkCmdSetDepthBias2EXT.
std::optional<VkDynamicState> stateSetBy(api::CallId call);

// The state that is set along with this one, as the viewports are with their count. Else the same.
VkDynamicState twinOf(VkDynamicState state);

// Nothing for a pipeline that is linked from libraries: each of those decides for some states only.
std::optional<std::span<const VkDynamicState>> dynamicStatesOf(const state::Objects& objects, api::Id pipeline);

}  // namespace vkscope::model
