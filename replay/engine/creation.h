// Changes the program's creation calls to suit a replay: offscreen, on one queue, and tied to nothing of the program's.
#pragma once

#include "replay/engine/replay_device.h"

namespace vkscope::engine {

// What a layout becomes with no presentation, and with contents that arrive by copy.
VkImageLayout offscreenLayout(VkImageLayout layout);

// Whether a replay does without this chained structure.
bool isLeftOut(VkStructureType structureType);

// It also drops any usage, flag or tiling that the device lacks. What the work really does with a resource is among the
// trace's needs, so on a device that fits, nothing that is dropped is missed.
void adaptCreation(api::RecordCopy& copy, const Offer& offer);
inline void adaptCreation(api::RecordCopy& copy, const ReplayDevice& device) { adaptCreation(copy, device.offer); }

}  // namespace vkscope::engine
