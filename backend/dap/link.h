// What the parts of the adapter share: the way to the backend's methods, and the way to the editor.
#pragma once

#include <deque>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "protocol/client.h"
#include "protocol/parts/position.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/replay.h"
#include "replay/base/error.h"

namespace vkscope::dap {

// Keeps a call's arguments in the specification's order.
using Json = nlohmann::ordered_json;

// For one thread. It does not own the descriptors.
class Link {
 public:
  Link(int backend, int fromEditor, int toEditor);

  // About the trace that `open` gave, unless it names another. A failure is thrown; so is a call that the editor
  // stopped.
  template <class Method>
  typename Method::Result call(const typename Method::Params& params) {
    auto whole = params;  // NOLINT(performance-unnecessary-copy-initialization): most methods take a trace.
    if constexpr (requires { whole.trace; })
      if (!whole.trace) whole.trace = trace_;
    const protocol::Pending<Method> pending = backend_.send<Method>(whole);
    await(pending.id);
    protocol::Outcome<typename Method::Result> outcome = backend_.receive(pending);
    if (outcome) return std::move(outcome).value();
    throw Error(codeOf(outcome.fault()), outcome.fault().message);
  }

  // It takes the place of any that is open. The backend's other clients get the same trace for the same file.
  protocol::OpenedTrace open(const std::string& path);
  void close();
  bool hasTrace() const { return trace_.has_value(); }

  // Names the third-party plugins that are lost in the debug console, now and from now on.
  void followPlugins();

  struct Ended {};
  struct Nothing {};
  // Waits for the editor's next request, or for a move of the trace's position by any client, but only briefly.
  std::variant<Json, protocol::Position, Ended, Nothing> next();

  // Whether any client has edited the trace's shaders since this was last asked.
  bool takeEdited() { return std::exchange(edited_, false); }

  // Whether the editor has cancelled the request that is owed a response, has asked to end the session, or has gone.
  // Long work asks now and then.
  bool abandoned();

  // These are about the request that `next` gave last. It gets only the first response.
  bool owesResponse() const { return owed_.has_value(); }
  bool wasCancelled() const { return owed_ && owed_->cancelled; }
  void respond(const Json& fields);
  // Answers the requests to pause that wait their turn, since their responses must come before the stop.
  void acceptPauses();

  // It is held back until the first response, which is to `initialize`.
  void announce(const char* event, const Json& body);
  // A line in the editor's debug console.
  void say(const std::string& line) { announce("output", {{"category", "console"}, {"output", line + "\n"}}); }
  // A notification. Editors make links of its markup, so it holds only our own fixed words.
  void alert(const char* words) { announce("output", {{"category", "important"}, {"output", text("{}\n", words)}}); }

  // Shows long work in an editor that can, which may cancel it. Calls made meanwhile report to it. One at a time.
  class Activity {
   public:
    // A run that `pauses` is also cancelled by the request to pause.
    Activity(Link& link, const std::string& title, bool pauses = false);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

    bool cancelled() const { return link_.abandoned() || link_.cancelled_; }

   private:
    Link& link_;
  };
  bool showsProgress = false;
  // Hears how the trace's profiling goes, until it returns true or the trace is closed. It must call no method.
  std::function<bool(const protocol::ProfileStatus&)> onProfile;

 private:
  struct Asked {
    Json request;
    bool cancelled = false;

    bool isPause() const { return request["command"] == "pause"; }
  };

  // An editor that has gone is noticed at the end of the input.
  void send(Json message);
  void respondTo(const Json& request, const Json& fields);
  void takeCancellation(const Json& arguments);
  static ErrorCode codeOf(const protocol::Fault& fault);
  void await(const protocol::Json& id);
  void readEditor();
  void sayOfPlugin(const std::string& problem);

  protocol::Client backend_;
  protocol::FrameReader editor_;
  int toEditor_;
  uint64_t sent_ = 0;
  std::optional<std::string> trace_;
  std::deque<Asked> requests_;
  std::optional<Asked> owed_;
  std::vector<Json> heldEvents_;
  std::optional<protocol::Position> moved_;
  std::optional<protocol::Fault> broken_;
  std::optional<std::set<std::string>> lostPlugins_;  // What has been said. Nothing until they are followed.
  bool edited_ = false;
  bool inputEnded_ = false;
  bool ending_ = false;
  bool backendEnded_ = false;
  std::optional<std::string> activity_;  // Its progress id.
  bool pauses_ = false;
  bool cancelled_ = false;
};

}  // namespace vkscope::dap
