#include "backend/dap/adapter.h"

#include <algorithm>
#include <iterator>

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

protocol::ShaderChoice choiceIn(const Json& fields) {
  auto choice = protocol::decode<protocol::ShaderChoice>(protocol::Json{fields.dump()});
  if (!choice) fail(ErrorCode::InvalidParams, R"("shader" does not name an invocation: {})", choice.fault().message);
  return std::move(choice).value();
}

std::optional<std::string> conditionOf(const Json& breakpoint) {
  if (!breakpoint.contains("condition") || breakpoint["condition"].is_null()) return std::nullopt;
  const std::string condition = trimmed(breakpoint["condition"].get<std::string>());
  return condition.empty() ? std::nullopt : std::optional(condition);
}

class Adapter {
 public:
  explicit Adapter(Link& link) : link_(link), shader_(link), sources_(link) {}

  bool disconnected() const { return disconnected_; }

  void answer(const Json& request) {
    const auto command = request.at("command").get<std::string>();
    try {
      if (link_.wasCancelled()) fail(ErrorCode::Cancelled, "the request was cancelled before it began");
      const Json arguments = request.value("arguments", Json());
      const Json body = handle(command, arguments.is_null() ? Json::object() : arguments);
      link_.respond({{"success", true}, {"body", body}});
    } catch (const Json::exception& problem) {
      refuse(command, ErrorCode::InvalidParams,
             text("the arguments of \"{}\" do not fit the Debug Adapter Protocol: {}", command, problem.what()));
    } catch (const Error& problem) {
      refuse(command, problem.code(), problem.what());
    } catch (const std::exception& problem) {
      refuse(command, ErrorCode::Internal, problem.what());
    }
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
    shader_.stop.reset();
    link_.announce(
        "stopped",
        {{"reason", "goto"}, {"threadId", kThread}, {"allThreadsStopped", true}, {"preserveFocusHint", true}});
  }

  // A client has edited a shader. The stop stays where it is as far as it can, with the new values.
  void followEdit() {
    try {
      if (shader_.stop && !shader_.stop->at.frames.empty()) {
        const protocol::ShaderFrame top = shader_.stop->at.frames.front();
        shader_.rerun(sources_.lineAfterEdit(shader_.stop->at.shader, top.file, top.line));
      }
    } catch (const Error& error) {
      link_.say(text("Left the shader after its edit: {}", error.what()));
      shader_.stop.reset();
    }
    inspection_.reset();
    sources_.forgetTrace();
    try {
      checkBreakpoints();
    } catch (const Error& error) {
      link_.say(text("Cannot place the breakpoints in the edited shaders: {}", error.what()));
    }
    if (position_)
      announceStop({{"reason", "edit"}, {"description", "Paused after an edit"}, {"preserveFocusHint", true}});
    sendEvents();
  }

 private:
  struct Breakpoint {
    int id = 0;
    protocol::Breakpoint where;
    std::optional<std::string> condition;
    size_t reference = 0;  // Of a source that is the trace's own.
  };

  void refuse(const std::string& command, ErrorCode code, const std::string& message) {
    // The editor has been told that a run is under way.
    if (!link_.owesResponse()) {
      link_.say("The run failed: " + message);
      return position_ ? announceStop({{"reason", "pause"}}) : link_.announce("terminated", Json::object());
    }
    const bool isCancelled = code == ErrorCode::Cancelled;
    // As a variable, since braces in the format itself would be interpreted. A name that began with an underscore would
    // mark the user's text as fit for telemetry.
    const Json error{{"id", static_cast<int>(code) + 1},
                     {"format", "{text}"},
                     {"variables", {{"text", message}}},
                     {"showUser", command == "launch" && !isCancelled}};
    link_.respond({{"success", false}, {"message", isCancelled ? "cancelled" : message}, {"body", {{"error", error}}}});
  }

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
    if (command == "evaluate") return evaluate(arguments);
    if (command == "source") return source(arguments);

