#include "backend/mcp/server.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <memory>
#include <utility>

#include "backend/lane.h"
#include "backend/mcp/toolbox.h"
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

// A line that is too long is given as far as the limit, so that it is refused as text that is not JSON.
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
      line += rest.substr(0, std::min(end, protocol::kMaxRequestBytes - line.size()));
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
      : toolbox_(host, settings), output_(output), stopping_(stopping) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { inputEnded_ = true; }

  void accept(std::string_view line) {
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
    const protocol::Packet packet = protocol::parsePacket(line);
    const auto answers = std::make_shared<Answers>(*this, packet.batch);
    for (const protocol::Message& message : packet.messages) {
      if (const auto* malformed = std::get_if<protocol::Malformed>(&message))
        answers->add(protocol::toText(malformed->answer));
      const auto* request = std::get_if<protocol::Request>(&message);
      if (!request) continue;
      const Json params = Json::parse(request->params.text);
      if (request->id)
        start(answers, Json::parse(request->id->text), request->method, params);
      else if (request->method == "notifications/cancelled")
        cancel(memberOf(params, "requestId"));
    }
  }

 private:
  // Gathers the responses to one line, and sends them when the last request lets go. Only 2025-03-26 has batches.
  class Answers {
   public:
    Answers(Server& server, bool batch) : server_(server), batch_(batch) {}
    Answers(const Answers&) = delete;
    Answers& operator=(const Answers&) = delete;
    ~Answers() {
      if (!text_.empty()) server_.send(batch_ ? "[" + text_ + "]" : text_);
    }

    void add(const std::string& response) {
      const std::scoped_lock lock(mutex_);
      text_ += (text_.empty() ? "" : ",") + response;
    }

   private:
    Server& server_;
    bool batch_;
    std::mutex mutex_;
    std::string text_;
  };

  // By the text of a request's id.
  using CancelFlags = std::multimap<std::string, std::atomic<bool>>;

  void send(const std::string& message) {
    const std::scoped_lock lock(writing_);
    const std::string line = message + "\n";
    for (std::string_view rest = line; !rest.empty() && !broken_;) {
      const ssize_t put = write(output_, rest.data(), rest.size());
      pollfd state{output_, POLLOUT, 0};
      if (put >= 0)
        rest.remove_prefix(put);
      else if (errno == EAGAIN)
        poll(&state, 1, -1);
      else
        broken_ = errno != EINTR;
    }
  }

  bool abandoned() const {
    pollfd state{output_, 0, 0};  // With no events asked for, only a hang-up or an error is reported.
    return broken_ || stopping_() || poll(&state, 1, 0) > 0;
  }

  void cancel(const Json& id) {
    const std::scoped_lock lock(mutex_);
    for (auto [flag, end] = cancelled_.equal_range(id.dump()); flag != end; ++flag) flag->second = true;
  }

  Json identity() const { return {{"name", "vkscope"}, {"version", toolbox_.version()}}; }

  std::string response(const Json& id, Json result, bool stateless) const {
    if (stateless) {
      result["resultType"] = "complete";
      result["_meta"] = {{"io.modelcontextprotocol/serverInfo", identity()}};
    }
    return toText({{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}});
  }

  void start(const std::shared_ptr<Answers>& answers, const Json& id, const std::string& method, const Json& params) {
    const Json meta = memberOf(params, "_meta");
    const Json version = memberOf(meta, kVersionKey);
    const bool stateless = version == kNewest || method == "server/discover";
    Json error;
    try {
      const Json supported = supportedVersions();
      if (!version.is_null() && std::find(supported.begin(), supported.end(), version) == supported.end())
        throw Refusal(kUnsupportedVersion, "Unsupported protocol version");
      if (version == kNewest && !memberOf(meta, kCapabilitiesKey).is_object())
        throw Refusal(FaultCode::InvalidParams, text("\"_meta\" must have \"{}\"", kCapabilitiesKey));
      if (method == "tools/call") return startTool(answers, id, params, stateless);
      return answers->add(response(id, answerAtOnce(method, params, stateless), stateless));
    } catch (const Refusal& refusal) {
      error = {{"code", static_cast<int>(refusal.code)}, {"message", refusal.what()}};
      if (refusal.code == kUnsupportedVersion)
        error["data"] = {{"supported", supportedVersions()}, {"requested", version}};
    } catch (const std::exception& problem) {
      error = {{"code", static_cast<int>(FaultCode::Internal)}, {"message", problem.what()}};
    }
    answers->add(toText({{"jsonrpc", "2.0"}, {"id", id}, {"error", error}}));
  }

  Json answerAtOnce(const std::string& method, const Json& params, bool stateless) const {
    if (method == "ping") return Json::object();
    Json result;
    if (method == "tools/list") {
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

  void startTool(const std::shared_ptr<Answers>& answers, const Json& id, const Json& params, bool stateless) {
    const Tool* tool = &toolNamed(memberOf(params, "name"));
    if (const Json arguments = memberOf(params, "arguments"); !arguments.is_object() && !arguments.is_null())
      throw Refusal(FaultCode::InvalidParams, "\"arguments\" must be an object");
    const std::scoped_lock lock(mutex_);
    const auto flag = cancelled_.emplace(id.dump(), false);
    // The job lets go of the answers itself, since the lane would do that under its lock.
    auto held = std::make_shared<std::shared_ptr<Answers>>(answers);
    lane_.post([this, held, id, params, stateless, tool, flag](const backend::Lane::StepAside& stepAside) {
      const std::shared_ptr<Answers> mine = std::move(*held);
      if (!flag->second) {
        Json result = runTool(*tool, params, flag->second, stepAside);
        if (!flag->second) mine->add(response(id, std::move(result), stateless));
      }
      const std::scoped_lock erasing(mutex_);
      cancelled_.erase(flag);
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
      if (token.is_null() || cancelled || line == last) return;
      last = std::move(line);
      send(toText({{"jsonrpc", "2.0"},
                   {"method", "notifications/progress"},
                   {"params", {{"progressToken", token}, {"progress", ++reports}, {"message", last}}}}));
    };
    caller.monitor.cancelled = [&] { return cancelled || abandoned(); };
    // A call that changes the session keeps its place, so that those behind it see what it did.
    if (tool.effect != Effect::Session && tool.effect != Effect::NewFile) caller.longWorkBegins = stepAside;
    return toolbox_.call(tool, memberOf(params, "arguments"), caller, [this] { return inputEnded_.load(); });
  }

  Toolbox toolbox_;
  int output_;
  const std::function<bool()>& stopping_;
  std::atomic<bool> broken_ = false;
  std::atomic<bool> inputEnded_ = false;
  std::mutex writing_;
  std::mutex mutex_;
  CancelFlags cancelled_;
  backend::Lane lane_;  // After what its jobs use, so that they end first.
};

}  // namespace

void serveAgent(backend::Host& host, const Settings& settings, int input, int output,
                const std::function<bool()>& stopping) {
  Server server(host, settings, output, stopping);
  readLines(input, stopping, [&](std::string_view line) { server.accept(line); });
}

}  // namespace vkscope::mcp
