// What a probe that counts invocations may rely on, in the device and in the state of a pipeline.
#pragma once

#include "replay/engine/replay_device.h"
#include "replay/model/command_state.h"
#include "replay/spirv/early_tests.h"

namespace vkscope::engine {

// Why these stages cannot count the lanes of their subgroups by ballots and sums, to come after "because"; else empty.
std::string whyNoSubgroups(const ReplayDevice& device, VkShaderStageFlagBits stage);

// Of every draw with this pipeline, or these shader objects.
spirv::EarlyTestsState earlyTestsStateOf(const model::Model& model, const std::vector<api::Id>& objects);

// After a geometry or mesh shader, a fragment has only the number that the shader may have given it.
bool fragmentsKnowPrimitives(const model::Model& model, const model::CommandState& state, const ReplayDevice& device);

}  // namespace vkscope::engine
