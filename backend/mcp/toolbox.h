// Describes the table of tools from the methods' schema, and runs a call: its checks, its method, its bounded reply.
#pragma once

#include "backend/mcp/tools.h"

namespace vkscope::mcp {

// Safe from several threads.
class Toolbox {
 public:
  Toolbox(backend::Host& host, const Settings& settings);

  std::string version() const;
  std::string instructions() const;
  // The `tools` of tools/list.
  Json describe() const;
  // The result of tools/call, which also tells of the tool's failure.
  Json call(const Tool& tool, Json arguments, const plugins::Caller& caller, const std::function<bool()>& agentHasLeft);

 private:
  struct Argument {
    std::string name;
    std::string place;  // A JSON pointer into the method's parameters; empty for an action's own.
    bool required = false;
    Json schema;
  };

  Json resolved(Json node) const;
  std::vector<Argument> argumentsOf(const Tool& tool, const Action& action) const;
  Json inputSchemaOf(const Tool& tool) const;
  void takeArguments(const Tool& tool, const Action& action, Call& call) const;
  Json answer(const Tool& tool, Call& call);

  backend::Host& host_;
  const Settings& settings_;
  Json document_;  // OpenRPC.
  std::map<std::string, Json, std::less<>> methods_;
  Cuts cuts_;
};

}  // namespace vkscope::mcp
