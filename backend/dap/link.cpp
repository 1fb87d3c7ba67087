#include "backend/dap/link.h"

#include <poll.h>

#include <algorithm>
#include <functional>

#include "protocol/parts/plugins.h"
#include "protocol/parts/shader_edit.h"

namespace vkscope::dap {
namespace {

// A signal may be taken by another thread, so no wait is longer than this.
constexpr int kPatienceMs = 100;

}  // namespace

Link::Link(int backend, int fromEditor, int toEditor)
    : backend_(backend, backend), editor_(fromEditor, protocol::kMaxRequestBytes), toEditor_(toEditor) {
  backend_.onEvent = [this](const protocol::Request& event) {
    if (event.method == protocol::ProfileChanged::name && onProfile) {
      const auto changed = protocol::decode<protocol::ProfileChangedParams>(event.params).value();
      if (changed.trace == trace_ && onProfile(changed.status)) onProfile = nullptr;
    }
    if (event.method == protocol::ShaderEdited::name)
      edited_ |= protocol::decode<protocol::ShaderEditedParams>(event.params).value().trace == trace_;
    if (event.method == protocol::PluginFailed::name)
      sayOfPlugin(protocol::decode<protocol::PluginFailedParams>(event.params).value().problem);
    if (event.method != protocol::PositionChanged::name) return;
    protocol::Position position = protocol::decode<protocol::PositionChangedParams>(event.params).value().position;
    if (position.trace == trace_) moved_ = std::move(position);
  };
  backend_.onProgress = [this](const protocol::ProgressParams& progress) {
    if (activity_ && showsProgress && progress.value.kind == protocol::WorkDoneKind::Report)
      announce("progressUpdate", {{"progressId", *activity_},
                                  {"message", progress.value.message.value_or("")},
                                  {"percentage", progress.value.percentage.value_or(0)}});
  };
}

ErrorCode Link::codeOf(const protocol::Fault& fault) {
  switch (fault.code) {
    case protocol::FaultCode::Cancelled: return ErrorCode::Cancelled;
    case protocol::FaultCode::InvalidParams: return ErrorCode::InvalidParams;
    case protocol::FaultCode::Device: return ErrorCode::Device;
    default: return ErrorCode::Io;
  }
}

protocol::OpenedTrace Link::open(const std::string& path) {
  close();
  moved_.reset();
  edited_ = false;
  protocol::OpenedTrace opened = call<protocol::OpenTrace>({.path = path, .shared = true});
  trace_ = opened.trace;
  return opened;
}

void Link::close() {
  onProfile = nullptr;
  // It fails only when the backend has gone, and the trace with it.
  if (trace_) std::ignore = backend_.attempt<protocol::CloseTrace>({.trace = std::exchange(trace_, std::nullopt)});
}

void Link::followPlugins() {
  if (!lostPlugins_) lostPlugins_.emplace();
  for (const protocol::PluginInfo& plugin : call<protocol::ListPlugins>({}).plugins)
    if (plugin.problem) sayOfPlugin(*plugin.problem);
}

void Link::sayOfPlugin(const std::string& problem) {
  if (lostPlugins_ && lostPlugins_->insert(problem).second) say(problem);
}

std::variant<Json, protocol::Position, Link::Ended, Link::Nothing> Link::next() {
  for (bool waited = false;; waited = true) {
    if (!requests_.empty()) {
      const Json& request = owed_.emplace(std::move(requests_.front())).request;
      requests_.pop_front();
      return request;
    }
    if (broken_) fail(ErrorCode::Io, "{}", broken_->message);
    if (inputEnded_) return Ended{};
    // Only the last of many moves, such as a scrubber's, is worth a stop.
    while (!backendEnded_ && backend_.reader().hasInput()) {
      if (!backend_.hear()) continue;
      backendEnded_ = true;
      alert("The backend has ended; start the session again.");
      announce("terminated", Json::object());
    }
    if (auto position = std::exchange(moved_, std::nullopt)) return *position;
    if (waited || edited_) return Nothing{};
    protocol::FrameReader::awaitInput({&editor_, backendEnded_ ? &editor_ : &backend_.reader()}, kPatienceMs);
    readEditor();
  }
}

bool Link::abandoned() {
  readEditor();
  return ending_ || wasCancelled();
}

void Link::respond(const Json& fields) {
  if (const std::optional<Asked> owed = std::exchange(owed_, std::nullopt)) respondTo(owed->request, fields);
}

void Link::acceptPauses() {
  for (const Asked& each : requests_)
    if (each.isPause()) respondTo(each.request, {{"success", true}});
  std::erase_if(requests_, std::mem_fn(&Asked::isPause));
}

void Link::respondTo(const Json& request, const Json& fields) {
  Json response{{"type", "response"}, {"request_seq", request["seq"]}, {"command", request["command"]}};
  response.update(fields);
  send(std::move(response));
  for (Json& event : std::exchange(heldEvents_, {})) send(std::move(event));
}

void Link::announce(const char* event, const Json& body) {
  Json message{{"type", "event"}, {"event", event}, {"body", body}};
  sent_ == 0 ? heldEvents_.push_back(std::move(message)) : send(std::move(message));
}

void Link::send(Json message) {
  message["seq"] = ++sent_;
  protocol::writeFrame(toEditor_, message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Link::await(const protocol::Json& id) {
  // Other calls are short, and a request that was sent before a disconnect still gets its answer.
  for (bool told = false; !backend_.hasAnswered(id);) {
    pollfd hungUp{toEditor_, 0, 0};  // An editor that has died waits for nothing.
    if (!told && ((activity_ && (abandoned() || cancelled_)) || poll(&hungUp, 1, 0) > 0)) {
      backend_.cancel(id);
      told = true;
    }
    protocol::FrameReader::awaitInput({&backend_.reader()}, kPatienceMs);
    if (backend_.reader().hasInput() && backend_.hear()) return;
  }
}

void Link::readEditor() {
  while (!inputEnded_ && editor_.hasInput()) {
    const protocol::Outcome<std::optional<std::string>> frame = editor_.next();
    if (!frame) broken_ = frame.fault();
    const std::optional<std::string> body = frame ? frame.value() : std::nullopt;
    if (!body) {
      inputEnded_ = ending_ = true;
      return;
    }
    // The protocol's own parser limits the nesting.
    const protocol::Outcome<protocol::Json> checked = protocol::parseJson(*body);
    Json message = checked ? Json::parse(checked.value().text) : Json();
    if (!message.is_object() || message.value("type", Json("request")) != "request" || !message["seq"].is_number() ||
        !message["command"].is_string()) {
      say("Ignored a message: " + (checked ? "it is no Debug Adapter Protocol request" : checked.fault().message));
      continue;
    }
    ending_ |= message["command"] == "disconnect";
    if (message["command"] == "cancel" && message["arguments"].is_object()) takeCancellation(message["arguments"]);
    const Asked& asked = requests_.emplace_back(Asked{std::move(message)});
    cancelled_ |= activity_ && pauses_ && asked.isPause();
  }
}

void Link::takeCancellation(const Json& arguments) {
  if (activity_) cancelled_ |= arguments.value("progressId", Json()) == *activity_;
  const Json id = arguments.value("requestId", Json());
  if (owed_) owed_->cancelled |= owed_->request["seq"] == id;
  for (Asked& each : requests_) each.cancelled |= each.request["seq"] == id && each.request["command"] != "disconnect";
}

Link::Activity::Activity(Link& link, const std::string& title, bool pauses) : link_(link) {
  const std::string& id = link.activity_.emplace(text("vkscope-{}", link.sent_));
  link.pauses_ = pauses;
  link.cancelled_ = pauses && std::ranges::any_of(link.requests_, &Asked::isPause);
  if (link.showsProgress) link.announce("progressStart", {{"progressId", id}, {"title", title}, {"cancellable", true}});
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a want of memory can throw here.
Link::Activity::~Activity() {
  const std::optional<std::string> id = std::exchange(link_.activity_, std::nullopt);
  if (link_.showsProgress) link_.announce("progressEnd", {{"progressId", id.value_or("")}});
}

}  // namespace vkscope::dap
