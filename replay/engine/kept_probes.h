// Keeps the step probes that were compiled last. Each reads its choice from its log, so it serves any invocation.
#pragma once

#include "replay/engine/probe_log.h"
#include "replay/engine/step_task.h"

namespace vkscope::engine {

struct KeptProbe {
  // All that the probed code depends on.
  struct Key {
    api::Id owner = 0;
    uint32_t stage = 0;
    spirv::StepSites::Purpose purpose{};
    spirv::WatchedPlace watched;  // Without what it reads from the log.
    bool primitives = false;
    bool multisampled = false;
    bool staged = false;
    bool isExact = false;

    bool operator==(const Key&) const = default;
  };

  KeptProbe(const BatchContext& batch, uint64_t logBytes)
      : log(batch.device, logBytes),
        variant(batch.objects, [this](spirv::Module& module, api::Id) { rewrite(module); }) {}

  ProbeLog log;
  ShaderVariant variant;
  std::function<void(spirv::Module&)> rewrite;  // Each task that runs the variant sets it first.
};

// They are the process's, as a worker has one replayer for its whole life. The device must be idle.
std::shared_ptr<KeptProbe> keptProbe(const KeptProbe::Key& key, const BatchContext& batch, uint64_t logBytes);

}  // namespace vkscope::engine
