#include "backend/dap/adapter.h"

#include <algorithm>

#include "backend/dap/inspection.h"
#include "backend/dap/launch.h"
#include "protocol/parts/stepping.h"

namespace vkscope::dap {
namespace {

using protocol::Motion;
using protocol::StopReason;

// A replay does the work of all queues in one order.
constexpr int kThread = 1;

std::string trimmed(std::string words) {
  words.erase(0, words.find_first_not_of(" \t"));
  return words.erase(words.find_last_not_of(" \t") + 1);
}

// "shadow map" is whatever has that name; "write: shadow map" is only the resource.
protocol::Breakpoint breakpointNamed(const std::string& typed) {
  const auto unquoted = [](const std::string& words) {
    const std::string name = trimmed(words);
    return name.size() > 2 && name.front() == '"' && name.back() == '"' ? name.substr(1, name.size() - 2) : name;
  };
  if (const size_t colon = typed.find(':'); colon != std::string::npos) {
    const std::string kind = trimmed(typed.substr(0, colon));
    const std::string name = unquoted(typed.substr(colon + 1));
    if (kind == "label") return {.label = name};
    if (kind == "pipeline") return {.pipeline = name};
    if (kind == "write") return {.write = name};
  }
  const std::string name = unquoted(typed);
  return {.label = name, .pipeline = name, .write = name};
}

class Adapter {
 public:
  explicit Adapter(Link& link) : link_(link) {}

  bool disconnected() const { return disconnected_; }

  void answer(const Json& request) {
    const auto command = request.at("command").get<std::string>();
    Json response{{"type", "response"}, {"request_seq", request.at("seq")}, {"command", command}, {"success", true}};
    const auto refuse = [&](const std::string& message) {
      response["success"] = false;
      response["message"] = message;
      // As a variable, since braces in the format itself would be interpreted.
      response["body"]["error"] = {
          {"id", 1}, {"format", "{_text}"}, {"variables", {{"_text", message}}}, {"showUser", command == "launch"}};
    };
    try {
      const Json arguments = request.value("arguments", Json());
      response["body"] = handle(command, arguments.is_null() ? Json::object() : arguments);
    } catch (const Json::exception& problem) {
      refuse(text("the arguments of \"{}\" do not fit the Debug Adapter Protocol: {}", command, problem.what()));
    } catch (const Error& problem) {
      refuse(problem.what());
      if (problem.code() == ErrorCode::Cancelled) {
        response["message"] = "cancelled";
        response["body"]["error"]["showUser"] = false;
      }
    } catch (const std::exception& problem) {
      refuse(problem.what());
    }
    link_.send(std::move(response));
    sendEvents();
  }

  // Looks after a program that runs on, and turns to each capture that a trigger has made.
  void attend() {
    if (!launched_ || !launched_->program) return;
    Program& program = *launched_->program;
    try {
      if (const std::optional<std::string> trace = program.poll(); trace && program.waits()) turnTo(*trace);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Cancelled) return;
      link_.say(error.what());
      link_.alert("There is no capture to show; the debug console says why.");
    }
    if (program.isOver()) {
      if (program.waits()) events_.emplace_back("vkscope/waiting", Json{{"waiting", false}});
      launched_->program.reset();
      if (configured_ && (launched_->noDebug || !link_.hasTrace())) start();
    }
    sendEvents();
  }

  // Another client has moved the position. A pipeline or a shader is no place to stop at.
  void follow(const protocol::Position& position) {
    if (!position_ || position.revision <= revision_ || !position.node) return;
    if (position.node->kind == protocol::NodeKind::Pipeline || position.node->kind == protocol::NodeKind::Shader)
      return;
    arrive(position);
    link_.announce(
        "stopped",
        {{"reason", "goto"}, {"threadId", kThread}, {"allThreadsStopped", true}, {"preserveFocusHint", true}});
  }

 private:
  struct Breakpoint {
    int id = 0;
    protocol::Breakpoint where;
  };

  void sendEvents() {
    for (const auto& [event, body] : std::exchange(events_, {})) link_.announce(event, body);
  }

