// What the parts of the adapter share: the way to the backend's methods, and the way to the editor.
#pragma once

#include <nlohmann/json.hpp>

#include "backend/host.h"
#include "protocol/framing.h"

namespace vkscope::dap {

// Keeps a call's arguments in the specification's order.
using Json = nlohmann::ordered_json;

// For one thread. The host and the caller must outlive it.
class Link {
 public:
  Link(backend::Host& host, const plugins::Caller& caller, int output)
      : host_(host), caller_(caller), output_(output) {}

  template <class Method>
  typename Method::Result call(const typename Method::Params& params) {
    return host_.call<Method>(params, caller_);
  }

  // An editor that has gone is noticed at the end of the input.
  void send(Json message) {
    message["seq"] = ++sent_;
    protocol::writeFrame(output_, message.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  void announce(const char* event, const Json& body) { send({{"type", "event"}, {"event", event}, {"body", body}}); }
  // A line in the editor's debug console.
  void say(const std::string& line, const char* category = "console") {
    announce("output", {{"category", category}, {"output", line + "\n"}});
  }

 private:
  backend::Host& host_;
  const plugins::Caller& caller_;
  int output_;
  uint64_t sent_ = 0;
};

}  // namespace vkscope::dap
