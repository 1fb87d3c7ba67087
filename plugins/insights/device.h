// What a rule that needs a device can reach: other plugins' methods, and the session's worker.
#pragma once

#include "plugins/sdk/context.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins::insights {

// It lives for one request.
struct Device {
  Context& context;
  Session& session;
  std::shared_ptr<engine::Worker> worker;
  Monitor monitor;   // Its progress is that of the rule that is running.
  std::string name;  // As the session has it.

  // The parameters need not name the trace.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params = {}) {
    return context.call<Method>(params);
  }
  engine::PlanResult run(const engine::Plan& plan) const { return worker->run(plan, monitor); }
};

}  // namespace vkscope::plugins::insights
