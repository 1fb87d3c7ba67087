// Changes the program's creation calls to suit a replay: offscreen, on one queue, and tied to nothing of the program's.
#pragma once

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

// What a layout becomes with no presentation, and with contents that arrive by copy.
VkImageLayout offscreenLayout(VkImageLayout layout);

void adaptCreation(api::RecordCopy& copy, const ReplayDevice& device);

}  // namespace vkscope::engine
