// What a handler can reach while it answers one request: open traces, other plugins' methods, and its caller.
#pragma once

#include <any>
#include <functional>

#include "plugins/sdk/events.h"
#include "plugins/sdk/session.h"
#include "protocol/message.h"
#include "replay/base/monitor.h"

namespace vkscope::plugins {

class Context;
class Methods;

template <class Method>
using Handler = std::function<typename Method::Result(Context&, const typename Method::Params&)>;

// A front's side of one request.
struct Caller {
  Monitor monitor;
  // Called at most once, when the request no longer has to finish before the client's next one starts.
  std::function<void()> longWorkBegins = [] {};
};

// Lives for one request, on that request's thread, and is shared by the methods that it calls.
class Context {
 public:
  Context(const Methods& methods, Sessions& sessions, Events& events, const Caller& caller)
      : methods_(methods), sessions_(sessions), events_(events), caller_(caller) {}
  // For a part of a request that reports its progress in its own way. It has the sessions that the whole has taken.
  Context(const Context& whole, const Caller& caller)
      : methods_(whole.methods_),
        sessions_(whole.sessions_),
        events_(whole.events_),
        caller_(caller),
        used_(whole.used_) {}

  // For a part of a request that is about this session, current or not.
  Context(const Context& whole, std::shared_ptr<Session> session) : Context(whole, whole.caller_) {
    used_ = {std::move(session)};
    long_ = whole.long_;
  }

  Sessions& sessions() const { return sessions_; }
  // For work that goes on after the request. It outlives every session.
  Events& events() const { return events_; }
  // The session stays alive until the request ends. With no id it is the first that this request used, else the only
  // open one; so a handler that calls another method about its own trace need not name it.
  Session& session(const std::optional<std::string>& id);

  // A client's requests run one after another until they call this, so take the session first. It gives the monitor
  // that a worker needs, so nothing can wait for a device and hold up the queries behind it.
  const Monitor& beginLongWork();

  // Calls any plugin's method. Its failure is thrown as it was.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params) {
    return std::any_cast<const Handler<Method>&>(handlerOf(Method::name))(*this, params);
  }

  // To every client, without waiting for any.
  template <class Event>
  void announce(const typename Event::Params& params) {
    events_.announce(protocol::notification<Event>(params));
  }

 private:
  const std::any& handlerOf(std::string_view method) const;

  const Methods& methods_;
  Sessions& sessions_;
  Events& events_;
  const Caller& caller_;
  std::vector<std::shared_ptr<Session>> used_;
  bool long_ = false;
};

}  // namespace vkscope::plugins
