// The debugger's connection to a backend, in this process or in a named session, with progress and Ctrl-C.
#pragma once

#include <optional>
#include <string>

#include "protocol/client.h"
#include "protocol/parts/replay.h"
#include "replay/base/file.h"

namespace vkscope::debug {

// From now on Ctrl-C ends only what is being done: a call, or the line that is being typed.
void catchCtrlC();
// Whether it has come since this was last asked.
bool takeCtrlC();

// For one thread.
class Link {
 public:
  explicit Link(File socket);

  // Asks about `trace`, unless the parameters name another. A fault is thrown, and so is Ctrl-C, as Cancelled.
  template <class Method>
  typename Method::Result call(const typename Method::Params& given) {
    typename Method::Params params = given;  // NOLINT(performance-unnecessary-copy-initialization): most have a trace.
    if constexpr (requires { params.trace; })
      if (!params.trace) params.trace = trace.trace;
    const protocol::Pending<Method> pending = client_.send<Method>(params);
    await(pending.id, true);
    protocol::Outcome<typename Method::Result> outcome = client_.receive(pending);
    if (!outcome) raise(outcome.fault());
    return std::move(outcome).value();
  }

  // Loading is a first replay, which checks itself. It goes on between commands, and Ctrl-C does not end it.
  void beginLoading();
  void awaitLoading();
  // How far it is, while it goes on.
  std::optional<std::string> loading();
  const std::optional<std::string>& loadingFailure() const { return loadingFailure_; }

  // Sleeps, and takes what the backend sends meanwhile. Ctrl-C is thrown.
  void pause();
  // Takes what the backend has sent, without waiting.
  void listen();
  int descriptor() const { return lost_ ? -1 : socket_.descriptor(); }
  bool isLost() const { return lost_.has_value(); }

  protocol::OpenedTrace trace;

 private:
  [[noreturn]] static void raise(const protocol::Fault& fault);
  void await(const protocol::Json& id, bool cancels);

  File socket_;
  protocol::Client client_;
  std::optional<protocol::Pending<protocol::VerifyReplay>> loading_;
  std::optional<std::string> loadingFailure_;
  std::optional<protocol::Fault> lost_;
  std::map<std::string, protocol::WorkDone> progress_;  // By a request's id.
};

}  // namespace vkscope::debug
