// How well each device suits a trace.
#pragma once

#include "replay/engine/instance.h"
#include "replay/model/access_table.h"

namespace vkscope::engine {

// Best first; with no model, by kind of device alone.
std::vector<DeviceInfo> rankDevices(const Instance& instance, const model::Model* model,
                                    const model::AccessTable* table);

// The best one that the user's choice allows. Fails, saying why, when there is none that can replay.
DeviceInfo chooseDevice(const std::vector<DeviceInfo>& ranked, std::string_view choice);

}  // namespace vkscope::engine
