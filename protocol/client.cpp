#include "protocol/client.h"

namespace vkscope::protocol {

void Client::cancel(const Json& id) const { writeFrame(toBackend_, notification<CancelRequest>({.id = id})); }

Json Client::sendRequest(std::string_view method, Json params) {
  Json id{std::to_string(++lastId_)};
  Request request{.id = id, .method = std::string(method), .params = std::move(params)};
  if (onProgress) request.workDoneToken = id;
  if (!writeFrame(toBackend_, toText(request)))
    responses_.emplace(id.text, Fault{FaultCode::Io, "the backend takes no more requests"});
  return id;
}

std::optional<Fault> Client::hear() {
  const Outcome<std::optional<std::string>> frame = reader_.next();
  if (!frame) return frame.fault();
  const std::optional<std::string>& body = frame.value();
  if (!body) return Fault{FaultCode::Io, "the backend ended before it answered"};

  for (Message& message : parsePacket(*body).messages) {
    if (const auto* malformed = std::get_if<Malformed>(&message)) return malformed->answer.outcome.fault();
    if (auto* response = std::get_if<Response>(&message)) {
      // The backend could not tell which request it was refusing.
      if (response->id == Json{} && !response->outcome) return response->outcome.fault();
      responses_.emplace(response->id.text, std::move(response->outcome));
    } else if (const auto& event = std::get<Request>(message); event.method != Progress::name) {
      if (onEvent) onEvent(event);
    } else if (onProgress) {
      const Outcome<ProgressParams> progress = decode<ProgressParams>(event.params);
      if (!progress) return progress.fault();
      onProgress(progress.value());
    }
  }
  return std::nullopt;
}

Outcome<Json> Client::awaitResponse(const Json& id) {
  while (!hasAnswered(id))
    if (std::optional<Fault> fault = hear()) return *fault;
  return std::move(responses_.extract(id.text).mapped());
}

}  // namespace vkscope::protocol
