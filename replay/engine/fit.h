// What a trace asks of a device, and how well each device answers.
#pragma once

#include "replay/api/structures.h"
#include "replay/engine/instance.h"
#include "replay/model/access_table.h"

namespace vkscope::engine {

// The program's device, less presentation and whatever else a replay does without.
struct Requirements {
  explicit Requirements(const model::CapturedDevice& captured);

  api::RecordCopy creation;  // Its chain holds only features.
  std::vector<const char*> extensions;
  uint32_t version;

  VkDeviceCreateInfo& info() { return api::edit(*creation.as<api::CreateDevice>().pCreateInfo); }
};

// Best first; with no model, by kind of device alone.
std::vector<DeviceInfo> rankDevices(const Instance& instance, const model::Model* model,
                                    const model::AccessTable* table);

// The best one that the user's choice allows. Fails, saying why, when there is none that can replay.
DeviceInfo chooseDevice(const std::vector<DeviceInfo>& ranked, std::string_view choice);

}  // namespace vkscope::engine
