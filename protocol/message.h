// JSON-RPC 2.0 messages, to and from their text.
#pragma once

#include "protocol/json.h"

namespace vkscope::protocol {

struct Request {
  std::optional<Json> id;  // Nothing for a notification.
  std::string method;
  Json params{"{}"};
  std::optional<Json> workDoneToken;  // On the wire it is one of the parameters.
};

struct Response {
  Json id;
  Outcome<Json> outcome;
};

// Neither a request nor a response, with the answer that the specification asks for.
struct Malformed {
  Response answer;
};

using Message = std::variant<Request, Response, Malformed>;

// What one frame holds: a message, or a batch of at least one.
struct Packet {
  bool batch = false;
  std::vector<Message> messages;
};

Packet parsePacket(std::string_view text);

std::string toText(const Request& request);
std::string toText(const Response& response);

// The text of an event, or of another request that wants no answer.
template <class Method>
std::string notification(const typename Method::Params& params) {
  return toText(Request{.method = std::string(Method::name), .params = encode(params)});
}

}  // namespace vkscope::protocol
