// Puts what a worker found into the protocol's words, and gives the verdict on it.
#pragma once

#include "protocol/parts/replay.h"
#include "replay/engine/plan.h"
#include "replay/model/model.h"

namespace vkscope::plugins {

protocol::Device describeDevice(const engine::DeviceInfo& device);

// A trace that was cut short may have lost the very work that wrote something.
protocol::Verdict verdictOn(const engine::Verification& found, bool cutShort = false);

protocol::Verification describeVerification(const model::Model& model, const engine::Verification& found,
                                            bool validated);

}  // namespace vkscope::plugins
