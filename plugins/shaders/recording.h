// What the device logged for one choice of invocation. Every method that reads a run shares it.
#pragma once

#include "plugins/sdk/context.h"
#include "plugins/shaders/choice.h"
#include "replay/spirv/step_sites.h"

namespace vkscope::plugins::shaders {

// All the invocations that fit one choice.
struct Recording {
  spirv::StepSites sites;
  spirv::SourceMap lines;
  engine::StepRuns found;
  std::vector<protocol::ShaderInvocation> runs;
  std::vector<std::string> warnings;
  uint32_t logs = 1;

  // For a run that is cut short: what goes on from there, and what to tell the user.
  std::optional<uint32_t> moreLogs(size_t run) const;
  std::string whyCutShort(size_t run) const;
};

// It replays only for a choice that is not among the last few.
std::shared_ptr<const Recording> recordingOf(Session& session, const Choice& choice, const Monitor& monitor);
// The run that was asked for, or else the choice's favourite. Fails with InvalidParams.
size_t chooseRun(const Recording& recording, const Choice& choice, std::optional<uint32_t> wanted);
// As JSON.
std::string spellNumber(spirv::Scalar scalar, const spirv::Number& number);

}  // namespace vkscope::plugins::shaders
