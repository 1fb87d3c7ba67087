// The backend that one command calls: in this process, with progress on standard error and Ctrl-C as cancellation.
#pragma once

#include "backend/cli/plugins.h"
#include "backend/cli/progress_bar.h"
#include "backend/host.h"

namespace vkscope::cli {

class LocalBackend {
 public:
  template <class Method>
  typename Method::Result call(const typename Method::Params& params) {
    return host_.call<Method>(params, TerminalCaller().caller());
  }

  protocol::Outcome<protocol::Json> dispatch(std::string_view method, const protocol::Json& params) {
    return host_.dispatch(method, params, TerminalCaller().caller());
  }

 private:
  // Lasts for one call, and clears its progress line at the end.
  class TerminalCaller {
   public:
    TerminalCaller();
    TerminalCaller(const TerminalCaller&) = delete;
    TerminalCaller& operator=(const TerminalCaller&) = delete;
    ~TerminalCaller() = default;

    const plugins::Caller& caller() const { return caller_; }

   private:
    plugins::Caller caller_;
    ProgressBar bar_;
  };

  backend::Host host_{wantedPlugins()};
};

}  // namespace vkscope::cli