  Json handle(const std::string& command, const Json& arguments) {
    static const std::map<std::string, Motion> kMotions{
        {"next", Motion::Over},     {"stepIn", Motion::In},        {"stepOut", Motion::Out},
        {"stepBack", Motion::Back}, {"continue", Motion::Forward}, {"reverseContinue", Motion::Reverse}};
    if (command == "initialize") return initialize(arguments);
    if (command == "setBreakpoints") return setSourceBreakpoints(arguments);
    if (command == "setFunctionBreakpoints") return setFunctionBreakpoints(arguments);
    if (command == "threads") return {{"threads", Json::array({Json{{"id", kThread}, {"name", "GPU work"}}})}};
    if (command == "stackTrace") return inspection().stackTrace(arguments);
    if (command == "scopes") return inspection().scopes(arguments);
    if (command == "variables") return inspection().variables(arguments);

    if (command == "launch") {
      launch(arguments);
    } else if (command == "configurationDone") {
      if (!std::exchange(configured_, true) && launched_) start();
    } else if (kMotions.contains(command)) {
      move(kMotions.at(command));
    } else if (command == "vkscope/trigger") {
      trigger();
    } else if (command == "disconnect") {
      launched_.reset();
      link_.close();
      disconnected_ = true;
    } else if (command == "attach") {
      fail(ErrorCode::Unsupported, R"(vkscope cannot attach; use "request": "launch" with "trace" or "program")");
    } else if (command != "pause" && command != "cancel" && command != "setExceptionBreakpoints") {
      // Those need nothing: a run is over before the next request is answered, the link has seen the cancellation, and
      // a trace has no exceptions.
      fail(ErrorCode::Unsupported, "vkscope does not support the request \"{}\"", command);
    }
    return Json::object();
  }

  Json initialize(const Json& arguments) {
    if (arguments.value("pathFormat", "path") != "path")
      fail(ErrorCode::Unsupported, R"(vkscope supports only the "pathFormat" "path")");
    firstLine_ = arguments.value("linesStartAt1", true) ? 1 : 0;
    firstColumn_ = arguments.value("columnsStartAt1", true) ? 1 : 0;
    link_.showsProgress = arguments.value("supportsProgressReporting", false);
    return {{"supportsCancelRequest", true},
            {"supportsConfigurationDoneRequest", true},
            {"supportsFunctionBreakpoints", true},
            {"supportsStepBack", true}};
  }

  void launch(const Json& arguments) {
    if (launched_) fail(ErrorCode::InvalidParams, "this session has launched already; start another session");
    launched_ = launchTrace(link_, arguments);
    // Only now, since a breakpoint can be checked only against a trace.
    events_.emplace_back("initialized", Json::object());
    if (isWaiting()) events_.emplace_back("vkscope/waiting", Json{{"waiting", true}});
    begin();
  }

  bool isWaiting() const { return launched_ && launched_->program && launched_->program->waits(); }

  void trigger() const {
    if (!isWaiting())
      fail(ErrorCode::InvalidParams, R"(no program waits for a trigger; launch one with "program" and "wait": true)");
    launched_->program->trigger({});
  }

  void turnTo(const std::string& trace) {
    if (position_) link_.announce("continued", {{"threadId", kThread}, {"allThreadsContinued", true}});
    position_.reset();
    inspection_.reset();
    openAndReplay(link_, trace, *launched_);
    begin();
  }

  void begin() {
    for (const auto& [file, list] : breakpoints_)
      for (const Breakpoint& each : list)
        events_.emplace_back("breakpoint", Json{{"reason", "changed"}, {"breakpoint", describe(each)}});
    if (configured_) start();
  }

  void start() {
    if (launched_->noDebug || !link_.hasTrace()) {
      if (!launched_->program) events_.emplace_back("terminated", Json::object());
    } else if (launched_->stopOnEntry) {
      move(Motion::In, "entry");
    } else {
      move(Motion::Forward);
    }
  }

  Json setSourceBreakpoints(const Json& arguments) {
    const std::string file = arguments.at("source").value("path", "");
    std::vector<protocol::Breakpoint> wanted;
    for (const Json& each : arguments.value("breakpoints", Json::array()))
      wanted.push_back({.source = protocol::SourceLine{file, each.at("line").get<uint32_t>() + 1 - firstLine_}});
    return replaceBreakpoints(file, wanted);
  }

