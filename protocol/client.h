// A typed, synchronous client of a backend: `client.call<protocol::GetSummary>({})`.
#pragma once

#include <functional>
#include <map>

#include "protocol/framing.h"
#include "protocol/message.h"
#include "protocol/parts/connection.h"

namespace vkscope::protocol {

// A request that has been sent, and whose response has not been taken.
template <class Method>
struct Pending {
  Json id;
};

// For one thread, and for a backend of the same version: a result with an unknown field is a fault. It does not own
// the descriptors.
class Client {
 public:
  Client(int fromBackend, int toBackend) : reader_(fromBackend, kMaxResponseBytes), toBackend_(toBackend) {}

  // Throws the message of a fault.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params) {
    return attempt<Method>(params).value();
  }

  template <class Method>
  Outcome<typename Method::Result> attempt(const typename Method::Params& params) {
    return receive(send<Method>(params));
  }

  // Does not wait. With `onProgress` set it asks for progress, with the request's id as the token.
  template <class Method>
  Pending<Method> send(const typename Method::Params& params) {
    return {sendRequest(Method::name, encode(params))};
  }

  // Responses to other requests that come first are kept.
  template <class Method>
  Outcome<typename Method::Result> receive(const Pending<Method>& pending) {
    const Outcome<Json> outcome = awaitResponse(pending.id);
    if (!outcome) return outcome.fault();
    return decode<typename Method::Result>(outcome.value());
  }

  void cancel(const Json& id) const;

  // For a client that also waits for other things: `hear` takes one message, or says why the connection is over.
  const FrameReader& reader() const { return reader_; }
  std::optional<Fault> hear();
  bool hasAnswered(const Json& id) const { return responses_.contains(id.text); }

  // Called from inside `receive` and `hear`. They may send, but not receive.
  std::function<void(const ProgressParams&)> onProgress;
  std::function<void(const Request&)> onEvent;  // Every other event.

 private:
  static constexpr size_t kMaxResponseBytes = size_t{1} << 30U;

  Json sendRequest(std::string_view method, Json params);
  Outcome<Json> awaitResponse(const Json& id);

  FrameReader reader_;
  int toBackend_;
  uint64_t lastId_ = 0;
  std::map<std::string, Outcome<Json>> responses_;
};

}  // namespace vkscope::protocol