    if (command == "launch") {
      launch(arguments);
    } else if (command == "configurationDone") {
      if (!std::exchange(configured_, true) && launched_) start();
    } else if (kMotions.contains(command)) {
      move(kMotions.at(command));
    } else if (command == "vkscope/debugShader") {
      requireTrace();
      shader_.begin(choiceIn(arguments.at("shader")));
      stopInShader("entry");
    } else if (command == "vkscope/trigger") {
      trigger();
    } else if (command == "disconnect") {
      launched_.reset();
      link_.close();
      disconnected_ = true;
    } else if (command == "attach") {
      fail(ErrorCode::Unsupported, R"(vkscope cannot attach; use "request": "launch" with "trace" or "program")");
    } else if (command == "pause") {
      // A run that it could stop has taken it already.
      requireTrace();
    } else if (command != "cancel" && command != "setExceptionBreakpoints") {
      // Those need nothing: the link has seen the first as it came, and a trace has no exceptions.
      fail(ErrorCode::Unsupported, "vkscope does not support the request \"{}\"", command);
    }
    return Json::object();
  }

  Json initialize(const Json& arguments) {
    if (arguments.value("pathFormat", "path") != "path")
      fail(ErrorCode::Unsupported, R"(vkscope supports only the "pathFormat" "path")");
    editor_.firstLine = arguments.value("linesStartAt1", true) ? 1 : 0;
    editor_.firstColumn = arguments.value("columnsStartAt1", true) ? 1 : 0;
    editor_.showsTypes = arguments.value("supportsVariableType", false);
    link_.showsProgress = arguments.value("supportsProgressReporting", false);
    return {{"supportsCancelRequest", true},
            {"supportsConditionalBreakpoints", true},
            {"supportsConfigurationDoneRequest", true},
            {"supportsEvaluateForHovers", true},
            {"supportsFunctionBreakpoints", true},
            {"supportsStepBack", true}};
  }

  void launch(const Json& arguments) {
    if (launched_) fail(ErrorCode::InvalidParams, "this session has launched already; start another session");
    firstShader_.reset();
    if (arguments.contains("shader") && !arguments["shader"].is_null()) firstShader_ = choiceIn(arguments["shader"]);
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
    shader_.forgetTrace();
    sources_.forgetTrace();
    openAndReplay(link_, trace, *launched_);
    begin();
  }

  void checkBreakpoints() {
    for (const auto& [file, list] : breakpoints_)
      for (const Breakpoint& each : list)
        events_.emplace_back("breakpoint", Json{{"reason", "changed"}, {"breakpoint", describe(each)}});
  }

  void begin() {
    checkBreakpoints();
    if (configured_) start();
  }

  void start() {
    if (launched_->noDebug || !link_.hasTrace()) {
      if (!launched_->program) events_.emplace_back("terminated", Json::object());
    } else if (firstShader_) {
      startInShader(*firstShader_);
    } else if (launched_->stopOnEntry) {
      move(Motion::In, "entry");
    } else {
      move(Motion::Forward);
    }
  }

  void startInShader(const protocol::ShaderChoice& choice) {
    try {
      shader_.begin(choice);
      stopInShader("entry");
    } catch (const Error& error) {
      link_.say(text("Cannot begin in the shader: {}", error.what()));
      link_.alert("The launch cannot begin in its shader; the debug console says why.");
      move(Motion::In, "entry");
    }
  }

  Json setSourceBreakpoints(const Json& arguments) {
    const size_t reference = arguments.at("source").value("sourceReference", size_t{0});
    const std::string file = reference ? text("#{}", reference) : arguments.at("source").value("path", "");
    std::vector<Breakpoint> wanted;
    // The protocol's first version had only `lines`.
    Json lines = Json::array();
    for (const Json& line : arguments.value("lines", Json::array())) lines.push_back({{"line", line}});
    for (const Json& each : arguments.value("breakpoints", lines)) {
      const protocol::SourceLine line{file, each.at("line").get<uint32_t>() + 1 - editor_.firstLine};
      wanted.push_back({.where = {.source = line}, .condition = conditionOf(each), .reference = reference});
    }
    if (!reference && !wanted.empty()) sources_.addFile(file);
    return replaceBreakpoints(file, std::move(wanted));
  }

  Json setFunctionBreakpoints(const Json& arguments) {
    std::vector<Breakpoint> wanted;
    for (const Json& each : arguments.at("breakpoints"))
      wanted.push_back({.where = breakpointNamed(each.at("name").get<std::string>()), .condition = conditionOf(each)});
    return replaceBreakpoints(std::nullopt, std::move(wanted));
  }

  Json replaceBreakpoints(const std::optional<std::string>& file, std::vector<Breakpoint> wanted) {
    for (const Breakpoint& old : breakpoints_[file]) forgetInShaders(old.id);
    Json answers = Json::array();
    for (Breakpoint& each : wanted) {
      each.id = ++lastBreakpoint_;
      answers.push_back(describe(each));
    }
    breakpoints_[file] = std::move(wanted);
    return {{"breakpoints", answers}};
  }

  void forgetInShaders(int id) {
    std::erase_if(shader_.breakpoints, [&](const ShaderStepper::Breakpoint& each) { return each.id == id; });
  }

  // Gives the breakpoint to the stepper. Nothing for one that is in no shader's file.
  std::optional<Json> placeInShaders(const Breakpoint& breakpoint) {
    forgetInShaders(breakpoint.id);
    if (!link_.hasTrace() || !breakpoint.where.source) return std::nullopt;
    const auto& [file, line] = *breakpoint.where.source;
    protocol::CheckShaderBreakpointParams params{.file = file, .line = line, .condition = breakpoint.condition};
    if (const ShaderSources::Embedded* embedded = sources_.find(breakpoint.reference)) {
      params.file = embedded->file;
      params.shader = embedded->shader;
    }
    protocol::ShaderBreakpointCheck check = link_.call<protocol::CheckShaderBreakpoint>(params);
    if (!check.isShader) return std::nullopt;
    if (!params.shader) {
      params.text = readSource(file);
      check = link_.call<protocol::CheckShaderBreakpoint>(params);
    }
    shader_.breakpoints.push_back({breakpoint.id, line, breakpoint.condition, check.places});
    std::string message = check.problem.value_or("in " + counted(check.places.size(), "shader"));
    if (check.differs) message += "; this file differs from the one in the trace, so the line may be another";
    Json answer{{"id", breakpoint.id},
                {"verified", !check.places.empty()},
                {"message", message},
                {"line", line - 1 + editor_.firstLine}};
    if (check.places.empty()) answer["reason"] = "failed";
    return answer;
  }

  Json describe(const Breakpoint& breakpoint) {
    const std::optional<Json> inShaders = placeInShaders(breakpoint);
    if (inShaders && inShaders->at("verified") == true) return *inShaders;
    const protocol::BreakpointCheck check =
        link_.hasTrace() ? link_.call<protocol::CheckBreakpoint>({.breakpoint = breakpoint.where})
                         : protocol::BreakpointCheck{.problem = "no trace is open yet"};
    // A header may be both a shader's and the program's.
    if (inShaders && check.stops == 0) return *inShaders;
    const char* ignored = breakpoint.condition ? "; the condition is ignored outside a shader" : "";
    Json answer{{"id", breakpoint.id},
                {"verified", check.stops > 0},
                {"message", check.problem.value_or(counted(check.stops, "stop") + " in the trace" + ignored)}};
    if (check.stops == 0) answer["reason"] = link_.hasTrace() ? "failed" : "pending";
    if (breakpoint.where.source) answer["line"] = breakpoint.where.source->line - 1 + editor_.firstLine;
    return answer;
  }

  void requireTrace() const {
    if (!link_.hasTrace())
      fail(ErrorCode::InvalidParams, "no trace is open; {} first", isWaiting() ? "capture one" : "launch");
  }

  static bool isRun(Motion motion) { return motion == Motion::Forward || motion == Motion::Reverse; }

  // A command comes before its shaders, and they before the next node.
  void move(Motion motion, const char* stepReason = "step") {
    requireTrace();
    if (!shader_.stop) {
      if (motion == Motion::In && position_ && !isAtEnd_ && shader_.enter(*position_)) return stopInShader("step");
    } else if (shader_.move(motion)) {
      return stopInShader(isRun(motion) ? nameOf(shader_.stop->at.reason) : "step");
    } else if (motion == Motion::Back) {
      return stopAt(shader_.stop->choice.node, {{"reason", "step"}});
    }
    moveInTrace(shader_.stop && motion == Motion::Out ? Motion::Over : motion, stepReason);
  }

  void stopAt(const std::string& node, Json stopped) {
    arrive(link_.call<protocol::GoTo>({.node = node}));
    shader_.stop.reset();
    announceStop(std::move(stopped));
  }

  void stopInShader(std::string_view reason) {
    if (!shader_.stop) return;
    const auto& [choice, at, hits] = *shader_.stop;
    arrive(link_.call<protocol::GoTo>({.node = choice.node}));
    Json stopped{{"reason", hits.empty() ? reason : "breakpoint"}};
    if (!hits.empty()) stopped["hitBreakpointIds"] = hits;
    if (at.reason == StopReason::Start || at.reason == StopReason::End)
      stopped["description"] = text("Paused at the invocation's {}", nameOf(at.reason));
    announceStop(std::move(stopped));
  }

  void announceStop(Json stopped) {
    stopped["threadId"] = kThread;
    stopped["allThreadsStopped"] = true;
    events_.emplace_back("stopped", std::move(stopped));
  }

  // A command's own breakpoints come before its shaders, so a run in reverse from inside those has yet to meet them.
  protocol::Stop runInTrace(Motion motion, const std::vector<protocol::Breakpoint>& active) {
    return link_.call<protocol::RunFrom>({.from = position_,
                                          .motion = motion,
                                          .breakpoints = active,
                                          .inclusive = motion == Motion::Reverse && (shader_.stop || isAtEnd_)});
  }

  // Runs the shaders with breakpoints of each command on the way to the first of `active`, until one stops. `reached`
  // is always a place from which the same run would miss nothing.
  bool findStopInShaders(Motion motion, std::vector<protocol::Breakpoint> active, std::optional<std::string>& reached) {
    const Link::Activity activity(link_, "Running shaders to a breakpoint", true);
    const bool isForward = motion == Motion::Forward;
    const auto left = shader_.stop ? std::optional(shader_.stop->at.shader) : std::nullopt;
    if (reached && (left || isForward != isAtEnd_) && shader_.breakInside(*reached, motion, left)) return true;
    if (!isForward && runInTrace(motion, active).node.path == reached) return false;
    const size_t others = active.size();
    std::ranges::copy(shader_.pipelines(), std::back_inserter(active));
    for (;;) {
      const protocol::Stop stop =
          link_.call<protocol::RunFrom>({.from = reached, .motion = motion, .breakpoints = active});
      if (stop.breakpoints.empty()) return false;
      const bool isOther = stop.breakpoints.front() < others;
      if (isOther && isForward) return false;
      if (isForward) reached = stop.node.path;
      if (activity.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
      if (shader_.breakInside(stop.node.path, motion, std::nullopt)) return true;
      if (isOther) return false;
      reached = stop.node.path;
    }
  }

  // False if no shader stops before the first of `active`.
  bool runThroughShaders(Motion motion, const std::vector<protocol::Breakpoint>& active) {
    if (shader_.pipelines().empty()) return false;
    // An editor offers to pause only once it has the response.
    link_.respond({{"success", true}, {"body", Json::object()}});
    sendEvents();
    std::optional<std::string> reached = position_;
    try {
      if (!findStopInShaders(motion, active, reached)) return false;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Cancelled) throw;
      link_.acceptPauses();
      if (!reached) reached = runInTrace(Motion::In, {}).node.path;
      reached == position_ ? announceStop({{"reason", "pause"}}) : stopAt(*reached, {{"reason", "pause"}});
      return true;
    }
    stopInShader("breakpoint");
    return true;
  }

  void moveInTrace(Motion motion, const char* stepReason) {
    std::vector<protocol::Breakpoint> active;
    std::vector<int> ids;
    for (const auto& [file, list] : breakpoints_) {
      for (const Breakpoint& each : list) {
        active.push_back(each.where);
        ids.push_back(each.id);
      }
    }
    if (isRun(motion) && runThroughShaders(motion, active)) return;
    const protocol::Stop stop = runInTrace(motion, active);

    Json stopped{{"reason", stepReason}};
    if (stop.reason == StopReason::Start || stop.reason == StopReason::End) {
      stopped["reason"] = nameOf(stop.reason);
      stopped["description"] = text("Paused at the trace's {}", nameOf(stop.reason));
    }
    for (const uint32_t index : stop.breakpoints) {
      stopped["reason"] = active[index].source ? "breakpoint" : "function breakpoint";
      stopped["hitBreakpointIds"].push_back(ids[index]);
    }
    stopAt(stop.node.path, std::move(stopped));
    isAtEnd_ = stop.reason == StopReason::End;
  }

  void arrive(const protocol::Position& position) {
    if (position.node) position_ = position.node->path;
    revision_ = position.revision;
    isAtEnd_ = false;
    inspection_.reset();
  }

  Inspection& inspection() {
    if (inspection_) return *inspection_;
    if (!position_) fail(ErrorCode::InvalidParams, "nothing has stopped yet; launch first");
    return inspection_.emplace(link_, *position_, editor_, shader_.stop, sources_);
  }

  Json evaluate(const Json& arguments) {
    if (!position_) fail(ErrorCode::InvalidParams, "vkscope does not support expressions before the first stop");
    return inspection().evaluate(arguments);
  }

  Json source(const Json& arguments) const {
    const size_t reference = arguments.value("source", Json::object())
                                 .value("sourceReference", arguments.value("sourceReference", size_t{0}));
    const ShaderSources::Embedded* embedded = sources_.find(reference);
    if (!embedded) fail(ErrorCode::InvalidParams, "the trace has no source with the reference {}", reference);
    if (embedded->code.unavailable) fail(ErrorCode::InvalidParams, "{}", *embedded->code.unavailable);
    return {{"content", embedded->code.text}};
  }

  Link& link_;
  Editor editor_;
  ShaderStepper shader_;
  ShaderSources sources_;
  std::optional<protocol::ShaderChoice> firstShader_;  // Where the launch begins.
  std::optional<Launched> launched_;
  // Nothing until the first stop, so that a run starts at the trace's start wherever other clients are.
  std::optional<std::string> position_;
  uint64_t revision_ = 0;
  bool isAtEnd_ = false;  // Of the trace, and so past the shaders of its last node.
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
    if (link.takeEdited()) adapter.followEdit();
    adapter.attend();
  }
}

}  // namespace vkscope::dap
