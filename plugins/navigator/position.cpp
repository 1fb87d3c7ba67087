#include "plugins/navigator/position.h"

#include <deque>

#include "plugins/sdk/methods.h"
#include "protocol/parts/position.h"

namespace vkscope::plugins {
namespace {

constexpr size_t kMaxHistory = 1000;

struct History {
  std::mutex mutex;
  std::deque<protocol::Node> nodes;
  size_t current = 0;
  uint64_t revision = 0;

  // These say whether the position moved.
  bool goTo(const protocol::Node& node, bool replace) {
    if (!nodes.empty()) {
      if (nodes[current].path == node.path) return false;
      nodes.resize(replace ? current : current + 1);
    }
    // A scrubber that comes back to where it started leaves no step behind.
    if (nodes.empty() || nodes.back().path != node.path) nodes.push_back(node);
    if (nodes.size() > kMaxHistory) nodes.pop_front();
    current = nodes.size() - 1;
    return true;
  }
  bool back() {
    if (!canGoBack()) return false;
    --current;
    return true;
  }
  bool forward() {
    if (!canGoForward()) return false;
    ++current;
    return true;
  }

  bool canGoBack() const { return current > 0; }
  bool canGoForward() const { return current + 1 < nodes.size(); }
};

// The event goes out under the lock, so that every client hears the moves in the order that they were made.
protocol::Position update(Context& context, const std::optional<std::string>& trace,
                          const std::function<bool(History&)>& move) {
  Session& session = context.session(trace);
  auto& history = session.unedited().state<History>();
  const std::scoped_lock lock(history.mutex);
  const bool moved = move(history);
  if (moved) ++history.revision;
  protocol::Position position{.trace = session.id(),
                              .canGoBack = history.canGoBack(),
                              .canGoForward = history.canGoForward(),
                              .revision = history.revision};
  if (!history.nodes.empty()) position.node = history.nodes[history.current];
  if (moved) context.announce<protocol::PositionChanged>({position});
  return position;
}

protocol::Position getPosition(Context& context, const protocol::GetPositionParams& params) {
  return update(context, params.trace, [](History&) { return false; });
}

protocol::Position goTo(Context& context, const protocol::GoToParams& params) {
  const protocol::Node node = context.call<protocol::GetNode>({.trace = params.trace, .node = params.node}).node;
  return update(context, params.trace, [&](History& history) { return history.goTo(node, params.replace); });
}

protocol::Position goBack(Context& context, const protocol::GoBackParams& params) {
  return update(context, params.trace, &History::back);
}

protocol::Position goForward(Context& context, const protocol::GoForwardParams& params) {
  return update(context, params.trace, &History::forward);
}

}  // namespace

void addPositionMethods(Methods& methods) {
  methods.add<protocol::GetPosition>(getPosition);
  methods.add<protocol::GoTo>(goTo);
  methods.add<protocol::GoBack>(goBack);
  methods.add<protocol::GoForward>(goForward);
}

}  // namespace vkscope::plugins
