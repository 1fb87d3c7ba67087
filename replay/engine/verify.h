// Replays a whole trace and compares it with what the program produced.
#pragma once

#include "replay/engine/replayer.h"

namespace vkscope::engine {

// Fills all but the device and the validation messages. `afterFirstReplay` is called when the first replay is over.
Verification verify(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity,
                    Fit fit, const std::function<void()>& afterFirstReplay);

}  // namespace vkscope::engine
