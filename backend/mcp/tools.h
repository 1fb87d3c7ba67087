// The agent's tools, as a table over the methods, and what a tool can reach while it runs.
#pragma once

#include "backend/host.h"
#include "backend/mcp/reply.h"
#include "backend/mcp/settings.h"

namespace vkscope::mcp {

// One call of a tool, on that call's thread.
struct Call {
  // A fault is thrown.
  Json ask(std::string_view name, const Json& given) const;
  // The same about the trace that the agent named, if it named one.
  Json askOfTrace(std::string_view name, Json given) const;
  // Moves a result's `picture`, if it has one, among the reply's images.
  void showPicture(Json& result);

  backend::Host& host;
  const Settings& settings;
  Cuts& cuts;
  const plugins::Caller& caller;
  std::function<bool()> agentHasLeft;
  std::string_view method;  // The action's.
  Json arguments;           // As the agent gave them.
  Json params;              // Those that the method takes, in its shape, over the action's defaults.
  size_t bytes = kMaxDataBytes;
  Json images = Json::array();
  std::string more;  // How to get what is left out. Never a trace's text.
};

// One thing that a tool does. Lists are words with a space between them.
struct Action {
  std::string_view name;  // For the argument `what`. The first is the default.
  std::string_view method;
  std::string_view about;  // In place of the method's summary.
  // The method's parameters that the agent may give, and no others, so that none names a file to write. "view.dtype"
  // is given as "dtype", and "index=view.slice" as "index". A star makes one required. `trace` goes without saying.
  std::string_view takes;
  std::string_view own;  // Further arguments, for `run`.
  std::string_view defaults = "{}";
  // A list in the result that is a page, the parameter that says where it starts, and the member with its whole length.
  std::string_view list;
  std::string_view offset = "offset";
  std::string_view total = "total";
  std::string_view omit;         // As for `tidy`.
  size_t bytes = kMaxDataBytes;  // Less for a result whose far end is seldom wanted.
  Json (*run)(Call&) = nullptr;  // In place of just calling the method.
};

enum class Effect : uint8_t { None, Session, NewFile, Launch };

struct Tool {
  std::string_view name;
  std::string_view description;
  Effect effect = Effect::None;
  // JSON: the schemas of the actions' own arguments, and what to say of the others in place of the methods' words.
  std::string_view properties = "{}";
  std::vector<Action> actions;
};

const std::vector<Tool>& allTools();

}  // namespace vkscope::mcp
