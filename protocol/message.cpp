#include "protocol/message.h"

#include <nlohmann/json.hpp>

#include "protocol/convert.h"

namespace vkscope::protocol {
namespace {

using nlohmann::json;

constexpr size_t kMaxBatch = 10000;

Malformed invalid(Json id, const std::string& problem) {
  return {{std::move(id), Fault{FaultCode::InvalidRequest, problem}}};
}

Message responseFrom(json& message, Json id) {
  // Writers of JSON-RPC 1.0 give both members, and one is null.
  json& error = message["error"];
  if (error.is_null() && message.contains("result")) return Response{std::move(id), Json{message["result"].dump()}};
  if (!error.is_object() || !error["code"].is_number_integer() || !error["message"].is_string())
    return invalid(std::move(id), R"("error" must have a "code" and a "message")");
  return Response{std::move(id), Fault{FaultCode{error["code"].get<int>()}, error["message"].get<std::string>()}};
}

Message messageFrom(json& message) {
  if (!message.is_object()) return invalid({}, "a request must be a JSON object");
  std::optional<Json> id;
  if (const auto found = message.find("id"); found != message.end()) {
    if (!found->is_string() && !found->is_number() && !found->is_null())
      return invalid({}, R"("id" must be a string, a number or null)");
    id = Json{found->dump()};
  }
  const Json answerId = id.value_or(Json{});
  if (message["jsonrpc"] != "2.0") return invalid(answerId, R"(a request must have "jsonrpc": "2.0")");
  if (id && !message.contains("method") && (message.contains("result") || message.contains("error")))
    return responseFrom(message, answerId);
  if (!message["method"].is_string()) return invalid(answerId, R"(a request must have a "method" that is a string)");

  Request request{.id = id, .method = message["method"].get<std::string>()};
  json& params = message["params"];
  if (!params.is_null() && !params.is_structured()) return invalid(answerId, R"("params" must be an object)");
  if (const auto token = params.find("workDoneToken"); token != params.end()) {
    if (!token->is_null()) request.workDoneToken = Json{token->dump()};
    params.erase(token);
  }
  // Lua and PHP write an empty object as an empty list.
  if (!params.empty()) request.params = {params.dump()};
  return request;
}

}  // namespace

Packet parsePacket(std::string_view text) {
  json document;
  if (std::optional<Fault> fault = parseInto(document, text)) return {.messages = {Malformed{{{}, std::move(*fault)}}}};
  if (!document.is_array()) return {.messages = {messageFrom(document)}};
  if (document.empty() || document.size() > kMaxBatch)
    return {.messages = {invalid({}, "a batch must hold from 1 to " + std::to_string(kMaxBatch) + " requests")}};
  Packet packet{.batch = true};
  for (json& message : document) packet.messages.push_back(messageFrom(message));
  return packet;
}

std::string toText(const Request& request) {
  std::string text = R"({"jsonrpc":"2.0",)";
  if (request.id) text += R"("id":)" + request.id->text + ",";
  text += R"("method":)" + quote(request.method).text + R"(,"params":)";
  if (!request.workDoneToken) return text + request.params.text + "}";
  json params = json::parse(request.params.text);
  params["workDoneToken"] = json::parse(request.workDoneToken->text);
  return text + params.dump() + "}";
}

std::string toText(const Response& response) {
  const std::string start = R"({"jsonrpc":"2.0","id":)" + response.id.text;
  if (response.outcome) return start + R"(,"result":)" + response.outcome.value().text + "}";
  const Fault& fault = response.outcome.fault();
  return start + R"(,"error":{"code":)" + std::to_string(static_cast<int>(fault.code)) + R"(,"message":)" +
         quote(fault.message).text + "}}";
}

}  // namespace vkscope::protocol
