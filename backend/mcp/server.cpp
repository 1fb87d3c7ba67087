#include "backend/mcp/server.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <functional>
#include <memory>
#include <utility>

#include "backend/lane.h"
#include "backend/mcp/toolbox.h"
#include "backend/requests.h"
#include "protocol/framing.h"
#include "protocol/message.h"
#include "protocol/spelling.h"

namespace vkscope::mcp {
namespace {

using protocol::FaultCode;

// From this revision on there is no handshake, and each request names its revision.
constexpr std::string_view kNewest = "2026-07-28";
constexpr std::array<std::string_view, 4> kWithHandshake{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr FaultCode kUnsupportedVersion{-32022};
constexpr const char* kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr const char* kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";
constexpr const char* kSubscriptionKey = "io.modelcontextprotocol/subscriptionId";

// A JSON-RPC error. A tool's own failure is a result, so that the model sees it.
struct Refusal : std::runtime_error {
  Refusal(FaultCode code, const std::string& message) : std::runtime_error(message), code(code) {}
  FaultCode code;
};

// Null when it is absent.
Json memberOf(const Json& object, const char* name) { return object.contains(name) ? object[name] : Json(); }

Json supportedVersions() {
  Json versions = kWithHandshake;
  versions.insert(versions.begin(), Json(kNewest));
  return versions;
}

// An id is never null here: an error for a message whose id cannot be read has none.
std::string errorText(const Json& id, FaultCode code, const std::string& message, const Json& data = {}) {
  Json response{{"jsonrpc", "2.0"}, {"id", id}, {"error", {{"code", static_cast<int>(code)}, {"message", message}}}};
  if (id.is_null()) response.erase("id");
  if (!data.is_null()) response["error"]["data"] = data;
  return toText(response);
}

// Whether a request is of the newest revision. One that says nothing of that is served as the earlier ones are.
bool isStateless(const std::string& method, const Json& meta) {
  const Json version = memberOf(meta, kVersionKey);
  const bool isNewMethod = method == "server/discover" || method == "subscriptions/listen";
  if (method == "initialize" || version.is_null()) return isNewMethod;
  if (!version.is_string())
    throw Refusal(FaultCode::InvalidParams, text("\"_meta\" must have the string \"{}\"", kVersionKey));
  const Json supported = supportedVersions();
  if (std::find(supported.begin(), supported.end(), version) == supported.end())
    throw Refusal(kUnsupportedVersion, "Unsupported protocol version");
  if (version == kNewest && !memberOf(meta, kCapabilitiesKey).is_object())
    throw Refusal(FaultCode::InvalidParams, text("\"_meta\" must have the object \"{}\"", kCapabilitiesKey));
  return version == kNewest || isNewMethod;
}

// A line that is too long is given as far as one byte past the limit.
void readLines(int input, const std::function<bool()>& stopping, const std::function<void(std::string_view)>& take) {
  std::string line;
  std::string chunk(size_t{1} << 16U, '\0');
  while (!stopping()) {
    // A signal that another thread takes does not end the wait.
    pollfd state{input, POLLIN, 0};
    if (poll(&state, 1, 500) <= 0) continue;
    const ssize_t got = read(input, chunk.data(), chunk.size());
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (got <= 0) return take(line);
    for (std::string_view rest(chunk.data(), got); !rest.empty();) {
      const size_t end = std::min(rest.find('\n'), rest.size());
      line += rest.substr(0, std::min(end, protocol::kMaxRequestBytes + 1 - line.size()));
      if (end == rest.size()) break;
      take(std::exchange(line, {}));
      rest.remove_prefix(end + 1);
    }
  }
}

// The thread that reads runs no tool, so a cancellation or a ping is seen at once.
class Server {
 public:
  Server(backend::Host& host, const Settings& settings, int output, const std::function<bool()>& stopping)
      : toolbox_(host, settings), output_(output, backend::Output::Framing::Lines), stopping_(stopping) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { inputEnded_ = true; }

  void accept(std::string_view line) {
    if (line.size() > protocol::kMaxRequestBytes) {
      output_.send(errorText(nullptr, FaultCode::ParseError,
                             text("a line is over the limit of {} bytes", protocol::kMaxRequestBytes)));
      return;
    }
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
    const protocol::Packet packet = protocol::parsePacket(line);
    const auto reply = std::make_shared<backend::Reply>(packet, std::bind_front(&backend::Output::send, &output_));
    for (const protocol::Message& message : packet.messages) {
      if (const auto* malformed = std::get_if<protocol::Malformed>(&message)) {
        const protocol::Fault& fault = malformed->answer.outcome.fault();
        reply->add(errorText(Json::parse(malformed->answer.id.text), fault.code, fault.message));
      }
      const auto* request = std::get_if<protocol::Request>(&message);
      if (!request) continue;
      const Json params = Json::parse(request->params.text);
      if (request->id)
        start({reply, Json::parse(request->id->text)}, *request, params);
      else if (request->method == "notifications/cancelled")
        cancel(memberOf(params, "requestId"));
    }
  }

  void endSubscriptions() {
    for (const Asked& each : std::exchange(subscriptions_, {})) {
      const Json meta{{kSubscriptionKey, each.id}};
      notify("notifications/cancelled", {{"_meta", meta}, {"requestId", each.id}});
      respond(each, {{"_meta", meta}});
    }
  }

 private:
  // A request that is owed a response.
  struct Asked {
    std::shared_ptr<backend::Reply> reply;
    Json id;
    bool stateless = false;
  };

  void notify(const char* method, const Json& params) {
    output_.send(toText({{"jsonrpc", "2.0"}, {"method", method}, {"params", params}}));
  }

  void cancel(const Json& id) {
    cancellations_.cancel({id.dump()});
    const auto subscription = std::ranges::find(subscriptions_, id, &Asked::id);
    if (subscription == subscriptions_.end()) return;
    subscription->reply->leaveOut();
    subscriptions_.erase(subscription);
  }

  Json identity() const { return {{"name", "vkscope"}, {"version", toolbox_.version()}}; }

  void respond(const Asked& asked, Json result) const {
    if (asked.stateless) {
      result["resultType"] = "complete";
      result["_meta"]["io.modelcontextprotocol/serverInfo"] = identity();
    }
    asked.reply->add(toText({{"jsonrpc", "2.0"}, {"id", asked.id}, {"result", std::move(result)}}));
  }

  void start(Asked asked, const protocol::Request& request, const Json& params) {
    const Json meta = memberOf(params, "_meta");
    try {
      if (asked.id.is_null()) throw Refusal(FaultCode::InvalidRequest, R"("id" must be a string or an integer)");
      asked.stateless = isStateless(request.method, meta);
      if (request.method == "tools/call") return startTool(asked, request, params);
      if (request.method == "subscriptions/listen") return subscribe(asked);
      respond(asked, answerAtOnce(request.method, params, asked.stateless));
    } catch (const Refusal& refusal) {
      Json data;
      if (refusal.code == kUnsupportedVersion)
        data = {{"supported", supportedVersions()}, {"requested", memberOf(meta, kVersionKey)}};
      asked.reply->add(errorText(asked.id, refusal.code, refusal.what(), data));
    } catch (const std::exception& problem) {
      asked.reply->add(errorText(asked.id, FaultCode::Internal, problem.what()));
    }
  }

  // The tools never change, so there is nothing to hear.
  void subscribe(const Asked& asked) {
    notify("notifications/subscriptions/acknowledged",
           {{"_meta", {{kSubscriptionKey, asked.id}}}, {"notifications", Json::object()}});
    subscriptions_.push_back(asked);
  }

  Json answerAtOnce(const std::string& method, const Json& params, bool stateless) const {
    if (method == "ping") return Json::object();
    Json result;
    if (method == "tools/list") {
      const Json cursor = memberOf(params, "cursor");
      if (cursor.is_string() ? !cursor.get<std::string>().empty() : !cursor.is_null())
        throw Refusal(FaultCode::InvalidParams, "the tools are one page, so there is no such \"cursor\"");
      result["tools"] = toolbox_.describe();
    } else if (method == "initialize" || method == "server/discover") {
      result = {{"capabilities", {{"tools", Json::object()}}}, {"instructions", toolbox_.instructions()}};
    } else {
      throw Refusal(FaultCode::MethodNotFound,
                    text("there is no method \"{}\"; this server has only tools", protocol::shortened(method)));
    }
    if (method == "initialize") {
      const Json wanted = memberOf(params, "protocolVersion");
      const bool known = std::ranges::any_of(kWithHandshake, [&](std::string_view each) { return wanted == each; });
      result.update({{"protocolVersion", known ? wanted : Json(kWithHandshake.front())}, {"serverInfo", identity()}});
    }
    if (method == "server/discover") result["supportedVersions"] = supportedVersions();
    // Another start of the server may have other flags.
    if (stateless) result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
    return result;
  }

  static const Tool& toolNamed(const Json& name) {
    const std::string wanted = name.is_string() ? name.get<std::string>() : "";
    std::vector<std::string_view> names;
    for (const Tool& tool : allTools()) {
      if (tool.name == wanted) return tool;
      names.push_back(tool.name);
    }
    throw Refusal(FaultCode::InvalidParams,
                  text("there is no tool \"{}\"{}", protocol::shortened(wanted), protocol::suggestion(wanted, names)));
  }

  void startTool(const Asked& asked, const protocol::Request& request, const Json& params) {
    const Tool* tool = &toolNamed(memberOf(params, "name"));
    if (const Json arguments = memberOf(params, "arguments"); !arguments.is_object() && !arguments.is_null())
      throw Refusal(FaultCode::InvalidParams, "\"arguments\" must be an object");
    const backend::Cancellations::Flag cancelled = cancellations_.enter(request);
    lane_.post([this, asked, params, tool, cancelled](const backend::Lane::StepAside& stepAside) {
      Json result = *cancelled ? Json() : runTool(*tool, params, *cancelled, stepAside);
      *cancelled ? asked.reply->leaveOut() : respond(asked, std::move(result));
    });
  }

  Json runTool(const Tool& tool, const Json& params, const std::atomic<bool>& cancelled,
               const backend::Lane::StepAside& stepAside) {
    const Json token = memberOf(memberOf(params, "_meta"), "progressToken");
    // Progress must rise with each notification, and a tool may call several methods that each go from 0 to 1.
    uint64_t reports = 0;
    std::string last;
    plugins::Caller caller;
    caller.monitor.progress = [&](const std::string& message, double fraction) {
      std::string line =
          text("{} ({}%)", protocol::shortened(message), static_cast<int>(std::clamp(fraction, 0.0, 1.0) * 20) * 5);
      if (!(token.is_string() || token.is_number()) || cancelled || line == last) return;
      last = std::move(line);
      notify("notifications/progress", {{"progressToken", token}, {"progress", ++reports}, {"message", last}});
    };
    caller.monitor.cancelled = [&] { return cancelled || stopping_() || output_.abandoned(); };
    // A call that changes the session keeps its place, so that those behind it see what it did.
    if (tool.effect != Effect::Session && tool.effect != Effect::NewFile) caller.longWorkBegins = stepAside;
    return toolbox_.call(tool, memberOf(params, "arguments"), caller, [this] { return inputEnded_.load(); });
  }

  Toolbox toolbox_;
  backend::Output output_;
  const std::function<bool()>& stopping_;
  std::atomic<bool> inputEnded_ = false;
  backend::Cancellations cancellations_;
  std::vector<Asked> subscriptions_;
  backend::Lane lane_;  // After what its jobs use, so that they end first.
};

}  // namespace

void serveAgent(backend::Host& host, const Settings& settings, int input, int output,
                const std::function<bool()>& stopping) {
  Server server(host, settings, output, stopping);
  readLines(input, stopping, [&](std::string_view line) { server.accept(line); });
  server.endSubscriptions();
}

}  // namespace vkscope::mcp
