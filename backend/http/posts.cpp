#include "backend/http/posts.h"

namespace vkscope::http {

std::string Posts::answer(const protocol::Packet& packet, const std::function<bool()>& abandoned) {
  std::string body;
  const backend::Requester requester{.dispatch =
                                         [this](const protocol::Request& request, const plugins::Caller& caller) {
                                           return host_.dispatch(request.method, request.params, caller);
                                         },
                                     .sendReply = [&](const std::string& reply) { body = reply; },
                                     .sendProgress = [this](const std::string& event) { events_.add(event); },
                                     .abandoned = abandoned};
  for (const backend::Lane::Job& job : backend::jobsFor(packet, cancellations_, requester)) job([] {});
  return body;
}

}  // namespace vkscope::http
