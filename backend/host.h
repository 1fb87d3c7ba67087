// Holds the plugins and the open traces, and is the one door through which every front calls a method.
#pragma once

#include "backend/external/setup.h"
#include "plugins/sdk/methods.h"

namespace vkscope::backend {

namespace external {
class Roster;
}

using Plugin = void (*)(plugins::Methods&);

// Every plugin of this build.
std::vector<Plugin> builtInPlugins();

// Safe to call from several threads, and so from several clients.
class Host {
 public:
  explicit Host(const std::vector<Plugin>& plugins = builtInPlugins(), const external::Setup& setup = {});
  explicit Host(const external::Setup& setup) : Host(builtInPlugins(), setup) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  // Every failure comes back as a fault. A request that names no trace is about `subject`, if there is one.
  protocol::Outcome<protocol::Json> dispatch(std::string_view method, const protocol::Json& params,
                                             const plugins::Caller& caller,
                                             std::shared_ptr<plugins::Session> subject = nullptr);

  // For fronts in this process. A failure is thrown.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params, const plugins::Caller& caller) {
    return plugins::Context(methods_, sessions_, events_, caller).call<Method>(params);
  }

  // A front calls this once for each client, which then hears every event for as long as the result lives.
  [[nodiscard]] plugins::Events::Subscription subscribe(plugins::Events::Listener listener) {
    return {events_, std::move(listener)};
  }

  const plugins::Methods& methods() const { return methods_; }

 private:
  plugins::Methods methods_;
  plugins::Events events_;  // Before the sessions, whose background work announces events until they end.
  plugins::Sessions sessions_;
  std::unique_ptr<external::Roster> external_;  // Last, since third-party plugins are clients of the rest.
};

}  // namespace vkscope::backend
