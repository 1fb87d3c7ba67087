#include "backend/http/posts.h"

#include "backend/progress.h"

namespace vkscope::http {

using protocol::Json;
using protocol::Outcome;

std::string Posts::answer(const protocol::Packet& packet, const std::function<bool()>& abandoned) {
  std::vector<protocol::Response> responses;
  for (const protocol::Message& message : packet.messages) {
    if (const auto* malformed = std::get_if<protocol::Malformed>(&message)) responses.push_back(malformed->answer);
    if (const auto* request = std::get_if<protocol::Request>(&message)) {
      Outcome<Json> outcome =
          request->method == protocol::CancelRequest::name ? cancel(*request) : run(*request, abandoned);
      if (request->id) responses.push_back({*request->id, std::move(outcome)});
    }
  }
  if (responses.empty()) return "";
  return packet.batch ? toText(responses) : toText(responses.front());
}

Outcome<Json> Posts::cancel(const protocol::Request& request) {
  const auto params = protocol::decode<protocol::CancelRequestParams>(request.params);
  if (!params) return params.fault();
  const std::scoped_lock lock(mutex_);
  for (auto [flag, end] = cancelled_.equal_range(params.value().id.text); flag != end; ++flag) flag->second = true;
  return Json{};
}

Outcome<Json> Posts::run(const protocol::Request& request, const std::function<bool()>& abandoned) {
  std::unique_lock lock(mutex_);
  const auto flag = cancelled_.emplace(request.id ? request.id->text : "", false);
  lock.unlock();

  backend::ProgressEvents progress(request, [this](const std::string& event) { events_.add(event); });
  plugins::Caller caller;
  caller.monitor.progress = [&](const std::string& message, double fraction) { progress.report(message, fraction); };
  caller.monitor.cancelled = [&] {
    const std::scoped_lock reading(mutex_);
    return flag->second || abandoned();
  };
  caller.longWorkBegins = [&] { progress.begin(); };
  Outcome<Json> outcome = host_.dispatch(request.method, request.params, caller);
  progress.end();

  lock.lock();
  cancelled_.erase(flag);
  return outcome;
}

}  // namespace vkscope::http