  Json setFunctionBreakpoints(const Json& arguments) {
    std::vector<protocol::Breakpoint> wanted;
    for (const Json& each : arguments.at("breakpoints"))
      wanted.push_back(breakpointNamed(each.at("name").get<std::string>()));
    return replaceBreakpoints(std::nullopt, wanted);
  }

  Json replaceBreakpoints(const std::optional<std::string>& file, const std::vector<protocol::Breakpoint>& wanted) {
    std::vector<Breakpoint> kept;
    Json answers = Json::array();
    for (const protocol::Breakpoint& where : wanted)
      answers.push_back(describe(kept.emplace_back(Breakpoint{++lastBreakpoint_, where})));
    breakpoints_[file] = std::move(kept);
    return {{"breakpoints", answers}};
  }

  Json describe(const Breakpoint& breakpoint) {
    const protocol::BreakpointCheck check =
        link_.hasTrace() ? link_.call<protocol::CheckBreakpoint>({.breakpoint = breakpoint.where})
                         : protocol::BreakpointCheck{.problem = "no trace is open yet"};
    Json answer{{"id", breakpoint.id},
                {"verified", check.stops > 0},
                {"message", check.problem.value_or(counted(check.stops, "stop") + " in the trace")}};
    if (check.stops == 0) answer["reason"] = link_.hasTrace() ? "failed" : "pending";
    if (breakpoint.where.source) answer["line"] = breakpoint.where.source->line - 1 + firstLine_;
    return answer;
  }

  void move(Motion motion, const char* stepReason = "step") {
    if (!link_.hasTrace())
      fail(ErrorCode::InvalidParams, "no trace is open; {} first", isWaiting() ? "capture one" : "launch");
    std::vector<protocol::Breakpoint> active;
    std::vector<int> ids;
    for (const auto& [file, list] : breakpoints_) {
      for (const Breakpoint& each : list) {
        active.push_back(each.where);
        ids.push_back(each.id);
      }
    }
    const protocol::Stop stop =
        link_.call<protocol::RunFrom>({.from = position_, .motion = motion, .breakpoints = active});
    arrive(link_.call<protocol::GoTo>({.node = stop.node.path}));

    Json stopped{{"reason", stepReason}, {"threadId", kThread}, {"allThreadsStopped", true}};
    if (stop.reason == StopReason::Start || stop.reason == StopReason::End) {
      stopped["reason"] = nameOf(stop.reason);
      stopped["description"] = text("Paused at the trace's {}", nameOf(stop.reason));
    }
    for (const uint32_t index : stop.breakpoints) {
      stopped["reason"] = active[index].source ? "breakpoint" : "function breakpoint";
      stopped["hitBreakpointIds"].push_back(ids[index]);
    }
    events_.emplace_back("stopped", std::move(stopped));
  }

  void arrive(const protocol::Position& position) {
    if (position.node) position_ = position.node->path;
    revision_ = position.revision;
    inspection_.reset();
  }

  Inspection& inspection() {
    if (inspection_) return *inspection_;
    if (!position_) fail(ErrorCode::InvalidParams, "nothing has stopped yet; launch first");
    return inspection_.emplace(link_, *position_, firstLine_, firstColumn_);
  }

  Link& link_;
  int firstLine_ = 1;
  int firstColumn_ = 1;
  std::optional<Launched> launched_;
  // Nothing until the first stop, so that a run starts at the trace's start wherever other clients are.
  std::optional<std::string> position_;
  uint64_t revision_ = 0;
  bool configured_ = false;
  bool disconnected_ = false;
  // By source file; function breakpoints have none.
  std::map<std::optional<std::string>, std::vector<Breakpoint>> breakpoints_;
  int lastBreakpoint_ = 0;
  std::optional<Inspection> inspection_;
  std::vector<std::pair<const char*, Json>> events_;  // They must follow the response that is being made.
};

}  // namespace

void serveEditor(int backend, int input, int output) {
  Link link(backend, input, output);
  Adapter adapter(link);
  while (!adapter.disconnected()) {
    const auto next = link.next();
    if (const auto* request = std::get_if<Json>(&next))
      adapter.answer(*request);
    else if (const auto* position = std::get_if<protocol::Position>(&next))
      adapter.follow(*position);
    else if (std::holds_alternative<Link::Ended>(next))
      return link.close();
    adapter.attend();
  }
}

}  // namespace vkscope::dap
